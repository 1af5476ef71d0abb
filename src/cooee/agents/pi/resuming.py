"""The command that takes a conversation up again, with the flags that it was started with."""

from cooee.agents import arguments

_SWITCHES = """-c --continue -r --resume -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions
    --no-mcp -ns --no-skills -np --no-prompt-templates --no-themes -nc --no-context-files --verbose
    -a --approve -na --no-approve --offline""".split()
_KEEP_NOTHING = {"-p", "--print", "--no-session", "--mode", "--export"}
_PICK = "-c --continue -r --resume --session --session-id --fork -n --name".split()


def command(original: list[str], conversation: str | None) -> list[str] | None:
    found = arguments.flags(original[1:], _SWITCHES)
    if arguments.names(found) & _KEEP_NOTHING:
        return None
    picked = ["--session", conversation] if conversation else []
    return [original[0], *arguments.without(found, _PICK), *picked]
