"""The app-server's requests as asks, and answers as its replies."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents import edits
from cooee.agents.codex import protocol
from cooee.agents.codex.protocol import Change, Record
from cooee.core.asks.subjects import relative
from cooee.core.model import Answer, Ask, Question, Subject, usual_effects

ALLOW, DENY = "Allow once", "Deny"
FOR_SESSION = "Allow for this session"
_SOURCE = "app-server"
_KINDS = {
    "item/commandExecution/requestApproval": "command",
    "item/fileChange/requestApproval": "edit",
    "item/tool/requestUserInput": "question",
}


class _Option(Record):
    label: str
    description: str = ""


class _Question(Record):
    id: str
    question: str
    is_secret: bool = False
    options: list[_Option] | None = None


class _Params(Record):
    thread_id: str
    turn_id: str
    item_id: str
    approval_id: str | None = None
    kind: str = "command"
    command: str | None = None
    cwd: str | None = None
    reason: str | None = None
    grant_root: str | None = None
    network_approval_context: dict[str, Any] | None = None
    additional_permissions: Any = None
    available_decisions: list[Any] | None = None
    questions: list[_Question] = []


class Request(Struct):
    id: int | str
    thread: str
    turn: str
    item: str
    decisions: dict[str, Any] = {}  # of a permission, by option
    questions: list[str] = []  # their ids
    decides_item: bool = True  # false for one about a command that is already running
    reasoned: bool = False
    replied: bool = False
    resolved: bool = False
    ours: bool = False  # our reply went out before it was resolved

    def reply(self, answer: Answer) -> dict[str, object]:
        if self.decisions:
            return {"id": self.id, "result": {"decision": self.decisions[answer.picks[0][0]]}}
        pairs = zip(self.questions, answer.picks, strict=True)
        return {"id": self.id, "result": {"answers": {key: {"answers": p} for key, p in pairs}}}


def read(
    message: protocol.Message, diffs: dict[str, str], edited: dict[str, list[str]], cwd: str
) -> tuple[Request, Ask] | None:
    """None for a request that is left to the terminal."""
    kind = _KINDS.get(message.method)
    if kind is None or message.id is None:
        return None
    params = msgspec.convert(message.params, _Params)
    request = Request(message.id, params.thread_id, params.turn_id, params.item_id)
    if kind == "question":
        request.questions = [each.id for each in params.questions]
        # An answer is stored, which a secret must not be.
        if not params.questions or any(each.is_secret for each in params.questions):
            return None
        return request, Ask(
            kind="question", source=_SOURCE, questions=list(map(_question, params.questions))
        )
    if kind == "command":
        ask, offered = _command(params, cwd), params.available_decisions or []
        request.decides_item = not (params.approval_id or params.network_approval_context)
    elif params.item_id in diffs:
        paths, offered = edited.get(params.item_id), ["acceptForSession"]
        ask = edits.permission(_SOURCE, "Edit", paths or ["files"], cwd, diffs[params.item_id])
        if params.grant_root:
            ask.questions[0].question += f" It also asks to write under {params.grant_root}."
        if params.grant_root or not paths:
            ask.subject = Subject(tool="other", folder=cwd)
    else:
        return None
    request.decisions = {ALLOW: "accept", **_lasting(offered), DENY: "decline"}
    ask.effects = usual_effects(len(request.decisions))
    text = f"{ask.questions[0].question} {params.reason or ''}".strip()
    ask.questions = [Question(text, list(request.decisions))]
    return request, ask


def _command(params: _Params, cwd: str) -> Ask:
    """Once it is approved, Codex runs it again outside its sandbox if it has to, unasked."""
    command = protocol.script(params.command or "")
    asks_more = params.network_approval_context or params.additional_permissions
    is_plain = params.kind == "command" and command and not (asks_more or params.approval_id)
    return Ask(
        kind="permission",
        source=_SOURCE,
        questions=[Question(_about_command(params, cwd))],
        detail=command,
        detail_format="command",
        subject=Subject(
            tool="command" if is_plain else "other",
            command=command,
            folder=params.cwd or cwd,
            sandbox="leaves",
        ),
    )


def may_grant_for_session(message: protocol.Message) -> bool:
    match _KINDS.get(message.method):
        case "command":
            return "acceptForSession" in (message.params.get("availableDecisions") or [])
        case kind:  # those that are left to the terminal can, such as one for more permissions
            return kind != "question"


def _question(asked: _Question) -> Question:
    options = asked.options or []
    hints = [each.description for each in options]
    return Question(asked.question, [each.label for each in options], hints if any(hints) else [])


def _about_command(params: _Params, cwd: str) -> str:
    if network := params.network_approval_context:
        return f"Allow network access to {network.get('host')}?"
    text = "Run this command" if params.kind == "command" else "Send this to a running command"
    if params.cwd and params.cwd != cwd:
        text += f" in {relative(params.cwd, cwd)}"
    if params.additional_permissions:
        text += f", with the permissions {json.dumps(params.additional_permissions)}"
    return text + "?"


def _lasting(offered: list[Any]) -> dict[str, Any]:
    """Only what Codex's own dialog offers."""
    found: dict[str, Any] = {}
    for decision in offered:
        match decision:
            case "acceptForSession":
                found[FOR_SESSION] = decision
            case {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": list(words)}} if (
                len(prefix := " ".join(words)) <= 200 and prefix.isprintable()
            ):
                found[f"Always allow commands that start with `{prefix}`"] = decision
    return found


def paths(changes: list[Change]) -> list[str]:
    """With where a file is moved to."""
    return [path for it in changes for path in (it.path, it.kind.get("move_path")) if path]


def diff(changes: list[Change], cwd: str) -> str:
    """Codex gives hunks for an update, and the bare content for a file that comes or goes."""
    lines = []
    for change in changes:
        old, new = (relative(it or change.path, cwd) for it in (None, change.kind.get("move_path")))
        body = change.diff.removesuffix("\n").split("\n")
        if change.kind["type"] == "add":
            old, body = "/dev/null", [f"@@ -0,0 +1,{len(body)} @@", *(f"+{x}" for x in body)]
        elif change.kind["type"] == "delete":
            new, body = "/dev/null", [f"@@ -1,{len(body)} +0,0 @@", *(f"-{x}" for x in body)]
        lines += [f"--- {old}", f"+++ {new}", *body]
    return "\n".join(lines)
