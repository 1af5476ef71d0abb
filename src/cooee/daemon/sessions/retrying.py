"""Continuing failed turns: when their time comes, one after another, or when asked to."""

import asyncio
import contextlib
from functools import partial

from cooee.core.actor import Actor
from cooee.core.asks import answers
from cooee.core.errors import CooeeError
from cooee.core.session import failures
from cooee.daemon.sessions import preconditions
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks

GAP = 2.0  # between two sessions, which at once would meet a rate limit of their own
# The loop's clock stands still while the machine sleeps, so a long wait is taken in parts.
LOOK_AGAIN = 30.0
_TAKE_WAIT = 20.0


async def retry(actor: Actor, live: LiveSession, via: str) -> None:
    """Returns once the turn goes on, or has been waited for long enough."""
    preconditions.known_protocol(live)
    preconditions.no_question_for_person(actor, live)
    with live.change():
        failures.retry(live.ledger)
        failure = live.session.failure
        if failure and (ask := live.asks.live.get(failure.ask or "")) and ask.state == "open":
            answer = answers.read(ask, failures.NOW)
            answer.by = via if actor.origin == "person" else actor.origin
            live.asks.accept(ask, answer)
    prompt = (failure and failure.prompt) or ""
    await live.watch.until(lambda: not live.ledger.prompt(prompt), _TAKE_WAIT)
    if (sent := live.prompt(prompt)) and sent.state == "failed":
        raise CooeeError(f"{live.session.name!r} was not continued: {sent.note}")


class Retrier:
    """A deadline is stored with its session as a time of day, so nothing here has to outlast us."""

    def __init__(self, sessions: Sessions, tasks: Tasks) -> None:
        self._sessions, self._tasks = sessions, tasks
        self._due: dict[LiveSession, float] = {}
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        sessions.after_change.append(self._tend)

    def _tend(self, live: LiveSession) -> None:
        failure = None if live.removed else live.session.failure
        if not (due := failure and failure.retry_at):
            if self._due.pop(live, None):
                self._changed.set()
        elif self._due.get(live) != due:
            self._due[live] = due
            self._changed.set()
            if not self._task or self._task.done():
                self._task = self._tasks.start(self._run())

    async def _run(self) -> None:
        while self._due:
            live = min(self._due, key=self._due.__getitem__)
            self._changed.clear()
            if (wait := self._due[live] - live.clock.time()) > 0:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(min(wait, LOOK_AGAIN)):
                        await self._changed.wait()
            else:
                del self._due[live]
                self._tasks.start(self._continue(live))
                await asyncio.sleep(GAP)

    async def _continue(self, live: LiveSession) -> None:
        await self._sessions.caught_up(live)  # it may have gone on while no daemon ran
        await live.persist(partial(_retry_if_due, live))


def _retry_if_due(live: LiveSession) -> None:
    if (failure := live.session.failure) and 0 < (failure.retry_at or 0) <= live.ledger.now:
        live.asks.withdraw(failure.ask or "")
        failures.retry(live.ledger)
