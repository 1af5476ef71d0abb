"""A dialog's hook as an ask, and an answer as the keys that give it."""

import json
import os

import msgspec
from msgspec import Struct

from cooee.agents import edits
from cooee.agents.gemini import screens
from cooee.agents.gemini.calls import Call, digest
from cooee.agents.gemini.hooks import SHELL, Details
from cooee.core.asks.subjects import effect_of, relative
from cooee.core.model import Answer, Ask, Question, Sandbox, Subject
from cooee.core.records import DetailFormat, Effect

ALLOW_ONCE, ALLOW_SESSION, DENY = "Allow once", "Allow for this session", "Deny"
_SOURCE = "hook"
_ASKS = {"command": "Allow execution", "edit": "Apply this change"}


class Key(Struct):
    screen: str  # it is typed only while this shows
    key: str = ""
    paste: str = ""


class _Option(Struct):
    label: str
    description: str = ""


class _Question(Struct, rename="camel"):
    question: str
    type: str = "choice"
    options: list[_Option] = []
    multi_select: bool = False


def calls_for(details: Details, running: list[Call]) -> list[Call]:
    """Those that the dialog may be about. Parallel calls' hooks come in any order."""

    def fits(call: Call) -> bool:
        match details.type:
            case "exec":
                return call.digest == digest(SHELL, {"command": details.command})
            case "edit":
                return call.digest == digest(call.tool, {"file_path": details.file_path})
            case "sandbox_expansion":
                return call.tool == SHELL
            case "mcp":
                return call.mcp_tool == details.tool_name
        return call.tool == details.type

    return list(filter(fits, running))


def to_ask(details: Details, calls: list[Call], cwd: str, sandbox: Sandbox) -> Ask | None:
    """None if we cannot tell all that it asks. Only the terminal can answer it then."""
    inputs = [call.input for call in calls]
    given = inputs[0] if inputs and inputs.count(inputs[0]) == len(inputs) else None
    about = Subject(tool="other", folder=cwd)

    def permission(question: str, detail: str, form: DetailFormat = "text") -> Ask:
        ask = Ask(kind="permission", source=_SOURCE, questions=[Question(question)], subject=about)
        ask.detail, ask.detail_format = detail, form
        return ask

    shown = json.dumps(given, indent=2, ensure_ascii=False)
    match details.type:
        case "exec" if details.command:
            folders = {os.path.join(cwd, str(each.get("dir_path") or "")) for each in inputs}
            if len(folders) != 1:
                return None
            about.tool, about.command, about.sandbox = "command", details.command, sandbox
            about.folder = os.path.normpath(folders.pop())
            where = "" if about.folder == cwd else f" in {relative(about.folder, cwd)}"
            ask = permission(f"Run this command{where}?", details.command, "command")
            return _with_options(ask, f"any use of {details.root_command}")
        case "edit" if details.file_path and "\n@@" in details.file_diff:
            path = os.path.join(cwd, details.file_path)
            verb = "Edit" if os.path.lexists(path) else "Create"
            hunks = details.file_diff[details.file_diff.index("\n@@") + 1 :].rstrip("\n")
            ask = edits.permission(_SOURCE, verb, [path], cwd, hunks)
            return _with_options(ask, "all file edits")
        case "sandbox_expansion" if given and "additional_permissions" in given:
            return _with_options(permission("Run this command with more access?", shown))
        case "mcp" if given is not None:
            question = f"Use {details.tool_name} of {details.server_name}?"
            return _with_options(permission(question, shown))
        case "info" if details.prompt:
            detail = "\n".join([details.prompt, *(details.urls or ())])
            return _with_options(permission(f"{details.title or 'Go ahead'}?", detail))
        case "ask_user" if given and (questions := _questions(given.get("questions"))):
            return Ask(kind="question", source=_SOURCE, questions=questions)
    return None


def _with_options(ask: Ask, lasting: str = "") -> Ask:
    offered: dict[str, Effect] = {ALLOW_ONCE: "allow_once", DENY: "deny"}
    if lasting:
        offered = {ALLOW_ONCE: "allow_once", ALLOW_SESSION: "allow_lasting", DENY: "deny"}
    hints = ["", lasting, ""] if lasting else []
    ask.questions = [Question(ask.questions[0].question, list(offered), hints)]
    ask.effects = list(offered.values())
    return ask


def _questions(given: object) -> list[Question]:
    try:
        parts = msgspec.convert(given, list[_Question])
    except msgspec.ValidationError:
        return []
    return list(map(_question, parts))


def _question(part: _Question) -> Question:
    if part.type != "choice":
        return Question(part.question, ["Yes", "No"] if part.type == "yesno" else [])
    labels, hints = [it.label for it in part.options], [it.description for it in part.options]
    return Question(part.question, labels, hints, part.multi_select, part.multi_select)


def effect(ask: Ask, answer: Answer) -> Effect | None:
    return effect_of(ask, answer.picks[0][0]) if ask.kind == "permission" else None


def keys(ask: Ask, answer: Answer) -> list[Key]:
    if ask.kind == "question":
        pairs = zip(ask.questions, answer.picks, strict=True)
        found = [key for question, picks in pairs for key in _keys_for(question, picks)]
        review = Key(screens.in_dialog("Review your answers"), "\r")
        return [*found, review] if len(ask.questions) > 1 else found
    asked = (
        [screens.words(it)] if (it := _ASKS.get(ask.subject.tool if ask.subject else "")) else []
    )
    # Gemini leaves the second option out where it sees a risk, and another then has its number.
    option, key = {
        "allow_once": (r"1\. Allow once", "1"),
        "allow_lasting": (r"2\. Allow for this session", "2"),
    }.get(effect(ask, answer) or "", (r"\d\. No, suggest", screens.ESCAPE))
    return [Key(screens.in_dialog(*asked, option), key)]


def _keys_for(question: Question, picks: list[str]) -> list[Key]:
    asked, count = screens.words(question.question), len(question.options)
    screen = screens.in_dialog(asked, r"Enter to s(?:elect|ubmit)")
    digits = [str(question.options.index(it) + 1) for it in picks if it in question.options]
    if question.multiple:  # "Done" follows "All of the above" and the line for other words
        return [Key(screen, key) for key in (*digits, str(count + 2 + (count > 1)))]
    if digits:
        return [Key(screen, digits[0])]
    to_field = [Key(screen, str(count + 1))] if count else []
    return [*to_field, Key(screen, paste=picks[0]), Key(screen, "\r")]


def outcome(kind: str, result: str) -> str | None:
    """What the person answered at the terminal, given that the call then ran."""
    if kind != "question":
        return "Allow"
    try:
        return "; ".join(map(str, json.loads(result)["answers"].values()))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
