"""Claude's Bash calls: turning known-slow ones away, moving any that take long, and their jobs."""

import contextlib
import json
import os
import re
import secrets
from typing import Any

from msgspec import Struct

from cooee.agents import slow_shells
from cooee.agents.claude.hooks import Hook
from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.core.records import JobOrigin
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Result

# The most exact way to move a call, but undocumented, so our own timer stands behind it.
VARIABLE = "CLAUDE_CODE_AUTO_BACKGROUND_TIMEOUT_MS"
_BEHIND = 1.5
# Ctrl-B alone would move the draft's cursor if the call had just ended.
_CHORD = "\x18\x02"
_CHORD_LASTS = 5.0  # Claude remembers one from a call's first 3 s
# For a call that was slow last time. Claude ignores a chord from before the command has begun,
# so it is sent again, each time after three times as long.
_AT_ONCE = 0.25
_TOGETHER = 1.0  # calls that run side by side are announced within this
_NOTIFICATION = re.compile(
    r"<task-id>(.*?)</task-id>.*?<status>(.*?)</status>(.*?)</task-notification>", re.DOTALL
)
_EXIT_CODE = re.compile(r"exit code (\d+)\)?\s*</summary>")

# Claude keeps the news of a shell's end back until a turn has room for it, but closes its output
# with one of these at once.
_LAST_LINE = re.compile(rb"\n\[(?:exited with code (\d+)|killed)\]\n\Z")
_LOOK_IN_TURN, _LOOK_AFTER_STOP = 5.0, 0.3


class Call(Struct):
    began: float
    due: JobOrigin | None = None  # it is to be moved, and listed so
    moved: JobOrigin | None = None
    moved_until: float = 0  # a later move is not the one that we asked for
    delay: float = 0  # before it is due, if that is less than the wait


class Calls(Struct):
    running: dict[str, Call] = {}  # in the foreground of the chat's own turn
    looks: int = 0  # for the end of a job that is being stopped
    rewritten: list[str] = []  # sent to the background before they began


def decision(verdict: str, reason: str = "") -> str:
    return _reply({"permissionDecision": verdict, "permissionDecisionReason": reason})


def _reply(fields: dict[str, Any]) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}})


