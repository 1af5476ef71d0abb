"""A permission request as an ask, and an answer as the hook's reply."""

import json
import os
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents.claude import line_diff
from cooee.agents.claude.hooks import START_TOOL, Hook
from cooee.core.model import Answer, Ask, Question
from cooee.core.records import DetailFormat

QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"
ALLOW_ONCE, ALLOW_SESSION, DENY = "Allow once", "Allow for this session", "Deny"
_COMPARED_BYTES = 1 << 20
_SUBJECTS = ("command", "file_path", "notebook_path", "url", "pattern", "query", "path")


class _Option(Struct):
    label: str
    description: str = ""


class _Question(Struct, rename="camel"):
    question: str
    options: list[_Option] = []
    multi_select: bool = False


def subject(hook: Hook) -> str:
    """What the call acts on."""
    values = (hook.tool_input.get(key) for key in _SUBJECTS)
    return next((value for value in values if isinstance(value, str)), "")


def grants(hook: Hook) -> list[dict[str, Any]]:
    """What Claude suggests allowing from now on, held to this session so that no file changes."""
    # No rule could make `bg_start` as safe as one for Bash, so it asks each time.
    suggested = [] if hook.tool_name == START_TOOL else hook.permission_suggestions or []
    return [{**each, "destination": "session"} for each in suggested if _describe_grant(each)]


def _describe_grant(grant: dict[str, Any]) -> str | None:
    """None for a grant that we could not show to the person in full."""
    match grant:
        case {"type": "addRules", "behavior": "allow", "rules": [*rules]}:
            return ", ".join(
                rule["toolName"] + (f"({rule['ruleContent']})" if rule.get("ruleContent") else "")
                for rule in rules
            )
        case {"type": "addDirectories", "directories": [*folders]}:
            return "access to " + ", ".join(folders)
        case {"type": "setMode", "mode": "acceptEdits"}:
            return "all file edits"
    return None


def to_ask(hook: Hook) -> Ask:
    if hook.tool_name == QUESTION_TOOL and (questions := _questions(hook.tool_input)):
        return Ask(kind="question", source="hook", questions=questions)
    options, hints = [ALLOW_ONCE, DENY], []
    if hook.tool_name == PLAN_TOOL:
        options = ["Approve", "Keep planning"]
    elif granted := grants(hook):
        options = [ALLOW_ONCE, ALLOW_SESSION, DENY]
        hints = ["", "; ".join(_describe_grant(each) or "" for each in granted), ""]
    question, detail, form = _describe(hook.tool_name, hook.tool_input)
    if hook.agent_id:
        question = f"Subagent {hook.agent_type or hook.agent_id}: {question}"
    questions = [Question(question, options, hints)]
    return Ask(
        kind="permission", source="hook", questions=questions, detail=detail, detail_format=form
    )


def _questions(tool_input: dict[str, Any]) -> list[Question]:
    try:
        parts = msgspec.convert(tool_input.get("questions"), list[_Question])
    except msgspec.ValidationError:
        return []
    return [
        Question(
            part.question,
            [option.label for option in part.options],
            [option.description for option in part.options],
            part.multi_select,
        )
        for part in parts
    ]


def _describe(tool: str, tool_input: dict[str, Any]) -> tuple[str, str, DetailFormat]:
    match tool, tool_input:
        case "Bash", {"command": str(command)}:
            where = " outside the sandbox" if tool_input.get("dangerouslyDisableSandbox") else ""
            return f"Run this command{where}?", command, "command"
        case _, {"command": str(command)} if tool == START_TOOL:
            return "Run this command as a background job?", command, "command"
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            where = ", wherever this occurs" if tool_input.get("replace_all") else ""
            return f"Edit {path}{where}?", line_diff.unified(old, new), "diff"
        case "Write", {"file_path": str(path), "content": str(content)}:
            present = _present_content(path)
            verb = "Create" if present is None else "Overwrite"
            return f"{verb} {path}?", line_diff.unified(present or "", content, 3), "diff"
        case "Read", {"file_path": str(path)}:
            return f"Read {path}?", "", "text"
        case "ExitPlanMode", {"plan": str(plan)}:
            return "Go ahead with this plan?", plan, "markdown"
    return f"Use {tool}?", json.dumps(tool_input, indent=2, ensure_ascii=False), "text"


def _present_content(path: str) -> str | None:
    """Empty for what is too large to compare, or is no ordinary file and might block."""
    if not os.path.lexists(path):
        return None
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _COMPARED_BYTES:
            return ""
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def allows(ask: Ask, answer: Answer) -> bool:
    return ask.kind == "question" or answer.picks[0][0] != ask.questions[0].options[-1]


def to_reply(
    ask: Ask, answer: Answer, echo: dict[str, Any] | None, granted: list[dict[str, Any]]
) -> str:
    """`echo` is the tool's input, without which Claude ignores an allow for a question or plan."""
    decision: dict[str, Any] = {"behavior": "allow"}
    if not allows(ask, answer):
        said = f" They said: {answer.reason}" if answer.reason else ""
        decision = {"behavior": "deny", "message": f"The user declined this.{said}"}
    elif ask.kind == "question":
        pairs = zip(ask.questions, answer.picks, strict=True)
        answers = {question.question: _join(question, picks) for question, picks in pairs}
        decision["updatedInput"] = {**(echo or {}), "answers": answers}
    elif echo is not None:
        decision["updatedInput"] = echo
    elif answer.text == ALLOW_SESSION:
        decision["updatedPermissions"] = granted
    return json.dumps(
        {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
    )


def _join(question: Question, picks: list[str]) -> str:
    """As Claude's own dialog does it."""
    if not question.multiple:
        return picks[0]
    return ", ".join(
        json.dumps(pick, ensure_ascii=False) if "," in pick else pick for pick in picks
    )


def outcome(ask: Ask, hook: Hook) -> str:
    """What the person answered in Claude's own dialog, given that the call then ran."""
    answers = hook.tool_input.get("answers")
    if ask.kind == "question" and isinstance(answers, dict):
        return "; ".join(str(answers.get(each.question, "")) for each in ask.questions)
    return "Approve" if hook.tool_name == PLAN_TOOL else "Allow"
