"""Which processes belong to which session."""

import asyncio
import os
from collections.abc import Mapping

from cooee.core import environment
from cooee.core.model import Process
from cooee.daemon.state.live import LiveSession
from cooee.system import job_files, launch, process_tags, processes


class Membership:
    def __init__(self, sessions: Mapping[str, LiveSession]) -> None:
        self._sessions = sessions

    def _roots(self) -> dict[int, LiveSession]:
        """The pid of each holder and keeper, with its session."""
        return {
            root.pid: live
            for live in self._sessions.values()
            for root in (live.session.holder, *(job.keeper for job in live.ledger.jobs.values()))
            if root
        }

    def ours(self) -> set[int]:
        """A daemon that was started in a session, and all that it starts, is below that holder."""
        return {os.getpid(), *self._roots()}

    def around(self, pid: int) -> LiveSession | None:
        """The session that a process is inside: by descent, else by what it inherited."""
        holders, ancestors = self._roots(), processes.ancestors(pid)
        for ancestor in ancestors:
            if ancestor in holders:
                return holders[ancestor]
        # A program can run before its holder or keeper has told us its pid.
        if starting := [live for live in self._sessions.values() if _is_starting(live)]:
            for folder in filter(None, map(_folder_served_by, ancestors)):
                for live in starting:
                    if live.id in folder.split(os.sep):
                        return live
        if processes.hides_environment(pid):
            line = {pid, *ancestors}
            for live in self._sessions.values():
                if any(each.pid in line for each in processes.left_by(live.folder)):
                    return live
        return self._sessions.get(processes.environment(pid).get(environment.SESSION_VARIABLE, ""))

    async def leftovers(self, live: LiveSession) -> list[Process]:
        """All that the session has started, but for the jobs that cooee keeps. That reads every
        process, so it is done in a thread, and again if a job has begun meanwhile."""
        while True:
            jobs = {it.id: it.keeper for it in live.ledger.jobs.values() if it.owner == "cooee"}
            found = await asyncio.to_thread(
                _leftovers, live.id, live.folder, live.session.holder, jobs, self.ours()
            )
            if all(it.id in jobs for it in live.ledger.jobs.values() if it.owner == "cooee"):
                ours = self.ours()
                return [each for each in found if each.pid not in ours]

    async def strays(self, live: LiveSession) -> set[Process]:
        """Those that the program has let go of, such as a server that it started with `&`."""
        found, program = await self.leftovers(live), live.session.process
        own = await asyncio.to_thread(processes.families, filter(None, [program]))
        return set(filter(processes.alive, set(found) - set(own)))


def holders_in(folder: str) -> dict[Process, str]:
    """The holders whose session's folder is this one or directly in it, each with that folder."""

    def served(argv: list[str]) -> str | None:
        found = launch.small_process_folder(argv)
        return found if found and folder in (found, os.path.dirname(found)) else None

    holders = processes.with_arguments(served)
    return {it: found for it in holders if (found := served(processes.arguments(it.pid)))}


def left_by_job(session_folder: str, job: str) -> list[Process]:
    """Those of its processes that are known without their ancestors."""
    recorded = processes.left_by(job_files.folder(session_folder, job))
    return [*processes.marked(process_tags.JOB, job), *recorded]


def _leftovers(
    session: str,
    folder: str,
    holder: Process | None,
    jobs: dict[str, Process | None],
    kept: set[int],
) -> list[Process]:
    for job, keeper in jobs.items():
        family = [*left_by_job(folder, job), *filter(None, [keeper])]
        kept.update(each.pid for each in processes.families(family))
    below = processes.children(holder) if holder else []
    tagged = processes.marked(process_tags.SESSION, session)
    return processes.families([*below, *tagged, *processes.left_by(folder)], spare=kept)


def _is_starting(live: LiveSession) -> bool:
    return not (live.session.ended or live.session.holder) or any(
        job.owner == "cooee" and not job.keeper for job in live.ledger.jobs.values()
    )


def _folder_served_by(pid: int) -> str | None:
    return launch.small_process_folder(processes.arguments(pid))
