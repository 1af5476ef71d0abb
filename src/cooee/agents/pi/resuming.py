"""The command that takes a conversation up again, with the flags that it was started with."""

from cooee.agents import arguments

_SWITCHES = """-c --continue -r --resume -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions
    --no-mcp -ns --no-skills -np --no-prompt-templates --no-themes -nc --no-context-files --verbose
    -a --approve -na --no-approve --offline""".split()
_KEEP_NOTHING = {"-p", "--print", "--no-session", "--mode", "--export"}
_PICK = "-c --continue -r --resume --session --session-id --fork -n --name".split()
_MODEL = {"--provider", "--model", "--thinking"}


def has_own_key(original: list[str]) -> bool:
    """pi gives such a key to the provider that the flags name, so those must stay as they are."""
    return "--api-key" in arguments.names(arguments.flags(original[1:], _SWITCHES))


def command(
    original: list[str], conversation: str | None, model: list[str] | None = None
) -> list[str] | None:
    """`model` has the flags for a model and thinking level that were chosen since the start. If it
    is empty they are not known, and pi takes them from the conversation, unless flags overrule it.
    """
    found = arguments.flags(original[1:], _SWITCHES)
    if arguments.names(found) & _KEEP_NOTHING:
        return None
    picked = ["--session", conversation] if conversation else []
    if has_own_key(original) or not (model or (conversation and model is not None)):
        return [original[0], *arguments.without(found, _PICK), *picked]
    return [original[0], *arguments.without(found, {*_PICK, *_MODEL}), *(model or ()), *picked]
