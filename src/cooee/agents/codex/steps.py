"""Codex's steps, from the items of the thread on the screen and of its subagents' threads."""

from msgspec import Struct

from cooee.agents.codex import protocol
from cooee.agents.codex.protocol import Item, Turn
from cooee.core import limits
from cooee.core.records import StepKind, StepState
from cooee.core.session.ledger import Ledger

_STATES: dict[str, StepState] = {"failed": "failed", "declined": "failed", "interrupted": "stopped"}
_REMEMBERED = 100


class Memory(Struct):
    subagents: dict[str, str] = {}  # their threads, each with its step
    # A message of a model that gives no phase: its id, text and time. It may be the answer.
    held: tuple[str, str, float] | None = None


class Steps:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._steps, self._memory = ledger, ledger.steps, memory

    def is_subagent(self, thread: str) -> bool:
        return thread in self._memory.subagents

    def on_started(self, item: Item, nested: bool) -> None:
        if not (described := _describe(item)):
            return
        if described[0] == "tool" and not (nested or self._ledger.in_turn):  # the person's own `!`
            return
        if (held := self._memory.held) and not nested:
            self._steps.say(held[0], held[1], at=held[2])
            self._memory.held = None
        self._steps.begin(item.id, described[1], described[0], nested=nested)

    def on_completed(self, item: Item, nested: bool) -> None:
        if item.type == "agentMessage":
            if not nested and self._ledger.in_turn:
                self._on_message(item)
            return
        self.on_started(item, nested)  # history has only its end
        if item.tool == "spawnAgent" and item.receiver_thread_ids and item.status == "completed":
            known = [*self._memory.subagents.items(), (item.receiver_thread_ids[0], item.id)]
            self._memory.subagents = dict(known[-_REMEMBERED:])
            self._steps.detach(item.id)
        elif _describe(item):
            state = "failed" if item.exit_code else _STATES.get(str(item.status), "done")
            self._steps.end(item.id, state, _result(item))

    def _on_message(self, item: Item) -> None:
        if item.phase == "commentary":
            self._steps.say(item.id, item.text)
        elif item.phase is None:
            self._memory.held = item.id, item.text[: 2 * limits.STEP_TEXT], self._ledger.now

    def on_turn_completed(self, thread: str, turn: Turn, is_current: bool) -> None:
        if is_current:
            self._memory.held = None
        elif key := self._memory.subagents.get(thread):
            said = [each.text for each in turn.items if each.type == "agentMessage"]
            self._steps.end(key, _STATES.get(turn.status, "done"), said[-1] if said else None)


def _describe(item: Item) -> tuple[StepKind, str] | None:
    match item.type:
        case "commandExecution":
            return "tool", protocol.script(item.command)
        case "fileChange":
            return "tool", f"Edit {' '.join(change.path for change in item.changes)}"
        case "webSearch":
            return "tool", f"Search {item.query or ''}"
        case "imageView":
            return "tool", f"View {item.path or ''}"
        case "contextCompaction":
            return "notice", "Compacting the conversation"
        case "collabAgentToolCall" if item.tool == "spawnAgent":
            return "subagent", str(item.task or "A subagent")
    return ("tool", item.tool) if item.tool else None


def _result(item: Item) -> str:
    match item.error, item.result:
        case {"message": str(message)}, _:
            return message
        case _, {"content": [{"text": str(text)}, *_]}:
            return text
    ending = f"exit code {item.exit_code}" if item.exit_code else ""
    ending = "declined" if item.status == "declined" else ending
    return (item.aggregated_output or "").strip() or ending
