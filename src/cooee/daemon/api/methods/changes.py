"""What has changed in the rows and asks since a front end last asked, so that a phone is sent no
more than that."""

import secrets
from functools import cache
from typing import TypedDict

from msgspec import Struct

from cooee.core import records
from cooee.core.display.rows import describe
from cooee.daemon import rows
from cooee.daemon.api.methods import usage
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.state.event_log import place

_MOST_EVENTS = 2000  # reading more of them would hold up the loop for longer than sending all


@cache
def _run() -> str:
    """A restart can change a row with no event: every host starts as unreachable."""
    return secrets.token_hex(4)


class Cursor(Struct):
    run: str
    seq: int
    time: float
    steps: int = 0


class Since(Params):
    cursor: Cursor | None = None


class Changes(TypedDict):
    """The rows and asks replace all those of the `sources`, or with null, all. A source is `N` or
    `HOST/N` for a session's terminal, `0` for this machine's scripts, and `HOST/0` for a host."""

    cursor: Cursor
    sources: list[str] | None
    rows: list[records.Row]
    asks: list[records.Ask]
    limits: list[records.PlanLimit]  # all that are near
    unlisted: bool  # there are sessions that only a search would show


@method("view/changes", public=False)
async def changes(call: Call, params: Since) -> Changes:
    services, since = call.services, params.cursor
    time, event_log = services.sessions.clock.time(), services.event_log
    now = Cursor(_run(), services.store.last_event(), time, event_log.steps)
    sources = None
    if since and since.run == now.run and 0 <= now.seq - since.seq <= _MOST_EVENTS:
        sources = {str(terminal or 0) for terminal, _ in services.store.events_after(since.seq)}
        sources.update(map(str, event_log.stepped_after(since.steps)))

    def is_due(source: str, listed_until: float | None = None) -> bool:
        if since is None or sources is None:
            return True
        if listed_until is not None and since.time <= listed_until < now.time:
            sources.add(source)  # no event tells that a row has grown too old
        return source in sources

    facts: list[records.RowFacts] = []
    asks = services.asks.outside_sessions() if is_due("0") else []
    if asks:
        facts += rows.of_scripts(services.asks)
    ends = []
    for live in services.sessions.by_id.values():
        ends.append(until := rows.listed_until(live))
        if is_due(str(live.terminal), until) and rows.is_listed(live):
            facts.append(rows.of_session(services.asks, live))
            asks += live.asks.shown()
    shown = [services.asks.show(ask) for ask in sorted(asks, key=lambda ask: ask.created_at)]
    for mirror in call.mirrors:
        for entry in mirror.listed(everything=True):
            ends.append(until := entry.listed_until)
            due = is_due(str(place(mirror.terminal(entry))), until) or is_due(f"{mirror.name}/0")
            if due and (until is None or until >= now.time):
                facts.append(mirror.row(entry))
                shown += mirror.asks_of(entry)
    return {
        "cursor": now,
        "sources": None if sources is None else sorted(sources),
        "limits": usage.near_limits(call),
        "unlisted": any(each is not None and each < now.time for each in ends),
        "rows": [describe(each) for each in facts],
        "asks": sorted(shown, key=lambda ask: -ask["elapsed_seconds"]),
    }
