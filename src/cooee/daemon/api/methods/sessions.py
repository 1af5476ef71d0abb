"""Methods that show a session, or act on it."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta, structs

from cooee.core import limits, records
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.session import names
from cooee.daemon.api.methods.table import Call, One, Params, Seconds, Via, method
from cooee.daemon.holders import spawning
from cooee.daemon.rows import counted_as, group, is_listed
from cooee.daemon.sessions import (
    resuming,
    retrying,
    sending,
    stopping,
    uploads,
    waiting,
)
from cooee.daemon.state import show
from cooee.daemon.worktrees.states import GLANCE

_ORDER: tuple[records.State, ...] = (
    "waiting",
    "working",
    "failed",
    "done",
    "idle",
    "unknown",
    "stopped",
)
_PAGE_TURNS, _PAGE_SIZE = 100, 64 * limits.KIB

Count = Annotated[int, Meta(ge=1, le=10**9)]


class List(Params):
    all: bool = False


@method("session/list")
async def list_sessions(call: Call, params: List) -> list[records.Session]:
    """Sessions, those that wait first. Without `all`, none that ended over a day ago, or has slept
    for 14 days."""
    sessions = call.services.sessions
    among = [live for live in sessions.by_id.values() if params.all or is_listed(live)]
    await call.services.starts.reviewed()
    await sessions.trees.fresh(among, GLANCE)
    found = [show.session(live.ledger) for live in among if not live.removed]
    for mirror in call.mirrors:
        found += (
            mirror.session(it) for each in mirror.listed(params.all) if (it := each.row["session"])
        )
    return sorted(found, key=_rank)


def _rank(it: records.Session) -> tuple[float, float]:
    """The longest wait first; otherwise the latest news first. The queue is in its order."""
    if it["waits"]:
        return _ORDER.index("unknown") + 0.5, it["waits"]["order"]
    return _ORDER.index(it["state"]), it["changed_at"] * (1 if it["state"] == "waiting" else -1)


@method("session/get")
async def get(call: Call, params: One) -> records.Session:
    """One session, by its id, a unique beginning of that, or its name."""
    await call.services.sessions.trees.fresh([live := call.session(params.session)], GLANCE)
    return show.session(live.ledger)


class Send(One):
    text: str
    raw: bool = False
    images: list[str] = []


@method("session/send", changes=True)
async def send(call: Call, params: Send) -> records.Sent:
    """Sends a prompt. `note` says why it is queued, or how the agent changed its text. `images`
    are ids from `session/upload`; with any, `text` may be empty."""
    live = call.session(params.session)
    return await sending.send(call.actor, live, params.text, params.raw, call.key, params.images)


class Upload(One):
    data: bytes
    more: bool = False
    image: str | None = None
    offset: Annotated[int, Meta(ge=0)] = 0


@method("session/upload")
async def upload(call: Call, params: Upload) -> records.Uploaded:
    """Stores an image for `session/send`. Send a large one in pieces of about 256 KiB: each but the
    last with `more`, and each but the first with its `offset` and the `image` that the one before
    returned. The last returns the id to send."""
    live = call.session(params.session)
    return {"image": await uploads.add(live, params.image, params.offset, params.data, params.more)}


class Wait(One):
    states: Annotated[list[records.State], Meta(min_length=1)] | None = None
    jobs: bool = False
    timeout: Seconds | None = None


@method("session/wait")
async def wait(call: Call, params: Wait) -> records.Session:
    """Returns when the session is in one of `states` with no sent prompt outstanding; a prompt
    that is queued behind an ask does not count. With `jobs`, no job may be running either.
    Fails if it ends in another state. With no `states`, it returns when the turn is over, and fails
    if that failed for good or was interrupted."""
    live = call.session(params.session)
    began = time.monotonic()
    try:
        with call.services.starts.lending(call.caller.inside):
            if params.states is None:
                reached = await waiting.for_turn(live, params.jobs, params.timeout)
            else:
                reached = await waiting.wait(live, params.states, params.jobs, params.timeout)
    finally:
        call.note_end_seen(live)

    def left() -> float | None:
        return params.timeout and max(0, params.timeout - (time.monotonic() - began))

    await call.services.sessions.trees.fresh([live], left())
    if params.jobs and (check := live.session.check) and check.state == "running":  # just begun
        return await wait(call, structs.replace(params, timeout=left()))
    return {**reached, "worktree": show.worktree(live.session)}


class Log(One):
    last: Count | None = None
    steps: bool = False


@method("session/log")
async def turns(call: Call, params: Log) -> Iterator[records.Turn]:
    """The session's turns, oldest first; with `last`, only so many. `card` is the turn's next
    step, and `prose` its answer without that. With `steps`, each has those that are kept."""
    session = call.session(params.session).id
    first = call.services.store.turn_before_last(session, params.last) if params.last else 0
    return islice(_each_turn(call, session, first, params.steps), params.last)


def _each_turn(call: Call, session: str, after: int | None, steps: bool) -> Iterator[records.Turn]:
    while after is not None:
        page = _page(call, session, after, steps)
        yield from page["turns"]
        after = page["after"]


class Page(Log):
    after: Count | None = None


@method("session/turns", public=False)
async def page_of_turns(call: Call, params: Page) -> records.Turns:
    """`session/log`, a little at a time. `last` says where to begin, and `after` where to go on."""
    session, after = call.session(params.session).id, params.after
    if after is None and params.last:
        after = call.services.store.turn_before_last(session, params.last)
    return _page(call, session, after or 0, params.steps)


def _page(call: Call, session: str, after: int, steps: bool) -> records.Turns:
    store = call.services.store
    found = store.turns_after(session, after, _PAGE_TURNS, _PAGE_SIZE)
    goes_on = found and found[-1].number < store.turn_before_last(session, 0)
    shown = list(map(call.services.asks.show_turn, found))
    for turn, record in zip(found, shown, strict=True):
        if steps:
            record["steps"] = list(map(show.step, store.steps.of_turn(session, turn.number)))
    return {
        "session": session,
        "turns": shown,
        "after": found[-1].number if goes_on else None,
    }


class Peek(One):
    lines: Count | None = None


@method("session/peek")
async def peek(call: Call, params: Peek) -> records.Screen:
    """The screen as text, also after the process has ended. `lines` reaches into scrollback."""
    if (live := call.session(params.session)).session.deferral and live.session.ended:
        return {"text": ""}
    await call.services.sessions.restore_socket(live)
    picture = await spawning.screen(
        call.services.paths, live.id, live.session.holder, scrollback=bool(params.lines)
    )
    if picture is None:
        raise CooeeError(
            f"no screen of {live.session.name!r} was kept: {live.session.note}", NOT_FOUND
        )
    return {"text": "\n".join(picture["text"].split("\n")[-(params.lines or 0) :])}


class Interrupt(One):
    hold: bool = False


@method("session/interrupt", changes=True)
async def interrupt(call: Call, params: Interrupt) -> records.Session:
    """Ends the running turn, if there is one, or the wait to continue a failed one. A plain program
    gets Ctrl-C. With `hold`, queued prompts wait for `queue/send`; otherwise the next one goes."""
    await sending.interrupt(live := call.session(params.session), params.hold)
    return show.session(live.ledger)


class Retry(One):
    via: Via = "api"


@method("session/retry", changes=True)
async def retry(call: Call, params: Retry) -> records.Session:
    """Continues the session's failed turn now."""
    await retrying.retry(call.actor, live := call.session(params.session), params.via)
    return show.session(live.ledger)


