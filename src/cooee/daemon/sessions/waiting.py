"""Waiting for a session to be in some state."""

from collections.abc import Container

from cooee.core import records
from cooee.core.errors import TIMED_OUT, CooeeError
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession


async def wait(
    live: LiveSession, states: Container[records.State], jobs: bool, timeout: float | None
) -> records.Session:
    """The session as it was at that moment, since it may move on before the caller is resumed."""
    reached: list[records.Session] = []

    def outstanding() -> bool:
        """One that is withheld until the person answers does not count, as that may be never."""
        return bool(live.ledger.prompts if live.ledger.in_turn else live.ledger.due_prompts)

    def over() -> bool:
        state, is_parked = live.session.state, live.session.ended and not live.session.wake_at
        if jobs and (live.ledger.jobs or live.ledger.owes_notice):
            return False
        if state in states and (state == "waiting" or not outstanding() or is_parked):
            reached.append(show.session(live.ledger))
        return bool(reached) or live.session.over

    if not await live.watch.until(over, timeout):
        raise CooeeError(f"timed out: {live.session.name!r} is {live.session.state}", TIMED_OUT)
    if not reached:
        raise CooeeError(
            f"{live.session.name!r} has ended, as {live.session.state}; see `cooee peek {live.id}`"
        )
    return reached[0]
