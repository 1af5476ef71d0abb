"""The command that takes a conversation up again, with the flags that it was started with."""

import contextlib
from pathlib import Path

from cooee.agents import arguments
from cooee.agents.claude import AGENT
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
_EFFORTS = "low", "medium", "high", "xhigh", "max"
_SUBCOMMANDS = "accept-program gateway import kill purge ultrareview".split()  # that get a session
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


def own_prompt(original: list[str]) -> str | None:
    """The prompt among Claude's own arguments, which `command` leaves out."""
    if not AGENT.is_interactive(original[1:]):
        return None
    found = arguments.flags(original[1:], _SWITCHES, _VARIADIC)
    words = original[1:]
    for word in arguments.without(found, ()):
        words.remove(word)
    words = [word for word in words if word != "--"]
    if len(words) != 1 or words[0] in _SUBCOMMANDS or arguments.names(found) & _KEEP_NOTHING:
        return None
    return words[0]


def command(original: list[str], conversation: str | None, memory: Memory) -> list[str] | None:
    """The permission mode, model and effort are those last in use, not those of the start: the
    person may have narrowed the mode since. A flag outranks ANTHROPIC_MODEL and the settings."""
    found = arguments.flags(original[1:], _SWITCHES, _VARIADIC)
    if (given := arguments.names(found)) & _KEEP_NOTHING:
        return None
    unwanted, added = set(_PICK), []
    if model := memory.process.model:
        unwanted.add("--model")
        added += ["--model", model]
    if effort := memory.process.last_effort():
        unwanted.add("--effort")
        added += ["--effort", effort] if effort in _EFFORTS else []
    if mode := last_mode(memory):
        unwanted |= {"--permission-mode", _BYPASS}
        added += ["--permission-mode", "manual" if mode == "default" else mode]
        added += ["--allow-dangerously-skip-permissions"] if _BYPASS in given else []
    if conversation:
        unwanted |= {"-w", "--worktree"}  # which would make another
        added += ["--resume", conversation]
    return [original[0], *arguments.without(found, unwanted), *added]
