"""Codex's background terminals, as jobs."""

import os
import secrets
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from cooee.agents import slow_shells
from cooee.agents.codex import output, protocol, rollouts, threads
from cooee.agents.codex.protocol import Item
from cooee.agents.outbox import Outbox
from cooee.core.model import Job
from cooee.core.session.ledger import Ledger
from cooee.system.paths import remove

LIST = "thread/backgroundTerminals/list"
MISSED = "missed:"  # with a thread: a list of those that began before we subscribed
_SIGNALLED = -1  # the exit code of one that Codex has terminated


class Command(Struct):
    thread: str
    job: str | None = None
    began: float | None = None


class Terminals:
    def __init__(
        self,
        ledger: Ledger,
        outbox: Outbox,
        running: dict[str, Command],
        known: threads.Memory,
        spool: Callable[[], str],
    ) -> None:
        self._ledger, self._outbox, self._running = ledger, outbox, running
        self._threads, self._spool = known, spool

    def any_in(self, thread: str) -> bool:
        return any(each.thread == thread for each in self._running.values())

    def on_item_started(self, thread: str, item: Item) -> None:
        if item.type == "commandExecution":
            self._running.setdefault(item.id, Command(thread, began=self._ledger.now))
        elif item.type in ("agentMessage", "reasoning"):
            self.on_model_went_on(thread)

    def on_model_went_on(self, thread: str) -> None:
        """Nothing announces a hand-back, but a command that is open now has had one."""
        if any(each.thread == thread and not each.job for each in self._running.values()):
            protocol.call(self._outbox, LIST, "jobs", threadId=thread)

    def look_for_missed(self, thread: str) -> None:
        """A thread's history leaves out the commands that still run."""
        protocol.call(self._outbox, LIST, MISSED + thread, threadId=thread)

    def on_listed(self, about: str, terminals: list[dict[str, Any]]) -> None:
        for terminal in terminals:
            if about.startswith(MISSED):
                self._running.setdefault(terminal["itemId"], Command(about.removeprefix(MISSED)))
            if (command := self._running.get(terminal["itemId"])) and not command.job:
                command.job = secrets.token_hex(4)
                job = Job(
                    id=command.job,
                    command=terminal["command"],
                    owner="agent",
                    origin="auto_backgrounded",
                    own_id=terminal["processId"],
                    output=self._output(terminal["itemId"]),
                    started_at=command.began or self._ledger.now,
                )
                self._ledger.start_job(job)
                if (thread := self._threads.known.get(command.thread)) and thread.path:
                    so_far = rollouts.output(thread.path, terminal["itemId"])
                    output.add_head_so_far(self._output(terminal["itemId"]), so_far)

    def on_item(self, item: Item) -> None:
        command = self._running.pop(item.id, None)
        if command and item.duration_ms is not None:
            whole = item.exit_code not in (None, _SIGNALLED)
            script, seconds = protocol.script(item.command), item.duration_ms / 1000
            slow_shells.note_run(self._ledger, script, item.cwd or "", seconds, whole)
        if command and (job := self._ledger.jobs.get(command.job or "")):
            output.add_exact_head(self._output(item.id), item.aggregated_output or "")
            if item.exit_code in (None, _SIGNALLED):
                self._ledger.end_job(job, "killed")
            else:
                self._ledger.end_job(job, "exited", item.exit_code)
        elif command:
            remove(self._output(item.id))

    def _output(self, item: str) -> str:
        return os.path.join(self._spool(), os.path.basename(item))

    def stop(self, job: Job) -> None:
        for command in self._running.values():
            if command.job == job.id:
                params = {"threadId": command.thread, "processId": job.own_id}
                protocol.call(
                    self._outbox, "thread/backgroundTerminals/terminate", job.id, **params
                )

    def on_lost(self) -> None:
        for command in self._running.values():
            if job := self._ledger.jobs.get(command.job or ""):
                self._ledger.end_job(job, "lost")
        self._running.clear()
