"""Copilot's requests for permission as asks, with the reply that each option gives."""

import json
import os
from typing import Any

import msgspec
from msgspec import Struct, field

from cooee.agents import edits
from cooee.core.asks.subjects import relative
from cooee.core.model import Ask, Question, Subject, usual_effects

SOURCE = "extension"
ALLOW, DENY = "Allow once", "Deny"
Replies = dict[str, dict[str, Any]]  # by option


class _Segment(Struct, rename="camel"):
    working_directory: str = ""


class _Edited(Struct):
    before: str = ""
    after: str = ""


class _Asked(Struct, rename="camel"):
    kind: str = ""
    intention: str = ""
    warning: str = ""
    full_command_text: str = ""
    command_segments: list[_Segment] = []
    resolved_working_directory: str = ""
    file_name: str = ""
    edited: list[_Edited] = []
    diff: str = ""
    tool_name: str = ""
    server_name: str = ""
    managed_approval_required: bool = False
    request_sandbox_bypass: bool = False


class _Shown(Struct, rename="camel"):
    """One call may raise several dialogs: for a path or a URL, and then for the command itself."""

    kind: str = ""
    paths: list[str] = []
    url: str = ""
    command_identifiers: list[str] = []
    can_offer_session_approval: bool = False


class _Request(Struct, rename="camel"):
    permission_request: _Asked
    prompt_request: _Shown = field(default_factory=_Shown)
    tool: str = ""


def read(given: dict[str, Any], cwd: str, may_be_sandboxed: bool) -> tuple[Ask, Replies]:
    request = msgspec.convert(given, _Request)
    asked, shown = request.permission_request, request.prompt_request
    if asked.kind == "shell":
        ask = _command(request, cwd, may_be_sandboxed)
    elif asked.kind == "write":
        ask = _edit(asked, cwd)
    else:
        ask = _other(asked, given["permissionRequest"])
    text, subject = ask.questions[0].question, ask.subject or Subject(tool="other", folder=cwd)
    if shown.kind != {"command": "commands", "edit": "write"}.get(subject.tool):
        subject.tool = "other"
    if shown.paths or (shown.url and asked.kind != "url"):
        text = f"Let this reach {', '.join(shown.paths) or shown.url}?"
    if asked.request_sandbox_bypass:
        text, subject.sandbox = f"{text} It would leave the sandbox.", "leaves"
    if asked.warning:
        text, subject.reserved = f"{text} {asked.warning}", "Copilot warns of it"
    if asked.managed_approval_required:
        subject.reserved = "your organisation's policy wants a person to approve it"
    replies = {ALLOW: {"kind": "approve-once"}, **_lasting(shown), DENY: {"kind": "reject"}}
    ask.questions, ask.subject = [Question(text, list(replies))], subject
    ask.effects = usual_effects(len(replies))
    return ask, replies


def _command(request: _Request, cwd: str, may_be_sandboxed: bool) -> Ask:
    asked = request.permission_request
    first = next((each.working_directory for each in asked.command_segments), "")
    folder = asked.resolved_working_directory or first
    where = "" if folder in ("", cwd) else f" in {relative(folder, cwd)}"
    subject = Subject(
        tool="command" if request.tool == "bash" and asked.full_command_text else "other",
        command=asked.full_command_text,
        folder=folder or cwd,
        sandbox="unknown" if may_be_sandboxed else "none",
        reserved="" if os.path.isabs(folder) else "Copilot does not say where it would run",
    )
    return Ask(
        kind="permission",
        source=SOURCE,
        questions=[Question(f"Run this command{where}?")],
        detail=asked.full_command_text,
        detail_format="command",
        subject=subject,
    )


def _edit(asked: _Asked, cwd: str) -> Ask:
    named = [asked.file_name, *(path for it in asked.edited for path in (it.before, it.after))]
    paths = list(dict.fromkeys(os.path.join(cwd, path) for path in named if path))
    is_new = asked.edited and not any(each.before for each in asked.edited)
    is_gone = asked.edited and not any(each.after for each in asked.edited)
    verb = "Create" if is_new else "Delete" if is_gone else "Edit"
    # The header has the absolute path, which would differ between worktrees.
    diff = asked.diff.strip("\n")
    if diff.count("diff --git ") == 1 and (hunks := diff.find("\n@@")) >= 0:
        diff = diff[hunks + 1 :]
    ask = edits.permission(SOURCE, verb, paths or ["files"], cwd, diff)
    if not paths:
        ask.subject = None
    return ask


def _other(asked: _Asked, fields: dict[str, Any]) -> Ask:
    """Its fields are shown as they are, so a kind that is new hides nothing."""
    tool = " ".join(filter(None, (asked.server_name, asked.tool_name)))
    text = f"Use {tool}?" if tool else f"Allow this? {asked.intention or asked.kind}"
    unsaid = "kind", "toolCallId", "intention", "toolName", "serverName", "edited"
    lines = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields.items()
        if name not in unsaid
    )
    questions = [Question(text)]
    return Ask(kind="permission", source=SOURCE, questions=questions, detail="\n".join(lines))


def _lasting(shown: _Shown) -> Replies:
    """Only for this process, so that nothing is written to the person's settings."""
    names = ", ".join(f"`{each}`" for each in shown.command_identifiers)
    approval: dict[str, Any] = {"kind": shown.kind}
    if not shown.can_offer_session_approval:
        return {}
    if shown.kind == "write":
        label = "Allow all edits for this session"
    elif shown.kind == "commands" and 0 < len(names) <= 200 and names.isprintable():
        label = f"Allow {names} for this session"
        approval["commandIdentifiers"] = shown.command_identifiers
    else:
        return {}
    return {label: {"kind": "approve-for-session", "approval": approval}}
