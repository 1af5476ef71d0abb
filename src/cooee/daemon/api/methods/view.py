"""Methods for front ends: what they show, and a key from the page's key bar."""

import asyncio
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from cooee.core import limits, records
from cooee.core.display import markdown
from cooee.core.display.rows import describe
from cooee.core.errors import CooeeError
from cooee.core.session.recap import recap
from cooee.core.text import shorten
from cooee.daemon.api.methods.table import Call, One, Params, method
from cooee.daemon.holders import spawning
from cooee.daemon.rows import is_listed, of_scripts, of_session, shown_ask
from cooee.daemon.sessions import sending
from cooee.daemon.state import show
from cooee.system.threads import give_way


class Rows(Params):
    terminals: list[int] | None = None
    hosts: list[str] = []


@method("view/rows", public=False)
async def rows(call: Call, params: Rows) -> list[records.Row]:
    """The rows of these terminals and hosts, or of all; and always those of local scripts."""
    wanted = None if params.terminals is None else set(params.terminals)
    among = call.services.sessions.by_id.values()
    listed = [
        live for live in among if (wanted is None or live.terminal in wanted) and is_listed(live)
    ]
    call.services.sessions.trees.glance(listed)
    if wanted is None:
        call.services.starts.review()
    asks = call.services.asks
    mirrors = (it for it in call.mirrors if wanted is None or it.name in params.hosts)
    remote = (mirror.row(entry) for mirror in mirrors for entry in mirror.listed())
    local = (of_session(asks, live) for live in listed)
    return [describe(each) for each in (*local, *of_scripts(asks), *remote)]


@method("view/detail", public=False)
async def detail(call: Call, params: One) -> records.Detail:
    """The recap steps aside for a next step, which says what matters."""
    store, asks = call.services.store, call.services.asks
    live = call.session(params.session)
    call.services.sessions.trees.refresh(live, hurry=live.session.state != "working")
    ask, lines = shown_ask(live), []
    if not live.ledger.next_step:
        turns = partial(store.count_turns, live.id, since=live.session.seen_at)
        lines = recap(live.session, turns, store.jobs(live.id, live=False))
    return {
        "turns": [_shortened(asks.show_turn(turn)) for turn in store.turns(live.id, last=2)],
        "before_turns": live.session.before_turns,
        "recap": lines,
        "queue": show.queue(live.ledger),
        "ask": asks.show(ask, whole=True) if ask else None,
    }


def _shortened(turn: records.Turn) -> records.Turn:
    """A front end asks again at every change of the session."""
    answer, prose = (
        it and shorten(it, limits.SHOWN_TURN) for it in (turn["answer"], turn["prose"])
    )
    prompt = shorten(turn["prompt"], limits.SHOWN_TURN)
    return {**turn, "prompt": prompt, "answer": answer, "prose": prose}


@method("view/screen", public=False)
async def screen(call: Call, params: One) -> records.Picture:
    live = call.session(params.session)
    try:
        picture = await spawning.screen(
            call.services.paths, live.id, live.session.holder, styled=True
        )
    except CooeeError as error:
        return {"text": str(error), "changing": False}
    return picture or {"text": "", "changing": False}


@method("view/seen", public=False)
async def seen(call: Call, params: One) -> None:
    live = call.session(params.session)
    with live.change():
        live.ledger.seen()


class Texts(Params):
    texts: Annotated[list[str], Meta(max_length=200)]


@method("view/markdown", public=False)
async def as_trees(call: Call, params: Texts) -> list[list[markdown.Node]]:
    return await asyncio.to_thread(lambda: [markdown.tree(text, give_way) for text in params.texts])


_KEYS = {"escape": "\x1b", "tab": "\t", "enter": "\r", "ctrl-c": "\x03"}
_KEYS |= {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}


class Key(One):
    key: Literal["escape", "tab", "enter", "ctrl-c", "up", "down", "right", "left"]


@method("view/keys", changes=True, public=False)
async def press(call: Call, params: Key) -> None:
    """As if the person had pressed it at a terminal."""
    await sending.press(call.actor, call.session(params.session), _KEYS[params.key], call.key)
