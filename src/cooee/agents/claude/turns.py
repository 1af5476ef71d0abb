"""Claude Code's state and turns. Its hooks outrank OSC 7501, which fills their gaps."""

import os
import re

from cooee.agents import delivery
from cooee.agents.claude import (
    notices,
    prompts,
    registry,
    requests,
    shells,
)
from cooee.agents.claude.dialogs import Dialogs
from cooee.agents.claude.failures import Failures
from cooee.agents.claude.hooks import Hook
from cooee.agents.claude.memory import Memory
from cooee.core.records import Outcome, State
from cooee.core.session.ledger import NOTICE_TIMER, Ledger
from cooee.core.signals import Quiet
from cooee.core.terminal import osc7501

SILENT = "Claude Code's hooks are silent, so only its state is known; attach to answer it"
_SILENCE = 3.0  # a hook that has not come this long after a report is not coming
_RESTS: dict[Outcome, State] = {"completed": "done", "failed": "failed"}
_OUTCOMES: dict[State, Outcome] = {"done": "completed", "failed": "failed", "idle": "interrupted"}
# A dialog follows its PreToolUse hook within this, and would take a paste as its answer.
_DIALOG_WAIT = 1.0
_SAME_MOMENT = 1.0  # a report and a hook about one event are no further apart, in either order
# These may have a `prompt_id`, but no turn.
_OF_COMMANDS = "PostModelSwitch", "DirectoryAdded", "PreCompact", "PostCompact"


