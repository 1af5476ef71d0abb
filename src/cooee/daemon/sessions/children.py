"""Sessions that are started from inside another: how many there may be, and telling the parent."""

import asyncio
from collections.abc import Mapping
from functools import partial

from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.session import turn_end
from cooee.core.settings import Settings
from cooee.core.text import one_line, shorten, visible
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks

# A parent that is waiting for its child learns of the end from that, and needs no notice. This is
# the time that its call has to return, or to come again after a restart.
_FOR_A_WAIT = 2.0
_QUOTED = 2000  # bytes of the answer


def admit(
    among: Mapping[str, LiveSession], parent: LiveSession, child: str, settings: Settings
) -> None:
    """Counts a start against the limits, or refuses it. A repeat counts once. The count is kept by
    the topmost ancestor, so neither removing a child nor starting through one gets round it."""
    if parent.session.depth >= settings.children_max_depth:
        raise CooeeError(
            f"sessions may start each other only {settings.children_max_depth} deep "
            "(children.max_depth); do this work here",
            TOO_LARGE,
        )
    top = parent
    while above := among.get(top.session.parent or ""):
        top = above
    if child in top.session.descendants:
        return
    if len(top.session.descendants) >= settings.children_max_count:
        raise CooeeError(
            f"the limit of {settings.children_max_count} sessions started from "
            f"{top.session.name!r} is reached (children.max_count); it counts anew when the person "
            "next writes to that one",
            TOO_LARGE,
        )
    with top.change():
        top.session.descendants = [*top.session.descendants, child]


def has_finished(live: LiveSession) -> bool:
    """Its work is over: an agent's, which does not exit, with its turn and the jobs of that."""
    ledger = live.ledger
    has_begun = live.session.first_turn or live.session.over or live.session.wake_failure
    is_busy = ledger.awaited_jobs() or ledger.owes_notice
    return bool(has_begun and turn_end.is_over(ledger) and not is_busy)


def is_owed(live: LiveSession) -> bool:
    return bool(live.session.parent) and not live.session.parent_knows


def note_known(caller: LiveSession | None, live: LiveSession) -> None:
    """If the caller is its parent, that has now seen its end."""
    if not caller or caller.id != live.session.parent:
        return
    if live.removed:
        _mark_known(live)
    else:
        live.insist_or_owe(partial(_mark_known, live))


def _mark_known(live: LiveSession) -> None:
    live.session.parent_knows = True


def notice(live: LiveSession) -> str:
    it, turn = live.session, live.ledger.turn
    trouble = "was removed" if live.removed else turn_end.trouble(live.ledger)
    told = (
        f"Session {it.id} ({one_line(it.name)}), which you started, "
        f"{one_line(trouble or 'has finished')}. This is a notice, not a message from the user."
    )
    if live.removed:
        return told
    if trouble or not (turn and turn.answer):
        return f"{told} `cooee peek {it.id}` shows its screen."
    answer = visible(shorten(turn.answer, _QUOTED))
    return f"{told} Its answer, which `cooee log {it.id} --last` has whole:\n{answer}"


class Parents:
    """Tells each parent, once, that a child has finished."""

    def __init__(self, sessions: Sessions, tasks: Tasks) -> None:
        self._sessions, self._tasks = sessions, tasks
        self._due: set[str] = set()
        sessions.after_change.append(self._tend)

    def _tend(self, live: LiveSession) -> None:
        if is_owed(live) and live.id not in self._due and has_finished(live):
            self._due.add(live.id)
            self._tasks.start(self._tell(live))

    async def _tell(self, live: LiveSession) -> None:
        try:
            await asyncio.sleep(_FOR_A_WAIT)
            # One that never had a process has failed to start, which its parent was told then.
            was_taken_on = live.session.born or live.session.deferral
            is_over = was_taken_on if live.removed else has_finished(live)
            if not (is_owed(live) and is_over):
                return
            if parent := self._sessions.by_id.get(live.session.parent or ""):
                await parent.persist(partial(_enqueue, parent, live))
            await live.persist(partial(_mark_known, live))
        finally:
            self._due.discard(live.id)


def _enqueue(parent: LiveSession, child: LiveSession) -> None:
    """The prompt's id shows whether a daemon that then died has done this already. A plain program
    is told nothing, since it may be a shell."""
    it, key = parent.session, f"session-{child.id}"
    listens = it.agent != "plain" and not it.stopping and not it.over
    if listens and not parent.prompt(f"job:{key}"):
        # A shutdown cuts off every child, and is no reason to start every parent.
        wake_after = None if child.session.pause == "cut_off" else 0
        parent.ledger.enqueue_notice(key, notice(child), wake_after)
