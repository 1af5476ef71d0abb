"""Bringing about what the ledgers say of jobs: starting keepers, noting ends, stopping."""

import asyncio
import contextlib
import logging
import os
import shutil
import signal
from collections.abc import Awaitable, Callable

from cooee.agents import job_tools
from cooee.core import records
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.model import Job, Process
from cooee.core.session import lifecycle
from cooee.daemon.holders import spawning
from cooee.daemon.holders.membership import left_by_job
from cooee.daemon.jobs import checks
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks
from cooee.system import job_files, process_tags, processes

log = logging.getLogger(__name__)
_SHUTDOWN_WAIT = 3.0  # for the daemon to hear of a shutdown too
_LOOK_AGAIN = 0.05  # and twice as long each time, while a job that was stopped runs on
_KEPT_ENDED = 50  # for each session
_AMBIGUOUS = 6


class Jobs:
    def __init__(self, store: Store, tasks: Tasks, ours: Callable[[], set[int]]) -> None:
        """`ours` gives the pids of cooee's own processes, which no stop may take along."""
        self._store, self._tasks, self._ours = store, tasks, ours
        self._running: dict[str, set[str]] = {}
        self._busy: set[tuple[str, str]] = set()

    def tend(self, live: LiveSession) -> None:
        """Call after each change, and at start."""
        if self._running.get(live.id, set()) - live.ledger.jobs.keys():
            for old in self._store.forget_jobs(live.id, keep=_KEPT_ENDED):
                self._tasks.start(asyncio.to_thread(shutil.rmtree, self.folder(live, old), True))
        self._running[live.id] = set(live.ledger.jobs)
        if not live.ledger.jobs:
            del self._running[live.id]
        for job in live.ledger.jobs.values():
            for work, due in ((self._keep, job.owner == "cooee"), (self._stop, job.stop_requested)):
                if due and (key := (work.__name__, job.id)) not in self._busy:
                    self._busy.add(key)
                    task = self._tasks.start(work(live, job.id))
                    task.add_done_callback(lambda _, key=key: self._busy.discard(key))  # type: ignore[misc]

    def folder(self, live: LiveSession, job: str) -> str:
        return job_files.folder(live.folder, job)

    async def _keep(self, live: LiveSession, job_id: str) -> None:
        folder = self.folder(live, job_id)
        if (keeper := live.ledger.jobs[job_id].keeper) is None:
            if os.path.exists(os.path.join(folder, "launch.json")):
                await spawning.spawn_keeper(folder)
                await _pid_written(folder)
            keeper = processes.identify(job_files.read_number(folder, "pid") or 0)
            await live.persist(lambda: setattr(live.ledger.change_job(job_id), "keeper", keeper))
        if keeper:
            await processes.wait_for_exit(keeper)
        await live.persist(lambda: self._end(live, job_id, job_files.read_number(folder, "exit")))

    def _end(self, live: LiveSession, job_id: str, code: int | None) -> None:
        job, session = live.ledger.jobs[job_id], live.session
        live.ledger.end_job(job, "lost" if code is None else "exited", code)
        checks.on_end(live, job)
        if not job.tell or session.stopping or (session.ended and not session.asleep):
            return
        notice = job_tools.notice(live.folder, job)
        # An adapter's own way would start a turn at once. As a prompt, it waits for the person.
        if not (session.ended or session.sleeping or live.ledger.awaits_person):
            try:
                live.adapter.notify(job, notice)
                return
            except Exception:  # the job has ended all the same, and its notice can go as a prompt
                log.exception("the adapter of session %s failed to pass on a notice", live.id)
        live.ledger.enqueue_notice(job.id, notice, _wake_after(job, code))

    async def _stop(self, live: LiveSession, job_id: str) -> None:
        def ended() -> bool:
            return job_id not in live.ledger.jobs

        if (job := live.ledger.jobs[job_id]).owner == "agent" and live.adapter.STOPS_JOBS:
            with live.change():
                live.adapter.stop_job(job)
        else:
            await live.watch.until(
                lambda: ended() or job.owner == "agent" or live.ledger.jobs[job_id].keeper
            )
            job, shells, pause = live.ledger.jobs.get(job_id, job), set[int](), _LOOK_AGAIN
            await self._end_processes(live, job, shells)
            # A keeper tells its pid before it has started the command, so a look can come too soon.
            while job.owner == "cooee" and not await live.watch.until(ended, pause := 2 * pause):
                if job.keeper:
                    processes.send(job.keeper, signal.SIGCONT)
                await self._end_processes(live, job, shells)
        await live.watch.until(ended)

    async def _end_processes(self, live: LiveSession, job: Job, shells: set[int]) -> None:
        def find() -> Awaitable[list[Process]]:
            return asyncio.to_thread(self._processes, live, job, shells, self._ours())

        await processes.end_all(find)

    async def processes_of(self, live: LiveSession, job: Job) -> list[Process]:
        return await asyncio.to_thread(self._processes, live, job, set(), self._ours())

    def _processes(
        self, live: LiveSession, job: Job, shells: set[int], ours: set[int]
    ) -> list[Process]:
        """It reads every process, so it runs in a thread."""
        if job.owner == "agent":
            return processes.families(self._agents_own(live, job, shells), spare=ours)
        # The keeper stays, to record the end.
        below = processes.children(job.keeper) if job.keeper else []
        marked = left_by_job(live.folder, job.id)
        return processes.families([*below, *marked], spare=ours)

    def _agents_own(self, live: LiveSession, job: Job, shells: set[int]) -> list[Process]:
        """The agent does not say which of its shells runs a job. That one writes to the job's file,
        or else alone evaluates its command.
        `shells` remembers it, for when it has gone."""
        session = live.session
        found = processes.writing_to(job.output or "", under=session.holder)
        own = processes.children(session.process) if session.process else []
        same = [
            each
            for each in own
            if _letters("eval" + job.command) in _letters(processes.command_line(each))
        ]
        if not shells:
            found += same if len(same) == 1 and not set(found) & set(own) else []
            shells.update(each.pid for each in found if each in own)
        return [
            *found,
            *(each for pid in shells for each in processes.marked(process_tags.SHELL, str(pid))),
        ]

    async def stop(self, live: LiveSession, job: Job) -> bool:
        """False if the disk is full: it has ended all the same, and its record follows later."""

        def request() -> None:
            if running := live.ledger.jobs.get(job.id):
                live.ledger.stop_job(running)

        if job.id in live.ledger.jobs and not live.insist_or_owe(request):
            await self._end_processes(live, job, set())
            return False
        if not await live.watch.until(
            lambda: job.id not in live.ledger.jobs, 3 * processes.STOP_GRACE
        ):
            raise CooeeError(
                f"job {job.id} has not ended yet; `cooee job ls` will show when it has"
            )
        if job.owner == "cooee":  # also what one that ended by itself has left behind
            await self._end_processes(live, job, set())
        return True

    async def stop_all(self, live: LiveSession) -> None:
        async def stop(job: Job) -> None:
            with contextlib.suppress(CooeeError):
                await self.stop(live, job)

        await asyncio.gather(*map(stop, list(live.ledger.jobs.values())))

    def find(self, among: dict[str, LiveSession], wanted: str) -> tuple[LiveSession, Job]:
        found = self._store.jobs_beginning(wanted, _AMBIGUOUS) if wanted else []
        if not found:
            raise CooeeError(f"no job {wanted[:80]!r}; `cooee job ls` lists them", NOT_FOUND)
        if len(found) > 1:
            raise CooeeError(
                f"{wanted!r} could be {', '.join(job for job, _ in found)}; give more of the id"
            )
        [(job_id, session_id)] = found
        job = among[session_id].ledger.jobs.get(job_id) or self._store.job(job_id)
        assert job
        return among[session_id], job

    def printed_at(self, live: LiveSession, job: Job) -> float | None:
        """When it last printed, or else began. None if its output cannot be seen."""
        output = (
            job.output
            if job.owner == "agent"
            else job_files.newest_piece(self.folder(live, job.id))
        )
        with contextlib.suppress(OSError):
            if output != os.devnull:
                return max(job.started_at, os.path.getmtime(output or ""))
        return None

    def show(self, live: LiveSession, job: Job) -> records.Job:
        now, printed = job.ended_at or live.clock.time(), self.printed_at(live, job)
        quiet = None if printed is None else max(0, int(now - printed))
        return {
            "id": job.id,
            "session": live.id,
            "session_name": live.session.name,
            "command": job.command,
            "owner": job.owner,
            "origin": job.origin,
            "state": job.state,
            "exit_code": job.exit_code,
            "elapsed_seconds": max(0, int(now - job.started_at)),
            "quiet_seconds": quiet if job.state == "running" else None,
            "deadline": job.deadline,
        }


async def _pid_written(folder: str) -> None:
    """A daemon that has died may have begun to start this keeper, which then has yet to write its
    pid. The job would pass for lost, and run on unseen."""
    for _ in range(50):
        if job_files.read_number(folder, "pid"):
            return
        await asyncio.sleep(0.1)


def _wake_after(job: Job, code: int | None) -> float | None:
    """A shutdown ends every job, and is no reason to start every agent. A job that got SIGTERM may
    be the first sign of one."""
    if code is None or (job.keeper and not processes.of_this_boot(job.keeper)):
        return None
    return _SHUTDOWN_WAIT if code in lifecycle.ASKED_TO_END and not job.stop_requested else 0


def _letters(text: str) -> str:
    """What is left of a command however it has been quoted."""
    return "".join(filter(str.isalnum, text))
