"""Tool calls as steps, and shell commands as jobs. Hooks give a call no id, so it is known by its
tool and its input."""

import hashlib
import json
import os
import re
import secrets
import signal
from typing import Any

from msgspec import Struct

from cooee.agents import job_tools, slow_shells
from cooee.agents.gemini import screens
from cooee.agents.gemini.hooks import SHELL, Hook
from cooee.core.errors import CooeeError
from cooee.core.model import Job, Process
from cooee.core.records import JobOrigin, StepState
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Result
from cooee.core.text import one_line
from cooee.system import processes

MOVE = "move"  # a timer, and the purpose of its order
_MOVE_KEY = "\x02"
_MOVE_AGAIN, _MOVE_TRIES = 2.0, 3  # Gemini ignores the key until the command has begun
_JOB_LOOK, _SLOWEST_JOB_LOOK = 0.5, 5.0
_SUBJECTS = "command", "file_path", "pattern", "query", "dir_path", "prompt"
_IN_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d{1,9})")
_WRAPPING = re.compile(r"</?untrusted_context>|(?m:^Process Group PGID: \d+$)|(?m:^Output: )")


class Call(Struct):
    key: str  # of its step
    tool: str
    digest: str
    input: dict[str, Any]  # only where a dialog's hook leaves out what it is about
    began: float
    mcp_tool: str = ""
    asked: bool = False
    rewritten: bool = False  # sent to the background before it began


class Memory(Struct):
    running: list[Call] = []
    moving: JobOrigin | None = None
    move_tries: int = 0
    shells: dict[str, Process] = {}  # by job
    logs: str = ""  # the folder of those of background commands


