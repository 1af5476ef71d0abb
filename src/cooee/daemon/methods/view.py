"""What front ends show. It is decided here, so that no two of them can disagree."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from cooee.core import markdown, records
from cooee.core.model import Ask
from cooee.core.recap import recap
from cooee.core.signals import Order
from cooee.daemon import holders, present
from cooee.daemon.books import SessionBook
from cooee.daemon.methods.sessions import One, is_listed, running
from cooee.daemon.methods.table import Call, Params, method

_KEY_WAIT = 5.0


def _shown_ask(book: SessionBook) -> Ask | None:
    blocking = sorted(book.asks.blocking(), key=lambda ask: (ask.state != "open", ask.created_at))
    return blocking[0] if blocking else book.ledger.next_step


def _session_row(call: Call, book: SessionBook) -> records.Row:
    session, ask = book.session, _shown_ask(book)
    row: records.Row = {
        "key": book.id,
        "group": "working" if session.state in ("working", "unknown") else "done",
        "rank": (0, -session.changed_at),
        "session": present.session(book.ledger),
        "ask": call.services.asks.show(ask) if ask else None,
        "more_asks": max(0, len(book.asks.blocking()) - 1),
        "shortcut": False,
    }
    if ask and (ask.blocking or session.state != "working"):
        row["group"], row["rank"] = "needs_input", (not ask.blocking, ask.created_at)
        row["shortcut"] = not ask.blocking and ask.state == "open" and not book.ledger.prompts
    return row


def _loose_row(call: Call, ask: Ask) -> records.Row:
    return {
        "key": f"ask:{ask.id}",
        "group": "needs_input",
        "rank": (0, ask.created_at),
        "session": None,
        "ask": call.services.asks.show(ask),
        "more_asks": 0,
        "shortcut": False,
    }


class Rows(Params):
    terminals: list[int] | None = None


@method("view/rows", public=False)
async def rows(call: Call, params: Rows) -> list[records.Row]:
    """The rows of these terminals, or of all; and always those of asks from outside any."""
    wanted = None if params.terminals is None else set(params.terminals)
    books = call.services.sessions.books.values()
    listed = (
        book for book in books if (wanted is None or book.terminal in wanted) and is_listed(book)
    )
    loose = call.services.asks.loose.asks.live.values()
    return [
        *(_session_row(call, book) for book in listed),
        *(_loose_row(call, ask) for ask in loose),
    ]


@method("view/detail", public=False)
async def detail(call: Call, params: One) -> records.Detail:
    """The recap steps aside for a next step, which says what matters."""
    store, asks = call.services.store, call.services.asks
    book = call.services.sessions.find(params.session)
    ask, lines = _shown_ask(book), []
    if not book.ledger.next_step:
        turns = store.outcomes_since(book.id, book.session.seen_at)
        lines = recap(book.session, turns, store.jobs(book.id, live=False))
    return {
        "turns": [asks.show_turn(turn) for turn in store.turns(book.id, last=2)],
        "recap": lines,
        "ask": asks.show(ask, whole=True) if ask else None,
    }


@method("view/screen", public=False)
async def screen(call: Call, params: One) -> holders.Picture:
    book = call.services.sessions.find(params.session)
    return await holders.screen(call.services.paths, book.id, styled=True) or holders.Picture("")


@method("view/seen", public=False)
async def seen(call: Call, params: One) -> None:
    book = call.services.sessions.find(params.session)
    with book.change():
        book.ledger.seen()


class Texts(Params):
    texts: Annotated[list[str], Meta(max_length=200)]


@method("view/markdown", public=False)
async def as_trees(call: Call, params: Texts) -> list[list[markdown.Node]]:
    return await asyncio.to_thread(lambda: [markdown.tree(text) for text in params.texts])


_KEYS = {"escape": "\x1b", "tab": "\t", "enter": "\r", "ctrl-c": "\x03"}
_KEYS |= {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}


class Key(One):
    key: Literal["escape", "tab", "enter", "ctrl-c", "up", "down", "right", "left"]


@method("view/keys", changes=True, public=False)
async def press(call: Call, params: Key) -> None:
    """As if the person had pressed it at a terminal."""
    call.caller.require_person("type raw keys")
    book, purpose = running(call, params.session), f"key:{call.key}"
    with book.change():
        book.ledger.order(purpose, Order(keys=_KEYS[params.key], pressed=True))
    await book.watch.until(lambda: not book.ledger.ordered(purpose), _KEY_WAIT)
