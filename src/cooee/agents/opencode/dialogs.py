"""OpenCode's permissions and forms, as asks."""

import json
import os
from typing import Any

from msgspec import Struct

from cooee.agents import edits
from cooee.agents.opencode.messages import Field, Message, Permission
from cooee.agents.outbox import Outbox
from cooee.core.asks.subjects import effect_of
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Question, Subject
from cooee.core.session.ledger import Ledger

EVIDENCE = "evidence:"  # a timer, with an ask's id
_EVIDENCE_WAIT = 10.0
_SOURCE = "plugin"
_DECISIONS = {"allow_once": "once", "allow_lasting": "always", "deny": "reject"}
_LABELS = {"once": "Yes", "always": "Yes, always", "reject": "No"}
# A rejection with no message would also reject every other request, and end the turn.
_DENIED = "The user denied this."
_VERBS = {"added": "Create", "deleted": "Delete"}
_FIELDS = {"string", "multiselect", "boolean"}


class Dialog(Struct):
    ask: str | None  # None for a form that only the terminal can fill in
    title: str = ""
    fields: list[Field] = []
    sent: bool = False


class Dialogs:
    def __init__(self, ledger: Ledger, outbox: Outbox, standing: dict[str, Dialog]) -> None:
        self._ledger, self._outbox, self._standing = ledger, outbox, standing

    def on_message(self, message: Message) -> None:
        asks, dialog = self._ledger.asks, self._standing.get(message.id)
        match message.event:
            case "permission" if message.permission and not dialog:
                ask = _permission(message.permission, message.folder, self._ledger.facts.cwd)
                self._standing[message.id] = Dialog(asks.open(ask).id)
            case "form" if not dialog:
                form = _form(message)
                opened = asks.open(form).id if form else None
                self._standing[message.id] = Dialog(opened, message.text, message.fields)
            case "closed" if dialog:
                del self._standing[message.id]
                if dialog.ask:
                    self._on_closed(dialog.ask, message)
            case "refused" if dialog and dialog.ask:
                dialog.sent = False
                self._ledger.cancel_timer(EVIDENCE + dialog.ask)
                asks.reopen(dialog.ask, f"OpenCode refused the answer: {message.text[:200]}")

    def _on_closed(self, ask: str, message: Message) -> None:
        asks = self._ledger.asks
        self._ledger.cancel_timer(EVIDENCE + ask)
        if message.ours:
            asks.confirm(ask)
        elif message.decision:
            asks.answered_elsewhere(ask, _LABELS.get(message.decision))
        elif message.answer is not None:
            given = (it if isinstance(it, list) else [it] for it in message.answer.values())
            asks.answered_elsewhere(ask, "; ".join(", ".join(map(str, it)) for it in given))
        else:
            asks.withdraw(ask)

    def advance(self) -> None:
        for key, dialog in self._standing.items():
            ask = self._ledger.asks.live.get(dialog.ask or "")
            if ask and ask.given and not dialog.sent:
                self._outbox.send({"type": "answer", "id": key, **_reply(dialog, ask, ask.given)})
                dialog.sent = True
                self._ledger.set_timer(EVIDENCE + ask.id, _EVIDENCE_WAIT)

    def without_ask(self) -> str | None:
        """A dialog also outlasts its ask if our answer never closed it."""
        live = self._ledger.asks.live
        unasked = (it for it in self._standing.values() if it.ask not in live)
        return next((it.title or "a dialog" for it in unasked), None)


def check_answer(ask: Ask, answer: Answer) -> None:
    for question, picks in zip(ask.questions, answer.picks, strict=True):
        if question.only_options and not set(picks) <= set(question.options):
            raise CooeeError(f"{question.question[:80]!r} takes its options, and no text")


def _permission(it: Permission, folder: str, cwd: str) -> Ask:
    """Without its `folder`, or all of its command or diff, no rule may answer it."""
    command, workdir = it.input.get("command"), it.input.get("workdir", "")
    if folder and it.action == it.tool == "shell" and isinstance(command, str):
        # `resources` has only the pieces of the command.
        place = os.path.join(folder, os.path.expanduser(str(workdir))) if workdir else folder
        ask = Ask(
            kind="permission",
            source=_SOURCE,
            questions=[Question(f"Run this in {workdir}?" if workdir else "Run this?")],
            detail=command,
            detail_format="command",
            subject=Subject(tool="command", command=command, folder=place),
        )
    elif folder and it.action == "edit" and it.files and it.resources:
        verbs = {_VERBS.get(each.status, "Edit") for each in it.files}
        paths = [os.path.normpath(os.path.join(folder, each)) for each in it.resources]
        diff = "\n".join(_hunks(each.patch, len(it.files) > 1) for each in it.files)
        ask = edits.permission(
            _SOURCE, "Edit" if len(verbs) > 1 else verbs.pop(), paths, folder, diff
        )
    else:
        call = f"{it.tool} {json.dumps(it.input, indent=2, ensure_ascii=False)}" if it.input else ""
        what = "access outside its folder" if it.action == "external_directory" else it.action
        ask = Ask(
            kind="permission",
            source=_SOURCE,
            questions=[Question(f"Allow {what}?")],
            detail="\n\n".join(filter(None, ["\n".join(it.resources), call])),
            subject=Subject(tool="other", folder=folder or cwd),
        )
    question = ask.questions[0]
    if it.message and ask.subject:
        question.question += f" {it.message}"
        ask.subject.reserved = "one of OpenCode's plugins asks about it"
    scope = f"every {it.action}" if it.save == ["*"] else ", ".join(dict.fromkeys(it.save))
    lasting = [f"Yes, and always allow {scope} in this project"] if it.save else []
    question.options = [_LABELS["once"], *lasting, _LABELS["reject"]]
    ask.effects = ["allow_once", "allow_lasting", "deny"] if lasting else ["allow_once", "deny"]
    return ask


def _hunks(patch: str, with_name: bool) -> str:
    start = patch.find("\n--- " if with_name else "\n@@ ")
    return patch[start + 1 :].removesuffix("\n")


def _form(message: Message) -> Ask | None:
    fields = message.fields
    if not fields or any(it.type not in _FIELDS or it.hidden or it.when for it in fields):
        return None
    return Ask(kind="question", source=_SOURCE, questions=list(map(_question, fields)))


def _question(field: Field) -> Question:
    options, hints = list(_values(field)), [each.description for each in field.options]
    return Question(
        field.description or field.title or field.key,
        options,
        hints if any(hints) and len(hints) == len(options) else [],
        multiple=field.type == "multiselect",
        only_options=bool(options) and not field.custom,
    )


def _values(field: Field) -> dict[str, str | bool]:
    """By their labels."""
    if field.type == "boolean":
        return {"Yes": True, "No": False}
    return {each.label: each.value for each in field.options}


def _reply(dialog: Dialog, ask: Ask, given: Answer) -> dict[str, Any]:
    if ask.kind == "permission":
        decision = _DECISIONS[effect_of(ask, given.picks[0][0]) or "deny"]
        why = {"message": given.reason or _DENIED} if decision == "reject" else {}
        return {"decision": decision, **why}
    answer: dict[str, object] = {}
    for field, picks in zip(dialog.fields, given.picks, strict=True):
        values = [_values(field).get(each, each) for each in picks]
        answer[field.key] = values if field.type == "multiselect" else values[0]
    return {"answer": answer}
