"""The turns in one of Codex's rollouts."""

from collections.abc import Iterator

from msgspec import Struct, field

from cooee.agents import saved_turns
from cooee.agents.codex.protocol import Failure
from cooee.agents.codex.turns import explain
from cooee.agents.saved_turns import Part, Prompted, Replied, text_of
from cooee.core.model import Turn


class Item(Struct):
    type: str = ""
    content: str | list[Part] = ""


class Payload(Struct):
    type: str = ""
    item: Item = field(default_factory=Item)
    message: str = ""
    last_agent_message: str | None = None
    error: Failure | None = None
    num_turns: int = 0


class Entry(Struct):
    type: str = ""
    timestamp: str = ""
    payload: Payload = field(default_factory=Payload)


def turns(path: str, since: float) -> list[Turn]:
    return saved_turns.turns(_all_said(path), since)


def _all_said(path: str) -> Iterator[Prompted | Replied]:
    undone, end = 0, None
    for entry in saved_turns.entries_from_end(path, Entry):
        if not entry or entry.type != "event_msg":
            continue
        at, event = entry.timestamp, entry.payload
        if event.type == "thread_rolled_back":
            undone += event.num_turns
        elif event.type == "task_started":  # with no prompt, as for a compaction, it was no turn
            end = None
        elif event.type == "user_message" or event.item.type == "UserMessage":
            if not undone:
                yield from filter(None, [end])
                yield Prompted(at, event.message or text_of(event.item.content))
            undone, end = max(0, undone - 1), None
        else:
            end = end or _end(at, event)


def _end(at: str, event: Payload) -> Replied | None:
    if event.type == "turn_aborted":
        return Replied(at, "interrupted")
    if event.type != "task_complete":
        return None
    if event.error:
        return Replied(at, "failed", explain(event.error.message))
    return Replied(at, "completed", event.last_agent_message)
