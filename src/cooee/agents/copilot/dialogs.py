"""The dialogs that Copilot has open: their asks, our answers, and how each one closed."""

import contextlib
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents.copilot import forms, permissions
from cooee.agents.copilot.messages import Message
from cooee.agents.copilot.permissions import ALLOW, DENY, SOURCE
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Question, Subject, usual_effects
from cooee.core.session.ledger import Ledger
from cooee.core.text import one_line

EVIDENCE = "evidence:"  # a timer, with an ask's id
_EVIDENCE_WAIT = 10.0
_APPROVE = "Approve the plan"
# With no words, Copilot would take a denial for Esc, and end the turn.
_NO_REASON = "No reason was given. Do not try it again in another way."
_AT_TERMINAL = {
    "listed": "a permission",
    "auto_mode_switch": "it has met a rate limit, and offers another model",
    "session_limits_exhausted": "it has used this session's credits",
}


class Dialog(Struct):
    conversation: str
    kind: str
    what: str  # for a `screen` ask, if it has no other
    ask: str = ""
    replies: permissions.Replies = {}
    fields: list[forms.Field] = []
    is_gate: bool = False  # an MCP server's form, which may guard what the server does
    sent: bool = False


class Dialogs:
    def __init__(self, ledger: Ledger, standing: dict[str, Dialog]) -> None:
        self._ledger, self._standing = ledger, standing

    def open(self, message: Message, may_be_sandboxed: Callable[[], bool]) -> None:
        """One that cannot be read is left to the terminal."""
        what = _AT_TERMINAL.get(message.kind, "a dialog")
        if message.text:
            what += f" for {one_line(message.text)[:300]}"
        self._standing[message.id] = dialog = Dialog(message.conversation, message.kind, what)
        with contextlib.suppress(msgspec.ValidationError):
            if ask := self._read(dialog, message.request, may_be_sandboxed):
                dialog.ask = self._ledger.asks.open(ask).id

    def _read(
        self, dialog: Dialog, request: dict[str, Any], may_be_sandboxed: Callable[[], bool]
    ) -> Ask | None:
        cwd = self._ledger.facts.cwd
        match dialog.kind, request:
            case "permission", _:
                ask, dialog.replies = permissions.read(request, cwd, may_be_sandboxed())
                return ask
            case "elicitation", _ if form := forms.read(request):
                ask, dialog.fields = form
                dialog.is_gate = bool(request.get("elicitationSource"))
                return ask
            case "user_input", {"question": str(text)}:
                options = msgspec.convert(request.get("choices", []), list[str])
                is_closed = bool(options) and request.get("allowFreeform") is False
                question = Question(text, options, only_options=is_closed)
                return Ask(kind="question", source=SOURCE, questions=[question])
            case "exit_plan_mode", {"summary": str(summary), "planContent": str(plan)}:
                dialog.replies = {
                    _APPROVE: {"approved": True, "selectedAction": "interactive"},
                    DENY: {"approved": False},
                }
                return Ask(
                    kind="permission",
                    source=SOURCE,
                    questions=[Question("Go ahead with this plan?", list(dialog.replies))],
                    detail=plan or summary,
                    detail_format="markdown",
                    subject=Subject(tool="other", folder=cwd),
                    effects=usual_effects(2),
                )
        return None

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        for question, picks in zip(ask.questions, answer.picks, strict=True):
            if question.only_options and not set(picks) <= set(question.options):
                raise CooeeError(f"{question.question[:80]!r} takes only its options, and no text")
        for dialog in self._standing.values():
            if dialog.ask == ask.id:
                if dialog.is_gate:
                    Actor(answer.origin).require_person("answer an MCP server's form")
                _reply(dialog, ask, answer)

    def advance(self, send: Callable[[str, dict[str, Any]], None]) -> None:
        for key, dialog in self._standing.items():
            if (ask := self._ledger.asks.live.get(dialog.ask)) and ask.given and not dialog.sent:
                order = {"id": key, "kind": dialog.kind, "reply": _reply(dialog, ask, ask.given)}
                send(dialog.conversation, {"type": "answer", **order})
                dialog.sent = True
                self._ledger.set_timer(EVIDENCE + ask.id, _EVIDENCE_WAIT)

    def on_unanswered(self, message: Message) -> None:
        if dialog := self._standing.get(message.id):
            dialog.sent = False
            self._ledger.cancel_timer(EVIDENCE + dialog.ask)
            self._ledger.asks.reopen(dialog.ask, f"Copilot refused it: {message.text[:300]}")

    def on_closed(self, message: Message) -> None:
        asks = self._ledger.asks
        if not (dialog := self._standing.pop(message.id, None)) or not dialog.ask:
            return
        self._ledger.cancel_timer(EVIDENCE + dialog.ask)
        if message.ok:
            asks.confirm(dialog.ask)
        elif (answer := _given_at_terminal(dialog, message.request)) is None:
            asks.withdraw(dialog.ask)
        else:
            asks.answered_elsewhere(dialog.ask, answer)

    def abandon(self, conversation: str) -> None:
        for key, dialog in list(self._standing.items()):
            if dialog.conversation == conversation:
                self._ledger.asks.abandon(self._standing.pop(key).ask)

    def left_to_terminal(self) -> str | None:
        """A dialog also outlasts its ask if our answer never closed it."""
        live = self._ledger.asks.live
        return next((it.what for it in self._standing.values() if it.ask not in live), None)


def _reply(dialog: Dialog, ask: Ask, answer: Answer) -> dict[str, Any]:
    picked = answer.picks[0][0]
    if dialog.fields:
        return {"action": "accept", "content": forms.content(dialog.fields, answer.picks)}
    if not dialog.replies:
        return {"answer": picked, "wasFreeform": picked not in ask.questions[0].options}
    reason = {"feedback": answer.reason or _NO_REASON} if picked == DENY else {}
    return dialog.replies[picked] | reason


def _given_at_terminal(dialog: Dialog, closed: dict[str, Any]) -> str | None:
    match closed:
        case {"result": {"kind": "approved"}}:
            return ALLOW
        case {"result": {"kind": str(kind)}} if kind.startswith("approved-for-location"):
            return "Always allow in this repository"
        case {"result": {"kind": str(kind)}} if kind.startswith("approved"):
            return "Allow for this session"
        case {"result": {"kind": "denied-interactively-by-user", **more}}:
            return f"{DENY}: {more['feedback']}" if more.get("feedback") else DENY
        case {"action": "accept", "content": dict(filled)}:
            return forms.in_words(dialog.fields, filled)
        case {"answer": str(answer)}:
            return answer
        case {"approved": bool(approved)}:
            return _APPROVE if approved else DENY
    return None


def grants_for_process(closed: Message) -> bool:
    """A new process would ask again. That goes for the consent to cooee's extension too, which is
    the one permission that belongs to no call."""
    match closed.request:
        case {"result": {"kind": str(kind)}} if kind.startswith("approved"):
            return "session" in kind or (kind == "approved" and "toolCallId" not in closed.request)
    return False
