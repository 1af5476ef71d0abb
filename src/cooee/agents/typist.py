"""Typing queued prompts at an agent: one at a time, and never over a draft."""

from collections.abc import Callable

from cooee.core.model import Prompt
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Guard, Order, Result

PURPOSE = "prompt"
DIALOG = "it is waiting for an answer"
STARTING = "it is still starting"
_DRAFT = "a draft or a menu is in the way"
_REDRAW = "redraw"  # a timer: a prompt box that is still being drawn looks like a draft
_FAILURES = {
    "unread": "the program is not reading its input; look with `cooee peek`",
    "long_line": "a line is longer than this program's terminal takes; split it",
}


def advance(ledger: Ledger, hold: str | None, pastes: Callable[[Prompt], list[str]]) -> None:
    """Type the oldest prompt, unless there is a reason to `hold` it."""
    if not ledger.prompts:
        return
    session = ledger.session
    if session.obstacle == "draft" and _REDRAW not in session.timers:
        hold = hold or _DRAFT
    for prompt in ledger.prompts:
        if prompt.state == "queued":
            ledger.mark(prompt, "queued", hold)
    first = ledger.prompts[0]
    if first.state == "queued" and not hold and not session.obstacle:
        guard = Guard(since=session.cursor, still=True, draft=False)
        ledger.order(PURPOSE, Order(guard=guard, pastes=pastes(first), keys="\r"))
        ledger.mark(first, "typing")


def on_result(ledger: Ledger, result: Result) -> Prompt | None:
    """The prompt, if it has now been typed."""
    prompt = next((each for each in ledger.prompts if each.state == "typing"), None)
    if prompt is None:
        return None
    if result.refused == "draft":
        ledger.set_timer(_REDRAW, 1.0)
    if result.refused in _FAILURES:
        ledger.mark(prompt, "failed", _FAILURES[result.refused])
    else:
        ledger.mark(prompt, "queued" if result.refused else "typed")
    return None if result.refused else prompt


def typed(ledger: Ledger) -> Prompt | None:
    """The prompt that waits for the agent to confirm it."""
    return next((each for each in ledger.prompts if each.state == "typed"), None)


def is_held_up(prompt: Prompt, waking: bool) -> bool:
    """Whoever sent it need wait no longer. A session that it has woken is worth waiting for."""
    return prompt.note is not None and not (waking and prompt.note == STARTING)
