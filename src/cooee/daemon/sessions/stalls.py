"""Marking a turn that takes no step, and a job that prints nothing. Nothing is ended.

The loop's timers stand still while the machine sleeps, so a closed lid is no stall.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from cooee.core.model import Job
from cooee.core.slow_commands.reader import never_ends
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks

# Nothing tells us when a job prints, so one that is marked is looked at this often.
_LOOK_AGAIN = 60.0
_TURN = ""  # in place of a job's id


class Stalls:
    def __init__(self, sessions: Sessions, tasks: Tasks) -> None:
        self._sessions, self._tasks = sessions, tasks
        # For each session's turn and jobs: what its timer was set for, and that timer.
        self._timers: dict[str, dict[str, tuple[object, asyncio.TimerHandle]]] = {}
        sessions.after_change.append(self._tend)
        for live in sessions.by_id.values():
            self._tend(live)

    def _tend(self, live: LiveSession) -> None:
        wanted: dict[str, object] = {}
        if live.session.stall_after and not live.removed:
            if (since := live.ledger.quiet_since) and not live.session.stalled_since:
                wanted[_TURN] = since
            jobs = live.ledger.jobs.values()
            wanted |= {job.id: job.silent_since for job in jobs if _is_watched(job)}
        timers = self._timers.pop(live.id, {})
        for key, (reason, timer) in list(timers.items()):
            if key not in wanted or wanted[key] != reason:
                timer.cancel()
                del timers[key]
        if wanted:
            self._timers[live.id] = timers
        for key in wanted.keys() - timers.keys():
            if key == _TURN:
                self._watch_turn(live)
            else:
                self._watch_job(live, live.ledger.jobs[key])

    def _set(
        self, live: LiveSession, key: str, reason: object, wait: float, then: Callable[[], object]
    ) -> None:
        self._timers[live.id][key] = reason, asyncio.get_running_loop().call_later(wait, then)

    def _store(self, live: LiveSession, change: Callable[[], object]) -> None:
        self._tasks.start(live.persist(change))

    def _watch_turn(self, live: LiveSession) -> None:
        since, after = live.ledger.quiet_since, live.session.stall_after

        def mark() -> None:
            if live.ledger.quiet_since == since:
                live.session.stalled_since = since

        wait = min(after, after + (since or 0) - live.clock.time())
        self._set(live, _TURN, since, wait, partial(self._store, live, mark))

    def _watch_job(self, live: LiveSession, job: Job, at_most: float = float("inf")) -> None:
        """It has been silent for `at_most` seconds of those in which the machine was awake."""
        printed, after = self._sessions.jobs.printed_at(live, job), live.session.stall_after
        if printed is None:  # its output cannot be seen, or has yet to be made
            wait = after
        elif job.silent_since:
            wait = min(after, _LOOK_AGAIN)
        else:
            wait = after - min(at_most, max(0, live.clock.time() - printed))
        self._set(
            live, job.id, job.silent_since, wait, partial(self._look, live, job.id, printed, wait)
        )

    def _look(self, live: LiveSession, job_id: str, before: float | None, waited: float) -> None:
        job = live.ledger.jobs[job_id]
        printed = self._sessions.jobs.printed_at(live, job)
        if job.silent_since and printed not in (None, job.silent_since):
            self._store(live, partial(_mark_job, live, job_id, None))
        elif not job.silent_since and printed is not None and printed == before:
            self._store(live, partial(_mark_job, live, job_id, printed))
        else:
            self._watch_job(live, job, at_most=max(0, waited))


def _is_watched(job: Job) -> bool:
    """A server, or a log that is followed, is quiet for as long as nothing happens."""
    return not (job.has_pauses or job.stop_requested or never_ends(job.command))


def _mark_job(live: LiveSession, job_id: str, since: float | None) -> None:
    if job_id in live.ledger.jobs:
        job = live.ledger.change_job(job_id)
        job.silent_since, job.has_pauses = since, since is None
