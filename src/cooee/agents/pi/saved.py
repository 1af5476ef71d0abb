"""The turns in one of pi's session files."""

from msgspec import Struct, field

from cooee.agents import saved_turns
from cooee.agents.saved_turns import Part, Prompted, Replied, text_of
from cooee.core.model import Turn


class Message(Struct, rename="camel"):
    role: str = ""
    content: str | list[Part] = ""
    stop_reason: str = ""
    error_message: str | None = None


class Entry(Struct, rename="camel"):
    own_id: str | None = field(default=None, name="id")
    parent_id: str | None = None
    timestamp: str = ""
    message: Message = field(default_factory=Message)
    custom_type: str = ""
    content: str | list[Part] = ""  # of an extension's message


def turns(path: str, since: float) -> list[Turn]:
    entries = saved_turns.last_branch(saved_turns.entries_from_end(path, Entry))
    return saved_turns.turns(map(_said, entries), since)


def _said(entry: Entry) -> Prompted | Replied | None:
    at, message = entry.timestamp, entry.message
    if entry.custom_type == "cooee":
        return Prompted(at, text_of(entry.content), "job")
    if message.role == "user":
        return Prompted(at, text_of(message.content))
    if message.role != "assistant":
        return None
    match message.stop_reason:
        case "toolUse":
            return Replied(at)
        case "aborted":
            return Replied(at, "interrupted")
        case "error":
            return Replied(at, "failed", message.error_message)
    return Replied(at, "completed", text_of(message.content))
