"""The turns in a conversation's events.jsonl."""

from msgspec import Raw, Struct, field

from cooee.agents import saved_turns
from cooee.agents.saved_turns import Prompted, Replied
from cooee.core.model import Turn


class _Data(Struct, rename="camel"):
    content: object = ""
    message: object = ""
    source: object = None
    is_autopilot_continuation: bool = False
    tool_requests: list[Raw] = []


class _Entry(Struct, rename="camel"):
    type: str
    timestamp: str = ""
    agent_id: str | None = None  # of a subagent
    data: _Data = field(default_factory=_Data)


def turns(path: str, since: float) -> list[Turn]:
    entries = filter(None, saved_turns.entries_from_end(path, _Entry))
    return saved_turns.turns((_said(each) for each in entries if not each.agent_id), since)


def is_persons(source: str) -> bool:
    """The other prompts are Copilot's own: a skill's text, a schedule, or autopilot going on."""
    return source in ("", "user") or source.startswith("command-")


def _said(entry: _Entry) -> Prompted | Replied | None:
    at, data = entry.timestamp, entry.data
    match entry.type:
        case "user.message" if not data.is_autopilot_continuation:
            return Prompted(at, str(data.content)) if is_persons(str(data.source or "")) else None
        case "assistant.message":
            return (
                Replied(at) if data.tool_requests else Replied(at, "completed", str(data.content))
            )
        case "abort":
            return Replied(at, "interrupted")
        case "session.error":
            return Replied(at, "failed", str(data.message))
    return None
