"""Claude Code, through its hooks and OSC 7501."""

from cooee.agents.description import Description

AGENT = Description(
    "claude",
    "claude.adapter:Claude",
    title="Claude Code",
    programs="claude claude.exe",
    package="@anthropic-ai/claude-code",
    tested="2.1.358",
    direct_flags="-p --print -v --version -h --help --bg --background",
    direct_subcommands="agents attach auth auto-mode config doctor install logs mcp plugin plugins "
    "respawn rm setup-token stop update upgrade",
    in_shell=True,
    model_flag="--model",
    models="fable opus sonnet",
    mode_flag="--permission-mode",
    modes="manual acceptEdits plan auto dontAsk bypassPermissions",
    limits={"one_writer": "cooee cannot stop one that is started without it, or its /resume"},
)
