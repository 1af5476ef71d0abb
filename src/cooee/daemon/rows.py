"""The rows of every front end's list. They are decided here, so that no two can disagree."""

import time
from collections.abc import Iterator
from typing import Literal

from cooee.core import records
from cooee.core.model import Ask
from cooee.core.slow_commands.reader import never_ends
from cooee.daemon.asks.registry import Asks
from cooee.daemon.state import show
from cooee.daemon.state.live import SessionBook

_ENDED_DAYS, _PAUSED_DAYS = 1, 14  # for which one with no process stays listed


def listed_until(book: SessionBook) -> float | None:
    it = book.session
    if not it.ended or it.pinned or book.asks.live or book.ledger.prompts or book.ledger.jobs:
        return None
    return max(it.changed_at, it.ended_at) + 86400 * (_PAUSED_DAYS if it.pause else _ENDED_DAYS)


def is_listed(book: SessionBook) -> bool:
    return (until := listed_until(book)) is None or until >= time.time()


def shown_ask(book: SessionBook) -> Ask | None:
    blocking = sorted(book.asks.blocking(), key=lambda ask: (ask.state != "open", ask.created_at))
    return blocking[0] if blocking else book.ledger.next_step


def news(book: SessionBook) -> Literal["done", "failed"] | None:
    """Work is not finished while a job that will end still runs, and a next step tells of it."""
    session, ledger = book.session, book.ledger
    if session.seen or session.state not in ("done", "failed"):
        return None
    if session.state == "failed":
        return "failed"
    goes_on = ledger.prompts or ledger.owes_notice or (ledger.turn and ledger.turn.ask)
    return (
        None
        if goes_on or not all(never_ends(job.command) for job in ledger.jobs.values())
        else "done"
    )


def of_session(asks: Asks, book: SessionBook) -> records.Row:
    session, ask = book.session, shown_ask(book)
    is_up = not session.ended or session.wake_at
    row: records.Row = {
        "key": book.id,
        "group": "working" if session.state in ("working", "unknown") and is_up else "done",
        "rank": (0, -session.changed_at),
        "session": show.session(book.ledger),
        "ask": asks.show(ask) if ask else None,
        "more_asks": max(0, len(book.asks.blocking()) - 1),
        "shortcut": False,
        "news": news(book),
    }
    if ask and (ask.blocking or session.state != "working"):
        row["group"], row["rank"] = "needs_input", (int(not ask.blocking), ask.created_at)
        row["shortcut"] = not ask.blocking and ask.state == "open" and not book.ledger.prompts
    return row


def of_scripts(asks: Asks) -> Iterator[records.Row]:
    """One for each ask from outside any session."""
    for ask in asks.loose.asks.live.values():
        yield {
            "key": f"ask:{ask.id}",
            "group": "needs_input",
            "rank": (0, ask.created_at),
            "session": None,
            "ask": asks.show(ask),
            "more_asks": 0,
            "shortcut": False,
            "news": None,
        }