@method("session/stop", changes=True)
async def stop(call: Call, params: One) -> records.Session:
    """Ends the process: SIGTERM, then SIGKILL after 5 s. The session stays listed, and its queued
    prompts are held."""
    live = call.session(params.session)
    is_stored = await stopping.stop(call.services.sessions, live)
    call.note_end_seen(live)
    shown = show.session(live.ledger)
    return shown if is_stored else {**shown, "state": "stopped", "pid": None}


@method("session/resume", changes=True)
async def resume(call: Call, params: One) -> records.Session:
    """Gives a session that has no process a new one, with the same flags, folder and environment.
    An agent goes on with its conversation; a plain command is run again. A queued start
    begins now, whatever it waits for."""
    if (live := call.session(params.session)).session.deferral:
        call.actor.require_person("start a queued session now")
    await resuming.resume(live)
    return show.session(live.ledger)


@method("session/remove", changes=True)
async def remove(call: Call, params: One) -> records.Removed:
    """Stops the session and forgets it. The agent's own conversation file stays, and so does a
    worktree or branch that holds anything found nowhere else: `kept` says why."""
    live = call.session(params.session)
    kept = await stopping.remove(call.services.sessions, call.actor, live)
    call.note_end_seen(live)
    return {"kept": kept}


class Rename(One):
    name: str


@method("session/rename", changes=True)
async def rename(call: Call, params: Rename) -> records.Session:
    """Renames the session. A name that is taken gets a number."""
    live, name = call.session(params.session), names.checked(params.name)
    with live.change():
        live.session.name, live.session.named = name, True
    return show.session(live.ledger)


class Pin(One):
    pinned: bool = True


@method("session/pin", changes=True)
async def pin(call: Call, params: Pin) -> records.Session:
    """Keeps the session at the top of the agent view, and listed after it has ended."""
    live = call.session(params.session)
    with live.change():
        live.session.pinned = params.pinned
    return show.session(live.ledger)


@method("session/counts")
async def counts(call: Call, params: Params) -> dict[str, int]:
    """How many listed sessions are in each state, as the agent view groups them: all that need
    input are `waiting`, as is an ask from outside any, and one that waits to retry is `working`.
    `review` is those that have finished with a change in their worktree, and `review_done`
    how many of `done` are among them. `queued` is how many of `unknown` are starts that wait."""
    counted = Counter(waiting=len(call.services.asks.outside_sessions()))
    for live in filter(is_listed, call.services.sessions.by_id.values()):
        counted.update(counted_as(group(live), live.session.state, show.worktree(live.session)))
        counted["queued"] += live.session.is_queued
    for row in (mirror.row(entry) for mirror in call.mirrors for entry in mirror.listed()):
        it = row["session"]
        counted.update(counted_as(row["group"], it["state"], it["worktree"]) if it else ["waiting"])
        counted["queued"] += bool(it and it["waits"])
    return {state: counted[state] for state in (*_ORDER, "review", "review_done", "queued")}
