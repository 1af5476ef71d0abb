"""A session or an ask in one line."""

from cooee.core import limits
from cooee.core.model import Ask
from cooee.core.session.failures import CAUSES
from cooee.core.session.ledger import Ledger
from cooee.core.text import one_line


def summary(ledger: Ledger) -> str:
    """One line: the question, the current tool or the last answer."""
    session = ledger.session
    if ask := next(iter(ledger.asks.awaited() or ledger.asks.shown()), None):
        text = headline(ask)
    elif session.failure and session.failure.decided:
        text = CAUSES[session.failure.kind]
    elif session.state == "working":
        text = session.doing or (ledger.turn.prompt if ledger.turn and ledger.in_turn else "")
    elif session.state == "failed" and session.exit_code:
        text = f"exited with status {session.exit_code}"
    else:
        text = session.doing or (ledger.turn and ledger.turn.answer) or ""
    return one_line(text[:1000])[:200]


def headline(ask: Ask) -> str:
    """An ask in brief. A command says more than the question about it."""
    question, command = ask.questions[0].question, ask.detail[: limits.QUESTION]
    if ask.cause and ask.cause.startswith("other:") and command:
        return f"{question}: {command}"
    return f"{question} {command}" if ask.detail_format == "command" else question