class Shells:
    def __init__(self, ledger: Ledger, calls: Calls) -> None:
        self._ledger, self._calls = ledger, calls

    def before(self, hook: Hook, start_tool: str | None) -> str:
        """The reply to PreToolUse. `start_tool` names `bg_start`, if the caller could use it."""
        ledger, given = self._ledger, hook.tool_input
        if not hook.agent_id:
            # A refused call has no hook at its end, but it is over once a later one begins.
            for key in [
                key
                for key, call in self._calls.running.items()
                if ledger.now - call.began > _TOGETHER
            ]:
                self._forget(key)
        if hook.tool_name != "Bash" or given.get("run_in_background"):
            return "{}"
        command = str(given.get("command", ""))
        # A subagent's turn ends without its background commands, so it would never see the result.
        verdict, reason = slow_shells.judge(ledger, command, hook.cwd or "", not hook.agent_id)
        detached = {**given, "run_in_background": True}
        if verdict == "turn_away":
            arguments = (
                {"command": command}
                if start_tool
                else {"command": command, "run_in_background": True}
            )
            return decision("deny", slow_shells.refusal(reason, start_tool or "Bash", arguments))
        if not hook.agent_id:  # also if it is rewritten, since Claude may not have waited for that
            self.began(hook.tool_use_id, command, hook.cwd or "")
        if verdict == "background":
            self._calls.rewritten = [*self._calls.rewritten[-20:], hook.tool_use_id]
            return _reply({"updatedInput": detached})
        return "{}"

    def began(self, key: str, command: str, folder: str) -> None:
        """A command in the foreground of the chat's own turn."""
        delay = _AT_ONCE if slow_shells.was_slow(self._ledger, command, folder) else 0
        self._calls.running[key] = Call(self._ledger.now, delay=delay)
        self._start_timer(key)

    def after(self, hook: Hook) -> None:
        ledger, call = self._ledger, self._calls.running.get(hook.tool_use_id)
        response = hook.tool_response if isinstance(hook.tool_response, dict) else {}
        self._forget(hook.tool_use_id)
        if hook.tool_name == "TaskStop" and (stopped := self._find(response.get("task_id"))):
            ledger.end_job(stopped, "killed")
        if hook.tool_name != "Bash":
            return
        command, task = str(hook.tool_input.get("command", "")), response.get("backgroundTaskId")
        if not (task or hook.is_interrupt) and hook.duration_ms is not None:
            slow_shells.note_run(ledger, command, hook.cwd or "", hook.duration_ms / 1000)
        if not task:
            return
        origin: JobOrigin = "auto_backgrounded"
        if call and call.moved and ledger.now <= call.moved_until:
            origin = call.moved
        elif response.get("backgroundedByUser"):
            origin = "user_backgrounded"
        elif (
            hook.tool_input.get("run_in_background")
            and hook.tool_use_id not in self._calls.rewritten
        ):
            origin = "background"
        limit = response.get("backgroundLimitMs")
        job = Job(
            id=secrets.token_hex(4),
            command=command,
            owner="agent",
            origin=origin,
            own_id=str(task),
            cwd=hook.cwd or ledger.facts.cwd,
            output=str(response.get("backgroundOutputPath") or os.devnull),
            deadline=ledger.now + limit / 1000 if isinstance(limit, int) else None,
            started_at=ledger.now - (hook.duration_ms or 0) / 1000,
        )
        ledger.start_job(job)

    def on_notification(self, text: str) -> None:
        for task, status, rest in _NOTIFICATION.findall(text):
            if job := self._find(task):
                code, ended = _EXIT_CODE.search(rest), status in ("completed", "failed")
                self._ledger.end_job(
                    job, "exited" if ended else "killed", int(code[1]) if code else None
                )

    def on_stop(self, hook: Hook) -> None:
        """One that the person stops in Claude's own list may have no notice."""
        listed = {task.id for task in hook.background_tasks}
        for job in self._ledger.jobs.values():
            if job.owner == "agent" and job.own_id not in listed:
                self._ledger.set_timer(f"unlisted:{job.own_id}", _CHORD_LASTS)

    def on_turn_end(self) -> None:
        for key in list(self._calls.running):
            self._forget(key)

    def look_for_ends(self) -> None:
        for job in self._own_jobs():
            if found := _LAST_LINE.search(_tail(job.output or "")):
                code = int(found[1]) if found[1] else None
                self._ledger.end_job(job, "killed" if code is None else "exited", code)

    def on_dialog_closed(self) -> None:
        """Time in a dialog does not count."""
        for key, call in self._calls.running.items():
            call.delay = call.delay and _AT_ONCE
            self._start_timer(key)

    def on_timer(self, name: str, in_dialog: bool) -> None:
        kind, _, key = name.partition(":")
        if kind == "shell" and (call := self._calls.running.get(key)):
            call.due = call.due or (None if in_dialog else "auto_backgrounded")
            call.delay = min(3 * call.delay, self._ledger.facts.shells.wait + _BEHIND)
            self._start_timer(key)
        elif kind in ("output", "unlisted"):
            self.look_for_ends()
            if kind == "unlisted" and (job := self._find(key)):
                self._ledger.end_job(job, "killed")

    def move_now(self, in_dialog: bool) -> None:
        if in_dialog or not self._calls.running:
            raise CooeeError(
                "no shell command is running in the foreground; `cooee job ls` lists the rest"
            )
        for call in self._calls.running.values():
            call.due = "user_backgrounded"

    def advance(self) -> None:
        ledger = self._ledger
        jobs, calls = self._own_jobs(), self._calls
        if not any(job.stop_requested for job in jobs):
            calls.looks = 0
        elif not ledger.has_timer("output:stopped"):  # ever more rarely, since it may never end
            ledger.set_timer("output:stopped", _LOOK_AFTER_STOP * 2**calls.looks)
            calls.looks += 1
        if jobs and ledger.in_turn:
            ledger.set_timer("output:turn", _LOOK_IN_TURN)
        due = any(call.due for call in self._calls.running.values())
        if due and not ledger.ordered("move") and ledger.facts.obstacle != "typing":
            ledger.order("move", Order(guard=ledger.guard(still=True), keys=_CHORD))

    def on_result(self, result: Result) -> None:
        """The chord moves every call that is running."""
        calls = self._calls.running.values()
        if not result.refused and (origin := next((call.due for call in calls if call.due), None)):
            for call in calls:
                call.due, call.moved, call.moved_until = (
                    None,
                    origin,
                    self._ledger.now + _CHORD_LASTS,
                )

    def _start_timer(self, key: str) -> None:
        self._ledger.cancel_timer(f"shell:{key}")
        if wait := self._ledger.facts.shells.wait:
            self._ledger.set_timer(f"shell:{key}", self._calls.running[key].delay or wait + _BEHIND)

    def _forget(self, key: str) -> None:
        self._calls.running.pop(key, None)
        self._ledger.cancel_timer(f"shell:{key}")

    def _find(self, task: object) -> Job | None:
        return next((job for job in self._own_jobs() if task and job.own_id == task), None)

    def _own_jobs(self) -> list[Job]:
        return [job for job in self._ledger.jobs.values() if job.owner == "agent"]


def _tail(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 64))
        return file.read(64)
    return b""
