"""Another extension's dialog as an ask.

pi itself asks before nothing, so a permission is some extension's gate. Only its words tell that it
is about the tool call that waits, and not about something else that came up meanwhile.
"""

import os

from cooee.agents import edits
from cooee.agents.pi.messages import Message
from cooee.core.model import Ask, Question, Subject

YES_NO = ["Yes", "No"]
_SOURCE = "extension"


def to_ask(message: Message, folder: str) -> Ask:
    options = list(YES_NO if message.kind == "confirm" else message.options)
    ask = Ask(
        kind="question",
        source=_SOURCE,
        questions=[Question(message.text, options, only_options=message.kind == "select")],
        detail=message.detail,
    )
    if options == YES_NO:
        ask = _about_call(ask, message, folder)
    if message.kind == "confirm" or ask.subject:
        ask.kind, ask.effects = "permission", ["allow_once", "deny"]
        ask.questions[0].only_options = False  # a reason to deny follows as a prompt
    return ask


def _about_call(ask: Ask, message: Message, folder: str) -> Ask:
    words = f"{message.text}\n{message.detail}"
    match message.tool, message.arguments:
        case "bash", {"command": str(command)} if command.strip() and _names(words, command):
            ask.subject = Subject(tool="command", command=command, folder=folder)
            ask.questions[0].question = (
                " ".join(" ".join(_around(words, command)).split()) or "Run this?"
            )
            ask.detail, ask.detail_format = command, "command"
            return ask
        case "write", {"path": str(path), "content": str(content)}:
            verb, diff = edits.of_write(_absolute(path, folder), content)
        case "edit", {"path": str(path), "edits": list(parts)} if pairs := _pairs(parts):
            verb, diff = "Edit", edits.of_replacements(_absolute(path, folder), pairs)
        case _:
            return ask
    edit = edits.permission(_SOURCE, verb, [_absolute(path, folder)], folder, diff)
    edit.questions = [Question(f"{edit.questions[0].question} {words.strip()}", YES_NO)]
    if not _names(words, path):
        edit.kind, edit.subject = "question", None
    return edit


def _names(words: str, what: str) -> bool:
    return bool(_around(words, what))


def _around(words: str, what: str) -> list[str]:
    """What comes before and after it. As a whole, so that `ls` is not found in "false"."""
    before, found, after = words.partition(what)
    return [before, after] if found and not (before[-1:].isalnum() or after[:1].isalnum()) else []


def _pairs(parts: list[object]) -> list[tuple[str, str]]:
    """None at all, unless each can be shown."""
    pairs = []
    for part in parts:
        match part:
            case {"oldText": str(old), "newText": str(new)}:
                pairs.append((old, new))
            case _:
                return []
    return pairs


def _absolute(path: str, folder: str) -> str:
    """As pi reads it."""
    return os.path.join(folder, os.path.expanduser(path.removeprefix("@")))
