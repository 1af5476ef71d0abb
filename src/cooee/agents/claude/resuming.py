"""The command that takes a conversation up again, with the flags that it was started with."""

import contextlib
from pathlib import Path

from cooee.agents import arguments
from cooee.agents.claude.memory import Memory

_BYPASS = "--dangerously-skip-permissions"
_SWITCHES = {
    _BYPASS,
    *"""--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare
    --brief --chrome --no-chrome -c --continue --disable-slash-commands --fork-session --ide
    --exclude-dynamic-system-prompt-sections --restricted --safe-mode --strict-mcp-config --tmux
    --verbose""".split(),
}
_VARIADIC = """--add-dir --allowedTools --allowed-tools --betas --disallowedTools
    --disallowed-tools --file --mcp-config --tools""".split()
_FOOTERS = {  # the narrowest first
    "plan mode on": "plan",
    "manual mode on": "default",
    "accept edits on": "acceptEdits",
    "auto mode on": "auto",
    "bypass permissions on": "bypassPermissions",
}
_KEEP_NOTHING = {"-p", "--print", "--no-session-persistence", "--bg", "--background", "--cloud"}
_PICK = """-c --continue -r --resume --session-id --fork-session --from-pr --teleport
    --file""".split()


def last_mode(memory: Memory) -> str | None:
    """After a key, the last screen's footer has the last word. With none, Claude is to ask."""
    if not memory.mode_in_doubt:
        return memory.mode
    with contextlib.suppress(OSError):
        footer = Path(memory.folder, "screen.txt").read_text("utf-8").rpartition("──")[2]
        if found := next((mode for words, mode in _FOOTERS.items() if words in footer), None):
            return found
    return memory.mode if memory.mode in ("plan", "dontAsk") else "default"


def command(original: list[str], conversation: str | None, mode: str | None) -> list[str] | None:
    """`mode` is the permission mode that was last in use. The person may have narrowed it since
    the start, and a resume must not widen it again."""
    found = arguments.flags(original[1:], _SWITCHES, _VARIADIC)
    if (given := arguments.names(found)) & _KEEP_NOTHING:
        return None
    unwanted, added = set(_PICK), []
    if mode:
        unwanted |= {"--permission-mode", _BYPASS}
        added += ["--permission-mode", "manual" if mode == "default" else mode]
        added += ["--allow-dangerously-skip-permissions"] if _BYPASS in given else []
    if conversation:
        unwanted |= {"-w", "--worktree"}  # which would make another
        added += ["--resume", conversation]
    return [original[0], *arguments.without(found, unwanted), *added]
