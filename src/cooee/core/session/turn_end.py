"""Whether a session's turn is over, and how it went. Who has seen it makes no difference."""

from cooee.core.session.ledger import Ledger

_PLAIN = "plain"  # in place of an agent


def is_over(ledger: Ledger) -> bool:
    """Not while a prompt, a retry or a restart will follow by itself."""
    it = ledger.session
    if it.wake_at or it.is_queued or (it.failure and it.failure.goes_on):
        return False
    if it.ended or it.agent == _PLAIN:
        return it.ended
    is_busy = it.activity in ("working", "unknown") or it.protocol_mismatch
    return not (is_busy or ledger.in_turn or ledger.due_prompts)


def trouble(ledger: Ledger) -> str | None:
    """What went wrong, in words that follow the session's name. None if the turn completed."""
    it, turn = ledger.session, None if ledger.session.agent == _PLAIN else ledger.turn
    if it.ended and it.deferral:
        return it.note or "was stopped before it began"
    if it.ended and ledger.due_prompts:
        return f"has not taken its prompt: {it.note or 'it has no process'}"
    if turn and turn.outcome == "interrupted":
        return "was interrupted"
    if turn and turn.outcome == "failed":
        why = (it.failure and it.failure.message) or turn.answer or it.note
        return f"failed: {why[:300]}" if why else "failed"
    if turn:
        return None
    if not it.ended or it.pause == "hibernated":
        return "failed" if it.activity == "failed" else None
    if it.stopping:
        return "was stopped"
    if it.exit_code is None or it.pause:
        return "was ended from outside"
    return f"exited with status {it.exit_code}" if it.exit_code else None
