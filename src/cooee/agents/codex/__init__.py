"""Codex: its own terminal UI on a private app-server, with cooee as the second client."""

from cooee.agents.description import Description

AGENT = Description(
    "codex",
    "codex.adapter:Codex",
    title="Codex",
    programs="codex",
    package="@openai/codex",
    tested="0.177.3",
    direct_flags="-V --version -h --help",
    direct_subcommands="exec e review login logout mcp mcp-server plugin app app-server "
    "remote-control completion sandbox debug apply a cloud exec-server features update doctor "
    "archive unarchive help",
    in_shell=True,
    model_flag="--model",
    mode_flag="--sandbox",
    modes="read-only workspace-write danger-full-access",
    limits={
        "slow_commands": "Codex hands a command back when it chooses, and its end starts no turn"
    },
)
