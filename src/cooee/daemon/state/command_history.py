"""How long shell commands took when they last ran. Commands and folders are stored as digests."""

import contextlib
import hashlib
import json
import os
import sqlite3

from msgspec import DecodeError, Struct
from msgspec.json import decode

from cooee.core.model import Job, ShellRules
from cooee.core.slow_commands import reader
from cooee.daemon.state.store import Store
from cooee.system import job_files, repositories

KEPT = 1000  # commands that outlasted the wait, of all repositories together
_SHELF = "slow_commands"
_EARLY = 0.05  # by another process's clock, a timer may fire so much before its time


class Slow(Struct):
    seconds: float  # at least
    program: str


def _digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:24]


def _prefix(folder: str) -> str:
    return _digest(repositories.identity(folder))


def _key(command: str, folder: str) -> str:
    return _prefix(folder) + _digest(command.strip())


def _slow(data: str | None) -> Slow | None:
    with contextlib.suppress(DecodeError):
        return decode(data, type=Slow) if data else None
    return None


def _lasted(data: str | None, wait: float) -> float | None:
    slow = _slow(data)
    return slow.seconds if slow and wait and slow.seconds + _EARLY >= wait else None


def outlasted_in(store_path: str, command: str, folder: str, wait: float) -> float | None:
    """`CommandHistory.outlasted`, for a process that is not the daemon."""
    return _lasted(Store.entry_in(store_path, _SHELF, _key(command, folder)), wait)


class CommandHistory:
    """`core.session.job_ledger.History` says what each method is for."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def took(self, command: str, folder: str) -> float | None:
        return self._store.duration(_digest(folder, command.strip()))

    def outlasted(self, command: str, folder: str, wait: float) -> float | None:
        return _lasted(self._store.entry(_SHELF, _key(command, folder)), wait)

    def slow_programs(self, folder: str) -> set[str]:
        found = map(_slow, self._store.entries_beginning(_SHELF, _prefix(folder)))
        return {slow.program for slow in found if slow and slow.program}

    def note(
        self, rules: ShellRules, command: str, folder: str, seconds: float, whole: bool
    ) -> None:
        """It is stored at once, since the next signal of the same commit may ask. A signal that is
        taken again notes the same."""
        store, key = self._store, _key(command, folder)
        with contextlib.suppress(sqlite3.OperationalError):  # a full disk costs only this lesson
            if reader.why_slow(command, rules.add, rules.ignore):
                took = seconds if whole else max(seconds, reader.QUICK)
                store.save_duration(_digest(folder, command.strip()), took)
            before = _slow(store.entry(_SHELF, key))
            if rules.wait and seconds + _EARLY >= rules.wait:
                if before and not whole:
                    seconds = max(seconds, before.seconds)
                store.put_latest_entry(
                    _SHELF, key, Slow(seconds, reader.main_program(command)), KEPT
                )
            elif before and whole and seconds < (rules.wait or before.seconds):
                store.drop_entry(_SHELF, key)

    def note_job(self, rules: ShellRules, job: Job, session_folder: str, now: float) -> None:
        """Its end may be noticed long after it came, so a file's time counts where there is one."""
        if not job.cwd or job.state == "lost":
            return
        end = job.ended_at or now
        file = job.output or os.path.join(job_files.folder(session_folder, job.id), "exit")
        with contextlib.suppress(OSError):
            if job.ended_at and os.path.isfile(file):
                end = min(end, os.path.getmtime(file))
        timed_out = job.deadline is not None and end + _EARLY >= job.deadline
        whole = job.state == "exited" and not timed_out
        self.note(rules, job.command, job.cwd, max(0, end - job.started_at), whole)
