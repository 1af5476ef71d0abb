"""GitHub Copilot CLI, through an extension in a plugin that is loaded for one run."""

from cooee.agents.description import Description

AGENT = Description(
    "copilot",
    "copilot.adapter:Copilot",
    title="Copilot CLI",
    programs="copilot",
    package="@github/copilot",
    tested="1.0.102",
    direct_flags="-p --prompt -v --version -h --help --acp --environment-host",
    direct_subcommands="app login help init config update version workflow sessions memories "
    "plugin mcp skill instruction lsp sandbox completion",
    in_shell=True,
    model_flag="--model",
    models="auto",
    mode_flag="--mode",
    modes="interactive plan autopilot",
    lacks={"left_key": "← opens Copilot's own sidebar; leave with the detach key, Ctrl-\\"},
    limits={
        "permissions": "Copilot asks you once in each repository whether cooee may answer them",
        "one_writer": "cooee cannot stop one that is started without it, but Copilot warns of that",
    },
)
