"""The turns of the thread on the screen, from its notifications or from its history."""

import contextlib
import json

from msgspec import Struct

from cooee.agents.codex import protocol
from cooee.agents.codex.protocol import Item, Turn
from cooee.core.records import Outcome, State
from cooee.core.session.ledger import Ledger

_UNPROMPTED = "(Codex went on by itself)"
_REMEMBERED = 20
_ENDS: dict[str, tuple[Outcome, State]] = {
    "completed": ("completed", "done"),
    "interrupted": ("interrupted", "idle"),
    "failed": ("failed", "failed"),
}


class Memory(Struct):
    running: str | None = None
    answer: str | None = None
    rest: State = "unknown"  # the state to show once nothing is running
    seen: list[str] = []  # the latest turns and prompts: history overlaps with notifications


class Turns:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory = ledger, memory

    def _is_new(self, key: str) -> bool:
        if key in self._memory.seen:
            return False
        self._memory.seen = [*self._memory.seen[-_REMEMBERED:], key]
        return True

    def is_over(self, turn: str) -> bool:
        return turn in self._memory.seen

    def on_other_thread(self) -> None:
        if self._ledger.in_turn:
            self._ledger.end_turn("unknown")
        self._memory.running, self._memory.rest = None, "idle"

    def on_started(self, turn: str) -> None:
        if not self.is_over(turn):
            self._memory.running, self._memory.answer = turn, None

    def on_item_started(self, item: Item) -> None:
        paths = " ".join(change.path for change in item.changes)
        if doing := protocol.script(item.command) or item.tool or (paths and f"Edit {paths}"):
            self._ledger.report_doing(doing[:200])

    def on_item(self, item: Item) -> None:
        ledger = self._ledger
        if item.type == "userMessage" and self._is_new(item.id):
            sent = ledger.prompt(item.client_id)
            ledger.start_turn(item.prompt(), sent=sent)
            self._memory.answer = None
        elif item.type in ("agentMessage", "plan") and item.text and self._memory.running:
            if not ledger.in_turn:
                ledger.start_turn(_UNPROMPTED, "job")
            self._memory.answer = item.text

    def on_completed(self, turn: Turn) -> None:
        if not self._is_new(turn.id):
            return
        memory = self._memory
        outcome, memory.rest = _ENDS.get(turn.status, ("unknown", "unknown"))
        if self._ledger.in_turn:  # a `!` command or a compaction is a turn to Codex alone
            answer = memory.answer if outcome == "completed" else None
            self._ledger.end_turn(outcome, explain(turn.error.message) if turn.error else answer)
        memory.running = memory.answer = None


def explain(error: str) -> str:
    """A provider's refusal comes as the whole body of its reply."""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return str(json.loads(error)["error"]["message"])
    return error
