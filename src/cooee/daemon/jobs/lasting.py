"""Finding the jobs that nobody waits for, while they hold back the news that work is done."""

import asyncio
import contextlib
from functools import partial

from cooee.core.model import Job, Process
from cooee.daemon.jobs.runner import Jobs
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks
from cooee.system import listening, processes

AFTER = 600.0
# Nothing announces a new listener, so it is looked for again, each time after twice as long.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0
_REPORTED_WITHIN = 2.0  # an agent may start a command so long before it says so


def _holding_back(live: LiveSession) -> list[Job]:
    is_news = live.session.state == "done" and not live.session.seen and not live.removed
    return live.ledger.awaited_jobs() if is_news else []


class Lasting:
    def __init__(self, jobs: Jobs, tasks: Tasks) -> None:
        self._jobs, self._tasks = jobs, tasks
        self._watched: set[str] = set()

    def tend(self, live: LiveSession) -> None:
        """Call after each change, and at start."""
        if live.id not in self._watched and _holding_back(live):
            self._watched.add(live.id)
            self._tasks.start(self._watch(live))

    async def _watch(self, live: LiveSession) -> None:
        pause = _FIRST_PAUSE
        try:
            while jobs := _holding_back(live):
                for job in jobs:
                    if (listens := await self._listens(live, job)) or _left(live, job) <= 0:
                        await live.persist(partial(_mark, live, job.id, listens))
                wait = min([pause, *(_left(live, job) for job in _holding_back(live))])
                await live.watch.until(lambda: not _holding_back(live), max(wait, 0.01))
                pause = min(2 * pause, _LONGEST_PAUSE)
        finally:
            self._watched.discard(live.id)

    async def _listens(self, live: LiveSession, job: Job) -> bool:
        if job.owner == "agent" and live.adapter.STOPS_JOBS:
            now, own = live.clock.time(), live.ledger.jobs.values()
            ages = {each.id: now - each.started_at for each in own if each.owner == "agent"}
            return job.id in await asyncio.to_thread(_by_age, live.session.process, ages)
        found = await self._jobs.processes_of(live, job)
        return await asyncio.to_thread(any, map(listening.listens, found))


def _left(live: LiveSession, job: Job) -> float:
    return job.started_at + AFTER - live.clock.time()


def _mark(live: LiveSession, job_id: str, listens: bool) -> None:
    with contextlib.suppress(KeyError):  # it has ended meanwhile
        job = live.ledger.change_job(job_id)
        job.lasting, job.listens = True, listens


def _by_age(agent: Process | None, ages: dict[str, float]) -> set[str]:
    """The jobs that listen, of an agent that runs them out of our sight. It names no pid, but gives
    each command a session, whose leader is as old as the job."""
    below = processes.descendants(agent.pid) if agent and ages else []
    found = set()
    for age in filter(None, map(listening.leader_age, filter(listening.listens, below))):
        gaps = {job: abs(job_age - age) for job, job_age in ages.items()}
        nearest = min(gaps, key=gaps.__getitem__)
        if age <= ages[nearest] + _REPORTED_WITHIN:
            found.add(nearest)
    return found
