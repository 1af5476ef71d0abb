"""Which turn holds the answer to a prompt."""

from collections.abc import Callable

from cooee.core.model import Turn
from cooee.core.session.ledger import Ledger


def follow(turn: Turn, after: Callable[[Turn], Turn | None]) -> Turn:
    """The turn that has taken its place by now: one whose prompt joined it, or that continues it
    after a failure or a crash."""
    while turn.outcome in ("joined", "failed") and (following := after(turn)):
        if turn.outcome == "failed" and not following.continues:
            break
        turn = following
    return turn


def is_final(ledger: Ledger, turn: Turn) -> bool:
    """Of a turn that `follow` gave. Until the agent rests, a hook can make the latest go on, or it
    can turn out to have held the answer to the prompt before."""
    it = ledger.session
    if not ledger.turn or turn.number != ledger.turn.number:
        return True
    if turn.outcome == "running":
        return False
    if turn.outcome == "failed" and (it.wake_at or (it.failure and it.failure.goes_on)):
        return False
    is_continued = turn.outcome == "failed" and ledger.is_continuing
    return it.ended or not (is_continued or it.activity in ("working", "unknown"))
