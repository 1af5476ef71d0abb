"""Gemini CLI, through the hooks of our extension, its transcript and guarded keys."""

from cooee.agents.description import Description

AGENT = Description(
    "gemini",
    "gemini.adapter:Gemini",
    title="Gemini CLI",
    programs="gemini",
    package="@google/gemini-cli",
    tested="0.72.0",
    direct_flags="-p --prompt -v --version -h --help -l --list-extensions --list-models "
    "--list-sessions --delete-session --acp --experimental-acp",
    direct_subcommands="mcp extensions extension skills skill hooks hook gemma models",
    in_shell=True,
    set_up="let Gemini CLI report to its session",
    model_flag="--model",
    models="auto pro flash flash-lite",
    mode_flag="--approval-mode",
    modes="default auto_edit plan yolo",
    lacks={
        "images": "Gemini CLI leaves out the images that a prompt mentions; name the file in the "
        "text, and it can read it"
    },
    limits={
        "turns": "It needs `cooee setup gemini`, and a prompt waits for the running turn's end",
        "reasons": "A denial ends the turn, and the reason follows as the next prompt",
        "slow_commands": "Gemini CLI tells no exit code, and keeps no output of a moved command",
        "one_writer": "cooee sees one that is started without it only by its `--resume ID`",
    },
)
