"""What lives only in Claude's process: choices that a resume repeats as flags, and the rest, for
which the session stays awake. docs/claude.md lists them."""

import contextlib
import json
from pathlib import Path

from msgspec import Struct

from cooee.agents.claude import transcript
from cooee.agents.claude.hooks import Hook
from cooee.core.text import well_formed

_COMPARED = 200  # characters. Claude's list of schedules cuts a long prompt short
_UNKNOWN_TEXT = "<<"  # as in <<autonomous-loop>>, which Claude replaces when it fires
_KEPT = 100
_LARGEST = 1 << 20


class ProcessState(Struct):
    transcript: str = ""
    model: str | None = None  # as the person named it, if they have switched
    effort: str | None = None
    effort_is_set: bool = False  # else it is the model's default, and changes with the model
    schedules: list[str] | None = None  # how their prompts begin. None until Claude has told
    durable: list[str] = []  # the same for those in the project's file, which no hook lists
    background: bool = False  # a subagent, a monitor or a workflow
    limited: bool = False  # Claude goes on by itself once a usage limit resets
    # A folder or a rule was allowed for this session. It is not handed to the next process, since
    # nothing tells us if the person takes it back in /permissions.
    granted: bool = False
    offered: dict[str, int] = {}  # where in a transcript such a grant may have been made by key

    def for_next_process(self) -> "ProcessState":
        """Claude restores a recurring schedule from the transcript."""
        effort = self.last_effort()
        return ProcessState(
            model=self.model, effort=effort, effort_is_set=bool(effort), schedules=self.schedules
        )

    def last_effort(self) -> str | None:
        return transcript.effort_since_last_answer(self.transcript) or self.effort

    def on_hook(self, hook: Hook, folder: str) -> None:
        event = hook.hook_event_name
        self.granted |= event == "DirectoryAdded"
        if hook.agent_id:
            return
        self.transcript = hook.transcript_path or self.transcript
        if event == "PostModelSwitch":
            if hook.source not in ("auto", "resume"):  # which are no choice of the person's
                self.model = hook.requested_model or "default"
                self.effort = self.effort if self.effort_is_set else None
        elif isinstance(hook.effort, dict) and isinstance(level := hook.effort.get("level"), str):
            self.effort_is_set |= self.effort not in (None, level)
            self.effort = level
        if event in ("SessionStart", "Stop"):
            self.durable = _durable_schedules(folder)
        if event == "UserPromptSubmit":
            self.limited = False
        elif event == "StopFailure":
            self.limited = hook.error == "rate_limit"
        elif event == "Stop":
            self.schedules = [each.prompt[:_COMPARED] for each in hook.session_crons]
            self.background = any(task.type != "shell" for task in hook.background_tasks)
        elif event == "PostToolUse":
            self._on_tool(hook)

    def _on_tool(self, hook: Hook) -> None:
        """A turn that is interrupted or fails has no Stop to list what it started."""
        if hook.tool_name in ("CronCreate", "ScheduleWakeup"):
            prompt = str(hook.tool_input.get("prompt", ""))[:_COMPARED]
            self.schedules = [*(self.schedules or [])[-_KEPT:], prompt]
        detached = isinstance(hook.tool_response, dict) and hook.tool_response.get("isAsync")
        if detached or hook.tool_name in ("Monitor", "Workflow"):
            self.background = True

    def on_grant_offered(self, in_subagent: bool) -> None:
        """A key was pressed in such a dialog. Only the transcript tells what it chose, and a
        subagent's is another file."""
        self.granted |= in_subagent
        self.offered.setdefault(self.transcript, transcript.size(self.transcript))

    def is_scheduled(self, prompt: str, after_keys: bool) -> bool:
        """A firing looks typed to the hook. One whose text we cannot know is told by the lack of
        any key."""
        return any(
            each.strip() == prompt[:_COMPARED].strip()
            or (each.startswith((_UNKNOWN_TEXT, "/")) and not after_keys)
            for each in [*(self.schedules or []), *self.durable]
        )

    def keeps_awake(self) -> bool:
        return bool(self.schedules or self.background or self.granted)

    def look_before_sleep(self, folder: str) -> bool:
        """Whether a file shows a reason to stay awake that no hook has told."""
        self.granted |= any(
            transcript.holds(path, transcript.SESSION_GRANT, start)
            for path, start in self.offered.items()
        )
        inherited = self.schedules is None and any(
            transcript.holds(self.transcript, each) for each in transcript.SCHEDULING
        )
        self.durable = _durable_schedules(folder)
        return self.granted or inherited or bool(self.durable)


def _durable_schedules(folder: str) -> list[str]:
    path = Path(folder, ".claude/scheduled_tasks.json")
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if path.is_file() and path.stat().st_size < _LARGEST:
            tasks = json.loads(path.read_bytes())["tasks"][:_KEPT]
            return [well_formed(str(each["prompt"])[:_COMPARED]) for each in tasks]
    return []
