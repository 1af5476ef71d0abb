"""The part of a ledger that is about jobs, and the slow commands that may become jobs."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Protocol

from cooee.core import limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Job, Session, ShellRules
from cooee.core.records import JobState
from cooee.core.slow_commands.reader import never_ends

_TURNED_AWAY = 100  # commands that are remembered


class History(Protocol):
    """How long commands took when any session last ran them."""

    def note(
        self, rules: ShellRules, command: str, folder: str, seconds: float, whole: bool
    ) -> None:
        """Without `whole`, it would have taken at least so long."""

    def took(self, command: str, folder: str) -> float | None:
        """Of a listed command, in this very folder."""

    def outlasted(self, command: str, folder: str, wait: float) -> float | None:
        """Its time in this folder's repository, if that was no less than `wait`."""

    def slow_programs(self, folder: str) -> set[str]:
        """The names of the programs that such commands run."""


class JobLedger(ABC):
    session: Session
    history: History  # the daemon gives it, before any adapter runs

    def __init__(self, jobs: Iterable[Job], ended_jobs: Callable[[], list[Job]]) -> None:
        self.jobs = {job.id: job for job in jobs}  # running
        self.ended_jobs = ended_jobs
        self.changed_jobs: dict[str, Job] = {}

    @property
    @abstractmethod
    def now(self) -> float: ...

    def all_jobs(self) -> list[Job]:
        """Running ones first, then the ended ones that are kept, newest first."""
        return [*self.jobs.values(), *reversed(self.ended_jobs())]

    def awaited_jobs(self) -> list[Job]:
        """The running ones whose end is part of the work, unlike a server's."""
        return [job for job in self.jobs.values() if not (job.lasting or never_ends(job.command))]

    def start_job(self, job: Job) -> None:
        self.jobs[job.id] = self.changed_jobs[job.id] = job

    def own_job(self, command: str, job_id: str | None = None, cwd: str = "") -> Job:
        """A job that cooee is to start."""
        limits.check_text("the command", command, limits.JOB_COMMAND)
        if not command.strip() or "\0" in command:
            raise CooeeError("the command is empty or holds a NUL; give one that a shell can run")
        if len(self.jobs) >= limits.RUNNING_JOBS:
            raise CooeeError(
                f"the limit of {limits.RUNNING_JOBS} running jobs is reached; stop one", TOO_LARGE
            )
        job = Job(
            id=job_id or secrets.token_hex(4),
            command=command,
            owner="cooee",
            origin="background",
            cwd=cwd,
            started_at=self.now,
        )
        self.start_job(job)
        return job

    def change_job(self, job_id: str) -> Job:
        self.changed_jobs[job_id] = self.jobs[job_id]
        return self.jobs[job_id]

    def stop_job(self, job: Job, tell: bool = True) -> None:
        self.change_job(job.id).stop_requested, job.tell = True, tell

    def end_job(self, job: Job, state: JobState, exit_code: int | None = None) -> None:
        state = "killed" if job.stop_requested else state
        job.state, job.exit_code, job.ended_at = state, exit_code, self.now
        self.changed_jobs[job.id] = self.jobs.pop(job.id)

    # Slow commands, each known by a digest

    def was_turned_away(self, command: str) -> bool:
        return command in self.session.turned_away

    def turn_away(self, command: str) -> None:
        self.session.turned_away = [*self.session.turned_away[1 - _TURNED_AWAY :], command]
