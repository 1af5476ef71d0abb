"""Waiting for a session to be in some state, or for its turn to be over."""

from collections.abc import Container

from cooee.core import records
from cooee.core.errors import TIMED_OUT, CooeeError
from cooee.core.session import turn_end
from cooee.core.text import one_line
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession


async def wait(
    live: LiveSession, states: Container[records.State], jobs: bool, timeout: float | None
) -> records.Session:
    """The session as it was at that moment, since it may move on before the caller is resumed."""
    reached: list[records.Session] = []

    def outstanding() -> bool:
        """One that is withheld until the person answers does not count, as that may be never."""
        return bool(live.ledger.unheld_prompts if live.ledger.in_turn else live.ledger.due_prompts)

    def over() -> bool:
        state, is_parked = live.session.state, live.session.ended and not live.session.wake_at
        if jobs and _has_jobs(live):
            return False
        if state in states and (state == "waiting" or not outstanding() or is_parked):
            reached.append(show.session(live.ledger))
        return bool(reached) or live.session.over

    if not await live.watch.until(over, timeout):
        raise _timed_out(live)
    if not reached:
        raise CooeeError(
            f"{live.session.name!r} has ended, as {live.session.state}; see `cooee peek {live.id}`"
        )
    return reached[0]


async def for_turn(live: LiveSession, jobs: bool, timeout: float | None) -> records.Session:
    """Raises unless the turn has completed."""
    ends: list[tuple[records.Session, str | None]] = []

    def over() -> bool:
        is_open = not turn_end.is_over(live.ledger) or (jobs and _has_jobs(live))
        if not is_open and (live.ledger.turn or not may_have_own_prompt(live)):
            ends.append((show.session(live.ledger), turn_end.trouble(live.ledger)))
        return bool(ends)

    if not await live.watch.until(over, timeout):
        raise _timed_out(live)
    session, trouble = ends[0]
    if trouble:
        raise CooeeError(f"{session['name']!r} {one_line(trouble)}")
    return session


def may_have_own_prompt(live: LiveSession) -> bool:
    """An agent with a prompt among its arguments may report that it is idle before it begins."""
    it = live.session
    if it.ended or it.adopted or it.earlier_turns or it.activity == "failed":
        return False
    without_prompt = live.adapter.resumed(it.command, None)
    return without_prompt is not None and not set(it.command) <= set(without_prompt)


def _has_jobs(live: LiveSession) -> bool:
    return bool(live.ledger.jobs) or live.ledger.owes_notice


def _timed_out(live: LiveSession) -> CooeeError:
    return CooeeError(f"timed out: {standing(live)}", TIMED_OUT)


def standing(live: LiveSession) -> str:
    it = live.session
    return f"{it.name!r} is {f'queued: {it.note}' if it.is_queued else it.state}"
