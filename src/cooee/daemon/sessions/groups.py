"""Groups: sessions that were given one task, of which the person keeps one."""

from cooee.core import limits, records
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.text import shorten
from cooee.daemon.sessions import stopping
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import paced

_STATE_WAIT = 3.0
_TIMED_TURNS = 50  # the latest. Each has to be read whole


def members(sessions: Sessions, live: LiveSession) -> list[LiveSession]:
    """In the order of their start."""
    if not (group := live.session.group):
        raise CooeeError(f"{live.session.name!r} is in no group; several --preset start one")
    found = (each for each in sessions.by_id.values() if each.session.group == group)
    return sorted(found, key=lambda each: each.session.terminal)


async def compare(sessions: Sessions, store: Store, live: LiveSession) -> list[records.Member]:
    await sessions.trees.fresh(found := members(sessions, live), _STATE_WAIT)
    return [_member(store, each) async for each in paced(found) if not each.removed]


def _member(store: Store, live: LiveSession) -> records.Member:
    it, turns = live.session, store.turns(live.id, _TIMED_TURNS)
    now = it.ended_at if it.ended else live.clock.time()
    spans = [(turn.ended_at or now) - turn.started_at for turn in turns if turn.outcome != "joined"]
    if it.agent == "plain" and it.born:  # it has no turns, or none that end with its work
        spans = [now - it.created_at]
    answer = next((turn.answer for turn in reversed(turns) if turn.answer), None)
    return {
        "session": show.session(live.ledger),
        "answer": answer and shorten(answer, limits.COMPARED_ANSWER),
        "seconds": round(max(0, sum(spans)), 1) if spans else None,
    }


async def keep(sessions: Sessions, actor: Actor, live: LiveSession) -> list[records.Dropped]:
    """One that cannot be discarded does not keep the others, and the group then stays."""
    actor.require_person("discard work")
    if live.session.removing:
        raise CooeeError(f"{live.session.name!r} is being removed")
    dropped: list[records.Dropped] = []
    troubles = []
    for other in members(sessions, live):
        if other is not live and not (other.removed or live.removed):
            try:
                done = await stopping.discard(sessions, actor, other)
                dropped.append({**done, "session": other.id, "name": other.session.name})
            except CooeeError as error:
                troubles.append(f"{other.session.name!r} stays: {error}")
    if troubles:
        raise CooeeError("; ".join(troubles))
    if not live.removed:
        with live.change():
            live.session.group = None
    return dropped
