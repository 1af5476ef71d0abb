"""A permission request as an ask, and an answer as the hook's reply."""

import json
import os
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents import edits
from cooee.agents.claude.hooks import START_TOOL, Hook
from cooee.core.asks.subjects import effect_of, relative
from cooee.core.model import Answer, Ask, Question, Sandbox, Subject
from cooee.core.records import DetailFormat, Effect

QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"
ALLOW_ONCE, ALLOW_SESSION, DENY = "Allow once", "Allow for this session", "Deny"
_SOURCE = "hook"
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


def to_ask(
    hook: Hook, folder: str, sandbox_of: Callable[[Subject], Sandbox] = lambda _: "none"
) -> Ask:
    """`folder` is the session's."""
    if hook.tool_name == QUESTION_TOOL and (questions := _questions(hook.tool_input)):
        return Ask(kind="question", source=_SOURCE, questions=questions)
    offered: dict[str, Effect] = {ALLOW_ONCE: "allow_once", DENY: "deny"}
    hints = []
    if hook.tool_name == PLAN_TOOL:
        offered = {"Approve": "allow_once", "Keep planning": "deny"}
    elif granted := grants(hook):
        offered = {ALLOW_ONCE: "allow_once", ALLOW_SESSION: "allow_lasting", DENY: "deny"}
        hints = ["", "; ".join(_describe_grant(each) or "" for each in granted), ""]
    ask = _describe(hook, folder, sandbox_of)
    question = ask.questions[0].question
    if hook.agent_id:
        question = f"Subagent {hook.agent_type or hook.agent_id}: {question}"
    ask.questions, ask.effects = [Question(question, list(offered), hints)], list(offered.values())
    return ask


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


def _describe(hook: Hook, folder: str, sandbox_of: Callable[[Subject], Sandbox]) -> Ask:
    tool, here = hook.tool_name, hook.cwd or folder
    about = Subject(tool="other", folder=here)

    def ask(question: str, detail: str = "", form: DetailFormat = "text") -> Ask:
        made = Ask(kind="permission", source=_SOURCE, questions=[Question(question)], subject=about)
        made.detail, made.detail_format = detail, form
        return made

    match tool, hook.tool_input:
        case "Bash", {"command": str(command)}:
            leaves = hook.tool_input.get("dangerouslyDisableSandbox")
            about.tool, about.command = "command", command
            about.sandbox = "leaves" if leaves else sandbox_of(about)
            where = "" if here == folder else f" in {relative(here, folder)}"
            where += " outside the sandbox" if leaves else ""
            return ask(f"Run this command{where}?", command, "command")
        case _, {"command": str(command)} if tool == START_TOOL:  # which no sandbox holds
            about.tool, about.command = "command", command
            about.sandbox = "none" if sandbox_of(about) == "none" else "leaves"
            where = ", outside the sandbox" if about.sandbox == "leaves" else ""
            return ask(f"Run this command as a background job{where}?", command, "command")
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            path, everywhere = os.path.join(here, path), bool(hook.tool_input.get("replace_all"))
            diff = edits.of_replacements(path, [(old, new)], everywhere)
            edit = edits.permission(_SOURCE, "Edit", [path], folder, diff)
            if everywhere:
                edit.questions = [Question(f"Edit {relative(path, folder)}, wherever this occurs?")]
            return edit
        case "Write", {"file_path": str(path), "content": str(content)}:
            verb, diff = edits.of_write(path := os.path.join(here, path), content)
            return edits.permission(_SOURCE, verb, [path], folder, diff)
        case "Read", {"file_path": str(path)}:
            about.paths = [os.path.join(here, path)]
            return ask(f"Read {relative(path, folder)}?")
        case "ExitPlanMode", {"plan": str(plan)}:
            return ask("Go ahead with this plan?", plan, "markdown")
    return ask(f"Use {tool}?", json.dumps(hook.tool_input, indent=2, ensure_ascii=False))


def allows(ask: Ask, answer: Answer) -> bool:
    return ask.kind == "question" or effect_of(ask, answer.picks[0][0]) != "deny"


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
