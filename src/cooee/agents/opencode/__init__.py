"""OpenCode 2: its own terminal UI on a private server, with our plugin in both."""

from cooee.agents.description import Description

AGENT = Description(
    "opencode",
    "opencode.adapter:OpenCode",
    title="OpenCode",
    programs="opencode opencode2",
    package="@opencode/cli",
    tested="2.2.5",
    oldest="2",
    direct_flags="-v --version -h --help --completions --wizard",
    direct_subcommands="upgrade update uninstall acp api debug auth mcp plugin models stats run "
    "session service reload pair serve "
    "completion providers agent web export import github db",  # the last row is version 1's
    in_shell=True,
    model_flag="--model",
    mode_flag="--agent",
    modes="build plan",
    limits={
        "one_writer": "OpenCode has no lock, so one that runs without cooee is seen only if its "
        "`--session` names the conversation",
    },
)
