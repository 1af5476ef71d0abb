"""OpenCode's shell commands. It moves one to the background itself when asked, and tells the model
of its end."""

import secrets

from msgspec import Struct

from cooee.agents import slow_shells
from cooee.agents.opencode.messages import Message
from cooee.agents.outbox import Outbox
from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.core.records import JobOrigin
from cooee.core.session.ledger import NOTICE_TIMER, Ledger

MOVE = "move:"  # a timer, with a shell's id
_SOON = 0.5  # a request that came with the command's start would find nothing to move yet
_NOTICE_WAIT = 10.0


class Shell(Struct):
    command: str
    folder: str
    output: str
    began: float
    origin: JobOrigin = "user_backgrounded"  # by OpenCode's own key, unless we know better
    job: str | None = None


class Shells:
    def __init__(self, ledger: Ledger, outbox: Outbox, running: dict[str, Shell]) -> None:
        self._ledger, self._outbox, self._running = ledger, outbox, running

    def on_message(self, message: Message) -> None:
        ledger, shell = self._ledger, self._running.get(message.id)
        match message.event:
            case "shell" if not shell:
                self._on_start(message)
            case "shell_moved" if shell and not shell.job:
                shell.job = secrets.token_hex(4)
                job = Job(
                    id=shell.job,
                    command=shell.command,
                    owner="agent",
                    origin=shell.origin,
                    own_id=message.id,
                    output=shell.output,
                    started_at=shell.began,
                )
                ledger.start_job(job)
                ledger.cancel_timer(MOVE + message.id)
            case "shell_ended" if shell:
                self._on_end(shell, message)

    def _on_start(self, message: Message) -> None:
        ledger = self._ledger
        shell = Shell(message.text, message.folder, message.file, ledger.now)
        self._running[message.id] = shell
        if message.kind == "background":
            shell.origin = "background"
        elif slow_shells.judge(ledger, shell.command, shell.folder)[0] != "run":
            ledger.set_timer(MOVE + message.id, _SOON)  # it has begun, so cannot be turned away
        elif wait := ledger.facts.shells.wait:
            ledger.set_timer(MOVE + message.id, wait)

    def _on_end(self, shell: Shell, message: Message) -> None:
        ledger, exited = self._ledger, message.kind == "exited" and message.status is not None
        del self._running[message.id]
        ledger.cancel_timer(MOVE + message.id)
        slow_shells.note_run(ledger, shell.command, shell.folder, ledger.now - shell.began, exited)
        if job := ledger.jobs.get(shell.job or ""):
            ledger.end_job(job, "exited" if exited else "killed", message.status)
            ledger.set_timer(NOTICE_TIMER + message.id, _NOTICE_WAIT)

    def on_overdue(self, key: str) -> None:
        if key in self._running:
            self.move("auto_backgrounded")

    def move(self, origin: JobOrigin) -> None:
        """OpenCode moves all that the turn waits for."""
        if not (waited_for := [it for it in self._running.values() if not it.job]):
            if origin == "user_backgrounded":
                raise CooeeError("no shell command is running; `cooee job ls` lists the jobs")
            return
        for shell in waited_for:
            shell.origin = origin if shell.origin != "background" else shell.origin
        self._outbox.send({"type": "background"})

    def stop(self, job: Job) -> None:
        self._outbox.send({"type": "stop_job", "id": job.own_id})
