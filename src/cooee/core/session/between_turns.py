"""Lines for what happens in a conversation and is no turn: an agent's own commands, and a switch to
another conversation. Each is kept with the turn that it follows."""

from cooee.core.model import Prompt, PromptState
from cooee.core.text import one_line

SWITCHED = "Switched to another conversation"
_KEPT = 50  # after one turn
_LENGTH = 200
_GIVEN = "typed", "submitted"


def _line(text: str) -> str:
    line = one_line(text[: _LENGTH + 1])
    return line[:_LENGTH] + "…" if len(text) > _LENGTH else line


def added(lines: list[str], line: str) -> list[str]:
    return [*lines, line][-_KEPT:]


def without(lines: list[str], text: str) -> list[str]:
    """For a command that has come to nothing, or has turned out to be a prompt."""
    return lines[:-1] if lines[-1:] == [_line(text)] else lines


def on_marked(lines: list[str], prompt: Prompt, state: PromptState) -> list[str]:
    """A command counts from when the agent is given it, so that it stands before what it causes.
    Codex's is confirmed only a second later."""
    is_command = prompt.raw and prompt.text.lstrip().startswith(("!", "/"))
    if not is_command or (prompt.state in _GIVEN) == (state in _GIVEN):
        return lines
    return added(lines, _line(prompt.text)) if state in _GIVEN else without(lines, prompt.text)
