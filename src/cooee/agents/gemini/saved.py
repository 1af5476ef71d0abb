"""The turns in one of Gemini's conversation files."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from cooee.agents import saved_turns
from cooee.agents.saved_turns import Prompted, Replied
from cooee.core.model import Turn

CANCELLED = "Request cancelled."
_ATTACHED = "\n--- Content from referenced files ---"
_NOT_TYPED = "<session_context>", "<hook_context>"


class Entry(Struct, rename="camel"):
    id: str = ""
    timestamp: str = ""
    type: str = ""
    content: Any = ""
    tool_calls: list[Any] = []
    rewind_to: str = field(default="", name="$rewindTo")


def without_files(prompt: str) -> str:
    """Gemini adds each file that a prompt mentions."""
    return prompt.partition(_ATTACHED)[0]


def prompt_in(content: object) -> str:
    """Empty for a tool's result, and for what Gemini says in the user's name."""
    match content:
        case str(text) | [{"text": str(text)}, *_] if not text.startswith(_NOT_TYPED):
            return without_files(text)
    return ""


def first_prompt(entries: Iterable[dict[str, Any]]) -> str:
    """Empty if rewinds have left no prompt at all."""
    first, standing, before = "", "", set[str]()  # the messages up to the first that stands
    for entry in entries:
        if str(entry.get("$rewindTo")) in before:
            standing = ""
        elif not standing and "id" in entry:
            before.add(str(entry["id"]))
            standing = prompt_in(entry.get("content")) if entry.get("type") == "user" else ""
            first = first or standing
    return standing and first


def turns(path: str, since: float) -> list[Turn]:
    entries = _standing(filter(None, saved_turns.entries_from_end(path, Entry)))
    return saved_turns.turns(map(_said, entries), since)


def _standing(newest_first: Iterable[Entry]) -> Iterator[Entry]:
    """A message is written again at each change, and a rewind drops it with all that follow."""
    known, rewound_to = set(), ""
    for entry in newest_first:
        if rewound_to:
            rewound_to = "" if entry.id == rewound_to else rewound_to
        elif entry.rewind_to:
            rewound_to = entry.rewind_to
        elif entry.id not in known:
            yield entry
        known.add(entry.id)


def _said(entry: Entry) -> Prompted | Replied | None:
    at = entry.timestamp
    if entry.type == "user" and (text := prompt_in(entry.content)):
        return Prompted(at, text)
    if entry.type == "gemini":
        text = prompt_in(entry.content)
        return Replied(at, "completed", text) if text and not entry.tool_calls else Replied(at)
    if entry.type == "info" and entry.content == CANCELLED:
        return Replied(at, "interrupted")
    return None