class Turns:
    def __init__(
        self,
        ledger: Ledger,
        memory: Memory,
        dialogs: Dialogs,
        calls: shells.Shells,
        failures: Failures,
    ) -> None:
        self.ledger, self.memory, self._dialogs, self._shells = ledger, memory, dialogs, calls
        self._failures = failures

    def on_hook(self, hook: Hook, seq: int) -> None:
        ledger, memory = self.ledger, self.memory
        memory.heard = memory.started = True
        memory.silent, memory.menu = False, None
        ledger.set_note(None)
        if hook.session_id:
            ledger.open_conversation(hook.session_id)
        scheduled = memory.process.is_scheduled(hook.prompt, after_keys=memory.mode_in_doubt)
        memory.process.on_hook(hook, ledger.facts.cwd)
        if hook.hook_event_name in _OF_COMMANDS:
            return
        if hook.permission_mode and not hook.agent_id:
            memory.mode, memory.mode_in_doubt = hook.permission_mode, False
        memory.heard_since = True
        if hook.prompt_id and not hook.agent_id and hook.prompt_id != memory.prompt_id:
            memory.prompt_id, memory.presumed = hook.prompt_id, False
            if not ledger.in_turn and hook.hook_event_name != "UserPromptSubmit":
                self._on_unannounced_turn()
        # The mod is not given the id. With a prompt queued, a call can only be of its turn.
        is_unnamed = hook.hook_event_name == "PreToolUse" and not (hook.prompt_id or hook.agent_id)
        if is_unnamed and not ledger.in_turn and (memory.joined or memory.queued_notice):
            self._on_unannounced_turn()
        match hook.hook_event_name:
            case "SessionStart" if hook.source != "compact":
                if hook.source == "clear":
                    self._dialogs.on_clear()
                if not ledger.in_turn:
                    memory.rest = "idle"
            case "UserPromptSubmit":
                by_itself = scheduled or self._failures.is_own_continuation(hook.prompt)
                self._failures.on_turn_start()
                self._on_prompt(hook.prompt, by_itself)
            case "PreToolUse":
                memory.calls[hook.tool_use_id] = hook.call()
                ledger.report_doing(f"{hook.tool_name} {requests.subject(hook)[:200]}".strip())
                ledger.cancel_timer("dialog")
                ledger.set_timer("dialog", _DIALOG_WAIT)
            case "PermissionRequest":
                self._dialogs.on_request(hook, seq, os.path.dirname(memory.registry))
            case "PostToolUse" | "PostToolUseFailure":
                self._dialogs.on_ran(hook, memory.calls.pop(hook.tool_use_id, None))
                self._shells.after(hook)
            case "SubagentStop":
                self._dialogs.on_rest(hook.agent_id or "")
            case "Stop" | "StopFailure" if not hook.agent_id:
                self._on_stop(hook)
            case "Interrupt" if not hook.agent_id:
                denied = hook.reason == "permission_denied" and not memory.own_interrupt
                self._dialogs.on_interrupt(by_person=denied)
                self._end_turn("interrupted")
                self._shells.look_for_ends()
                if memory.restores:
                    ledger.set_timer("restored", 0.3)
                # Claude works on, so it has gone straight to a prompt that it had queued.
                if self.may_run_queued() and memory.joined:
                    self._on_unannounced_turn()
                    memory.presumed = True

    def may_run_queued(self) -> bool:
        """Background work would keep the report at `working` too."""
        memory = self.memory
        queued = bool(memory.joined or memory.queued_notice)
        return queued and memory.reported == "working" and not memory.process.background

    def _on_unannounced_turn(self) -> None:
        ledger, memory = self.ledger, self.memory
        ledger.drop_next_step()
        if memory.joined:
            ledger.unjoin(memory.joined)
        elif memory.queued_notice:
            ledger.start_turn(memory.queued_notice, "job")
        memory.joined = memory.queued_notice = None

    def _on_prompt(self, text: str, by_itself: bool) -> None:
        ledger, memory, sent = self.ledger, self.memory, delivery.unconfirmed(self.ledger)
        memory.only_shells = memory.own_interrupt = memory.restores = False
        running = ledger.turn if ledger.in_turn else None
        if not running:
            memory.joined = memory.queued_notice = None
        if sent and prompts.is_same(prompts.with_images(sent), text):
            memory.restores, text = True, prompts.without_images(sent, text)
            ledger.start_turn(text, sent=sent, note=prompts.changes(sent.text, text))
        elif text.startswith("<task-notification>"):
            self._shells.on_notification(text)
            for job in re.findall(r"Background job (\w+)", text):
                ledger.cancel_timer(NOTICE_TIMER + job)
            if running:  # if it joins that turn, the answer is still to the person's prompt
                memory.queued_notice = notices.readable(text)
            else:
                ledger.start_turn(notices.readable(text), "job")
        elif memory.late and prompts.is_same(memory.late[0], text):
            ledger.start_turn(text, memory.late[1])
            memory.late = None
        else:
            ledger.start_turn(text, "agent" if by_itself else "person")
        if running and running is not ledger.turn:
            memory.joined = memory.joined or running
        ledger.cancel_timer("turn_lost")
        ledger.cancel_timer("nothing_queued")

    def _on_stop(self, hook: Hook) -> None:
        kinds = {task.type for task in hook.background_tasks}
        self.memory.subagents = bool(kinds - {"shell"})
        self.memory.only_shells = kinds == {"shell"} and not (
            self.memory.joined or self.memory.queued_notice
        )
        self._dialogs.on_rest(None)
        self._shells.on_stop(hook)
        outcome: Outcome = "completed" if hook.hook_event_name == "Stop" else "failed"
        self._end_turn(outcome, hook.last_assistant_message, again=hook.stop_hook_active)
        if outcome == "failed":
            self._failures.on_stop_failure(hook)

    def _end_turn(self, outcome: Outcome, answer: str | None = None, again: bool = False) -> None:
        if self.ledger.in_turn or again:
            self.ledger.end_turn(outcome, answer)
        self.memory.rest = _RESTS.get(outcome, "idle")
        self.memory.presumed = False
        self.memory.calls.clear()
        self._shells.on_turn_end()
        self.ledger.cancel_timer("escape_again")
        self.ledger.cancel_timer("turn_lost")

    def on_report(self, report: osc7501.Report) -> None:
        ledger, memory = self.ledger, self.memory
        self._dialogs.on_report(report)
        state = report.state
        if memory.reported == "waiting" and state == "working":
            self._shells.on_dialog_closed()
            memory.answered_at = ledger.now
        if state == "working" and re.fullmatch(r"\d+ shells? still running", report.message):
            state = memory.rest if memory.heard else "done"
        if state in _RESTS.values() and memory.reported in (None, "idle"):
            memory.worked = True  # on a busy machine, a short turn's only report may be its end
        memory.reported, memory.menu = state, None
        if state in ("working", "waiting"):
            # On a busy machine, a turn's first report may be its first dialog.
            asks = memory.started and report.kind in ("permission", "question")
            memory.worked = memory.worked or state == "working" or asks
            ledger.cancel_timer("turn_lost")
        elif ledger.in_turn and memory.heard:
            ledger.set_timer("turn_lost", _SAME_MOMENT if memory.presumed else _SILENCE)
        else:
            memory.subagents = False
            if state == "idle" and (memory.joined or memory.queued_notice):
                # The Interrupt that follows may be the first hook of the queued prompt's turn.
                ledger.set_timer("nothing_queued", _SAME_MOMENT)
            else:
                memory.joined = memory.queued_notice = None
            if state != "idle" or memory.rest != "done" or not memory.heard:
                memory.rest = state
        if state not in ("waiting", "unknown"):
            memory.started = True
            if not memory.heard and not memory.silent:
                ledger.set_timer("silence", _SILENCE)
        if memory.silent:
            self._follow_reports()

    def _follow_reports(self) -> None:
        """With no hooks, the reports alone confirm a prompt and end its turn."""
        ledger, memory = self.ledger, self.memory
        if memory.worked and (sent := delivery.unconfirmed(ledger)):
            ledger.start_turn(sent.text, sent=sent)
        if ledger.in_turn and memory.reported not in ("working", "waiting", None):
            self._lose_turn()

    def _lose_turn(self) -> None:
        """Claude is at rest, and no hook has told how the turn ended."""
        self._dialogs.on_interrupt(by_person=False)
        # An answer and an interrupt each have a hook. After an earlier answer it rests as "done".
        if self.memory.presumed:  # it had joined the interrupted turn after all
            self._end_turn("interrupted")
        elif self.memory.heard and self.memory.reported in ("idle", "done"):
            self._end_turn("failed", "Claude Code dropped the prompt; a hook may have blocked it.")
            self.ledger.set_timer("restored", 0)
        else:
            self._end_turn(_OUTCOMES.get(self.memory.reported or "unknown", "unknown"))

    def on_quiet(self, quiet: Quiet) -> None:
        process, memory = self.ledger.facts.process, self.memory
        entry = registry.of_program(memory.registry, process.pid) if process else None
        memory.started = memory.started or quiet.prompt_empty
        memory.menu = None
        if entry and entry.session_id and not memory.heard:
            self.ledger.name_conversation(entry.session_id)
        if not memory.started and not quiet.blank:
            memory.menu = "a start-up screen"
        elif entry and entry.status == "waiting" and not quiet.prompt_empty:
            memory.menu = "a menu is open"
        if memory.started and not memory.heard and not memory.silent:
            self.ledger.set_timer("silence", _SILENCE)

    def update_activity(self) -> None:
        memory = self.memory
        if memory.reported is None:
            busy = memory.subagents
        else:
            busy = memory.reported in ("working", "waiting") and not memory.only_shells
        if self.ledger.in_turn or (busy and memory.started):
            self.ledger.report("working")
        else:
            self.ledger.report(memory.rest)

    def on_timer(self, name: str) -> None:
        if name == "silence" and not self.memory.heard:
            self.fall_back()
        elif name == "turn_lost":
            self._lose_turn()
        elif name == "nothing_queued":
            self.memory.joined = self.memory.queued_notice = None

    def fall_back(self) -> None:
        self.memory.heard, self.memory.silent = False, True
        self.ledger.set_note(SILENT)
        self._follow_reports()