def digest(tool: str, arguments: dict[str, Any]) -> str:
    """Gemini adds to a call's input, such as by making its path absolute."""
    named = arguments.get("command") or os.path.basename(str(arguments.get("file_path", "")))
    text = json.dumps([tool, named or arguments], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Calls:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory = ledger, memory

    @property
    def running(self) -> list[Call]:
        return self._memory.running

    def before(self, hook: Hook, can_reply: bool) -> str:
        """The reply to the hook."""
        ledger, given, reply = self._ledger, hook.tool_input, "{}"
        mcp_tool = str((hook.mcp_context or {}).get("tool_name", ""))
        kept = given if mcp_tool or hook.tool_name in (SHELL, "ask_user") else {}
        call = Call(
            secrets.token_hex(6), hook.tool_name, digest(hook.tool_name, given), kept, ledger.now
        )
        call.mcp_tool = mcp_tool
        if can_reply and _is_foreground(call):
            verdict, reason = slow_shells.judge(ledger, _command(call), self.folder(call))
            detached = {**given, "is_background": True}
            if verdict == "turn_away":
                refusal = slow_shells.refusal(reason, SHELL, detached)
                return json.dumps({"decision": "deny", "reason": refusal})
            if verdict == "background":
                call.rewritten = True
                reply = json.dumps({"hookSpecificOutput": {"tool_input": detached}})
        subject = next((it for key in _SUBJECTS if isinstance(it := given.get(key), str)), "")
        text = f"{'Shell' if call.tool == SHELL else call.tool} {subject}"
        ledger.steps.begin(call.key, text)
        ledger.report_doing(one_line(text[:200]))
        self.running.append(call)
        return reply

    def folder(self, call: Call) -> str:
        cwd, given = self._ledger.facts.cwd, call.input.get("dir_path")
        return os.path.normpath(os.path.join(cwd, str(given))) if given else cwd

    def after(self, hook: Hook) -> Call | None:
        call = self._find(digest(hook.tool_name, hook.tool_input)) or next(
            (each for each in self.running if each.tool == hook.tool_name), None
        )
        if not call:
            return None
        result = _WRAPPING.sub("", hook.result).strip()
        if call.tool == SHELL and (moved := _IN_BACKGROUND.match(result)):
            self._start_job(call, int(moved[1]))
        elif call.tool == SHELL:
            took = self._ledger.now - call.began
            slow_shells.note_run(self._ledger, _command(call), self.folder(call), took)
        failed = hook.failed or (call.tool == SHELL and re.search(r"\nExit Code: \d+$", result))
        self.end(call, "failed" if failed else "done", result)
        return call

    def on_recorded(self, tool: str, arguments: dict[str, Any], status: str) -> None:
        """A call that was refused has no hook at its end."""
        if status in ("cancelled", "error") and (call := self._find(digest(tool, arguments))):
            self.end(call, "stopped" if status == "cancelled" else "failed")

    def end(self, call: Call, state: StepState, result: str | None = None) -> None:
        self._ledger.steps.end(call.key, state, result, seconds=self._ledger.now - call.began)
        self.running.remove(call)
        if _is_foreground(call):
            self._ledger.cancel_timer(MOVE)
            self._memory.moving, self._memory.move_tries = None, 0

    def on_turn_end(self) -> None:
        self._memory.running, self._memory.moving, self._memory.move_tries = [], None, 0

    def on_dialog_closed(self) -> None:
        """None of a batch runs until all of its dialogs are answered."""
        for call in self.running:
            call.began = self._ledger.now

    def _find(self, wanted: str) -> Call | None:
        return next((each for each in self.running if each.digest == wanted), None)

    # Moving a command

    def move_now(self, in_dialog: bool) -> None:
        if in_dialog or not any(map(_is_foreground, self.running)):
            raise CooeeError(
                "no shell command is running in the foreground; `cooee job ls` lists the rest"
            )
        self._ledger.cancel_timer(MOVE)
        self._memory.moving, self._memory.move_tries = "user_backgrounded", 0

    def on_timer(self, name: str) -> None:
        if name == MOVE:
            self._memory.moving = self._memory.moving or "auto_backgrounded"
        elif name == "jobs":
            self._look_for_ends()

    def on_result(self, result: Result) -> None:
        if result.refused not in ("stale", "typing") and self._memory.moving:
            self._memory.move_tries += 1
            self._ledger.set_timer(MOVE, _MOVE_AGAIN)

    def advance(self, in_dialog: bool) -> None:
        ledger, memory = self._ledger, self._memory
        can_move = any(map(_is_foreground, self.running)) and memory.move_tries < _MOVE_TRIES
        if in_dialog or not can_move:
            ledger.cancel_timer(MOVE)
        elif not memory.moving:
            if wait := ledger.facts.shells.wait:
                ledger.set_timer(MOVE, wait)
        elif not (
            ledger.has_timer(MOVE) or ledger.ordered(MOVE) or ledger.facts.obstacle == "typing"
        ):
            guard = ledger.guard(still=True, screen=rf"\A(?![\s\S]*?{screens.DIALOG})")
            ledger.order(MOVE, Order(guard=guard, keys=_MOVE_KEY))
        if ages := [ledger.now - job.started_at for job in self._own_jobs()]:
            ledger.set_timer("jobs", min(_JOB_LOOK + min(ages) / 20, _SLOWEST_JOB_LOOK))

    # Jobs. No hook tells of one's end, and nor does Gemini tell the model.

    def _start_job(self, call: Call, pid: int) -> None:
        ledger, memory = self._ledger, self._memory
        origin: JobOrigin = "auto_backgrounded" if call.rewritten else "background"
        output = f"{memory.logs}/background-{pid}.log"
        if _is_foreground(call):
            origin, output = memory.moving or "user_backgrounded", os.devnull
        job = Job(
            id=secrets.token_hex(4),
            command=_command(call),
            owner="agent",
            origin=origin,
            own_id=str(pid),
            output=output,
            cwd=self.folder(call),
            started_at=call.began,
        )
        ledger.start_job(job)
        agent, shell = ledger.facts.process, processes.identify(pid)
        if agent and shell and agent.pid in processes.ancestors(pid):  # a late pid may be reused
            memory.shells[job.id] = shell

    def _own_jobs(self) -> list[Job]:
        return [job for job in self._ledger.jobs.values() if job.owner == "agent"]

    def stop_job(self, job: Job, number: int = signal.SIGTERM) -> None:
        if (shell := self._memory.shells.get(job.id)) and processes.alive(shell):
            for process in processes.families([shell]):
                processes.send(process, number)

    def _look_for_ends(self) -> None:
        for job in self._own_jobs():
            if (shell := self._memory.shells.get(job.id)) and processes.alive(shell):
                if job.stop_requested:
                    self.stop_job(job, signal.SIGKILL)
                continue
            self._memory.shells.pop(job.id, None)
            self._ledger.end_job(job, "exited")
            if job.tell:
                self._ledger.enqueue_notice(job.id, _notice(job))


def _notice(job: Job) -> str:
    if job.output != os.devnull:
        return job_tools.notice("", job)
    return (
        f"The command that was moved to the background ({one_line(job.command)[:200]}) has ended. "
        "This is a notice, not a message from the user. Its output and exit code were not kept. "
        "If you need them and it is safe to repeat, run it again with is_background."
    )


def _command(call: Call) -> str:
    return str(call.input.get("command", ""))


def _is_foreground(call: Call) -> bool:
    return call.tool == SHELL and not (call.input.get("is_background") or call.rewritten)
