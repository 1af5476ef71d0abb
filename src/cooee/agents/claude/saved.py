"""The turns in one of Claude's transcripts."""

import re

from msgspec import Struct, field

from cooee.agents import saved_turns
from cooee.agents.saved_turns import Part, Prompted, Replied, text_of
from cooee.core.model import Turn

_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")
_NOT_PROMPTS = ("<local-command-", "<bash-", "<system-reminder>")


class Message(Struct):
    content: str | list[Part] = ""
    stop_reason: str | None = None


class Attachment(Struct):
    type: str = ""
    prompt: str | list[Part] = ""


class Entry(Struct, rename="camel"):
    type: str = ""
    own_id: str | None = field(default=None, name="uuid")
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None  # across a compaction
    timestamp: str = ""
    message: Message = field(default_factory=Message)
    attachment: Attachment = field(default_factory=Attachment)
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False

    @property
    def parent_id(self) -> str | None:
        return self.parent_uuid or self.logical_parent_uuid


def turns(path: str, since: float) -> list[Turn]:
    entries = saved_turns.entries_from_end(path, Entry)
    own = (entry for entry in entries if not (entry and entry.is_sidechain))
    return saved_turns.turns(map(_said, saved_turns.last_branch(own)), since)


def _said(entry: Entry) -> Prompted | Replied | None:
    at, text = entry.timestamp, text_of(entry.message.content)
    if entry.attachment.type == "queued_command":  # a prompt that joined a running turn
        return _prompted(at, text_of(entry.attachment.prompt))
    if entry.type == "user" and not (entry.is_meta or entry.is_compact_summary):
        return _prompted(at, text)
    if entry.type != "assistant" or text == "No response requested.":  # which a resume adds
        return None
    if entry.is_api_error_message:
        return Replied(at, "failed", text)
    is_answer = text and entry.message.stop_reason != "tool_use"
    return Replied(at, "completed", text) if is_answer else Replied(at)


def _prompted(at: str, text: str) -> Prompted | Replied | None:
    if not text or text.startswith(_NOT_PROMPTS):
        return None
    if text.startswith("[Request interrupted by user"):
        return Replied(at, "interrupted")
    if text.startswith("<command-"):
        return Prompted(at, " ".join(_COMMAND.findall(text)).strip(), is_command=True)
    return Prompted(at, text, "job" if text.startswith("<task-notification>") else "person")
