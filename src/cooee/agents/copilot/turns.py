"""The turns and steps of the conversation that the session follows."""

import re

from msgspec import Struct

from cooee.agents import delivery
from cooee.agents.copilot import usage
from cooee.agents.copilot.messages import Message
from cooee.agents.copilot.saved import is_persons
from cooee.core.records import Outcome, State, StepKind
from cooee.core.session import failures
from cooee.core.session.ledger import Ledger

_RESTS: dict[Outcome, State] = {"completed": "done", "failed": "failed"}
_NOTICE_TAGS = re.compile(r"</?system_notification>")


class Progress(Struct):
    """How the running turn would end now."""

    answer: Message | None = None
    summary: str = ""  # with which autopilot ends its task
    error: Message | None = None
    aborted: bool = False
    notice: str = ""  # to the model. It may begin a turn
    quota_resets_at: float | None = None


class Turns:
    def __init__(self, ledger: Ledger, progress: Progress) -> None:
        self._ledger, self._progress = ledger, progress

    def on_message(self, message: Message) -> None:
        ledger, it = self._ledger, self._progress
        match message.event:
            case "prompt":
                self._on_prompt(message)
            case "under_way" if not ledger.in_turn:
                self._begin(message)
            case "notice" if not ledger.in_turn:
                it.notice = _NOTICE_TAGS.sub("", message.text).strip()
            case "working" if not ledger.in_turn:
                self._go_on()
            case "error" if not ledger.in_turn and (sent := delivery.unconfirmed(ledger)):
                ledger.mark(sent, "failed", f"Copilot refused it: {message.text[:500]}")
            case "result":
                ledger.steps.end(message.id, "done" if message.ok else "failed", message.text)
            case "tool" if ledger.in_turn or message.nested:
                kind: StepKind = "subagent" if message.kind == "task" else "tool"
                ledger.steps.begin(message.id, message.text, kind, nested=message.nested)
                if ledger.in_turn:
                    ledger.report_doing(message.text[:200])
            case _ if ledger.in_turn:
                self._within_turn(message)

    def _within_turn(self, message: Message) -> None:
        ledger, it = self._ledger, self._progress
        match message.event:
            case "said" | "answer":
                if it.answer:  # a hook or a notice has made the model go on
                    ledger.steps.say(it.answer.id, it.answer.text)
                it.answer, it.error = message if message.event == "answer" else None, None
                if not it.answer:
                    ledger.steps.say(message.id, message.text)
            case "summary":
                it.summary = message.text
            case "retrying":
                ledger.report_doing("Retrying: the request to the model failed")
            case "error":
                it.error = message
            case "aborted":
                it.aborted = True
            case "idle":
                self._end()

    def _on_prompt(self, message: Message) -> None:
        ledger, it = self._ledger, self._progress
        if ledger.in_turn and not is_persons(message.kind):
            return
        # One that waited in Copilot's queue follows the answer with no rest in between.
        if ledger.in_turn and (it.answer or it.error or it.aborted):
            self._end()
        self._begin(message)

    def _begin(self, message: Message) -> None:
        ledger, sent = self._ledger, self._ledger.prompt(message.id)
        self._reset()
        ledger.report("working")
        ledger.start_turn(message.text, "person" if is_persons(message.kind) else "agent", sent)

    def _go_on(self) -> None:
        ledger, notice = self._ledger, self._progress.notice
        self._reset()
        ledger.report("working")
        if notice or not ledger.turn:
            ledger.start_turn(notice, "job")
        else:  # as when Copilot tries again with another model
            ledger.end_turn("running")

    def _reset(self) -> None:
        it = self._progress
        it.answer, it.summary, it.error, it.aborted, it.notice = None, "", None, False, ""

    def _end(self) -> None:
        ledger, it = self._ledger, self._progress
        outcome: Outcome = "interrupted" if it.aborted else "failed" if it.error else "completed"
        if outcome == "failed" and it.error:
            ledger.end_turn(outcome, it.error.text)
            told = it.error.kind, it.error.text, it.error.status
            failures.explain(ledger, *usage.failure(*told, it.quota_resets_at, ledger.now))
        else:
            answer = (it.answer and it.answer.text) or it.summary
            ledger.end_turn(outcome, None if it.aborted else answer or None)
        ledger.report(_RESTS.get(outcome, "idle"))
        self._reset()

    def leave(self) -> None:
        """No more will be heard of the running turn."""
        if self._ledger.in_turn:
            self._ledger.end_turn("unknown")
