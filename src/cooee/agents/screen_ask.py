"""The ask for whatever only an agent's terminal can answer."""

from cooee.core.session.ledger import Ledger

_TIMER = "screen_ask"
_WAIT = 2.0  # the agent's own channel may be about to tell of the same dialog


def keep(ledger: Ledger, question: str | None, source: str = "screen") -> None:
    """Call after every change, with what the agent waits for now, if anything."""
    standing = ledger.screen_ask
    if standing and standing.questions[0].question == question:
        return
    if standing:
        ledger.asks.withdraw(standing.id, "closed")
    if question is None:
        ledger.cancel_timer(_TIMER)
    elif ledger.fired_timer == _TIMER:
        ledger.open_screen_ask(question, source)
    else:
        ledger.set_timer(_TIMER, _WAIT)
