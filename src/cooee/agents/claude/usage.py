"""Claude's tokens, cost, context and plan.

The main conversation's tokens have two sources: the transcript, which tells of each response and
needs no mod, and the mod, which tells of a whole turn as soon as it ends. Each has a running count,
and the higher one is what has been used. All else comes from the mod alone.
"""

from datetime import datetime

import msgspec
from msgspec import Struct

from cooee.agents.claude.hooks import Hook
from cooee.agents.follower import Record
from cooee.core.session import usage
from cooee.core.session.ledger import Ledger

ROUTE = "/usage"
Count = tuple[int, int]  # input and output
_WINDOWS = {"five_hour": "5-hour", "seven_day": "weekly", "spend_limit": "spend"}


class Memory(Struct):
    by_transcript: Count = 0, 0
    by_mod: Count = 0, 0
    # The latest response in the transcript, which has a record for each of its blocks.
    message: str = ""
    of_message: Count = 0, 0
    written_at: float = 0
    window: int | None = None
    emptied_at: float = 0  # when the context was last cleared or compacted


class _Tokens(Struct):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def count(self) -> Count:
        given = self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens
        count = sum(filter(None, given)), self.output_tokens or 0
        return count if all(0 <= each < usage.MOST for each in count) else (0, 0)


class _Message(Struct):
    id: str
    usage: _Tokens
    model: str = ""


class _Response(Struct, rename="camel"):
    message: _Message
    is_sidechain: bool = False


class _Context(Struct):
    tokens: int | None = None
    window: int | None = None


class _Window(Struct, rename="camel"):
    kind: str
    percent_used: float
    resets_at: datetime | None = None


class _Measure(Struct):
    model: str | None = None
    context: _Context | None = None
    cost: float = 0  # since the last one
    limits: list[_Window] = []
    main: _Tokens | None = None  # a turn of the main conversation
    aside: _Tokens | None = None  # a subagent's run, or a compaction


class Meter:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory = ledger, memory

    def on_hook(self, hook: Hook) -> None:
        if hook.agent_id:
            return
        usage.report_model(self._ledger, hook.to_model or hook.model)
        match hook.context_window:
            case {"context_window_size": int(size)} if 0 < size < usage.MOST:
                self._memory.window = size
        if hook.hook_event_name == "PostCompact" or hook.source == "clear":
            self._memory.emptied_at = self._ledger.now
            usage.report_context(self._ledger, None, None)

    def on_record(self, record: Record) -> None:
        memory = self._memory
        if not (record.type == "assistant" and record.at and (it := record.read(_Response))):
            return
        key, count = it.message.id[:100], it.message.usage.count
        if it.is_sidechain or not any(count):  # Claude makes up a response for an error
            return
        if key != memory.message:
            if record.at <= memory.written_at:  # a compaction or a fork has written it again
                return
            memory.message, memory.of_message = key, (0, 0)
        memory.written_at = max(memory.written_at, record.at)
        before, count = self._counted, _higher(count, memory.of_message)
        memory.by_transcript = _sum(memory.by_transcript, _less(count, memory.of_message))
        memory.of_message = count
        usage.spend(self._ledger, *_less(self._counted, before))
        if memory.window and record.at > memory.emptied_at:
            usage.report_context(self._ledger, count[0], memory.window)

    def on_measure(self, body: str) -> None:
        ledger, memory = self._ledger, self._memory
        try:
            it = msgspec.json.decode(body, type=_Measure)
        except msgspec.DecodeError:
            return
        before = self._counted
        memory.by_mod = _sum(memory.by_mod, it.main.count if it.main else (0, 0))
        new = _sum(_less(self._counted, before), it.aside.count if it.aside else (0, 0))
        usage.spend(ledger, *new, it.cost)
        usage.report_model(ledger, it.model)
        if it.context:
            memory.window = it.context.window if 0 < (it.context.window or 0) < usage.MOST else None
            usage.report_context(ledger, it.context.tokens, memory.window)
        usage.report_limits(ledger, map(_limit, it.limits))

    @property
    def _counted(self) -> Count:
        return _higher(self._memory.by_transcript, self._memory.by_mod)


def _limit(it: _Window) -> tuple[str, float, float | None]:
    name = _WINDOWS.get(it.kind, it.kind.replace("_", " "))
    return name, it.percent_used, it.resets_at.timestamp() if it.resets_at else None


def _sum(one: Count, other: Count) -> Count:
    return one[0] + other[0], one[1] + other[1]


def _less(one: Count, other: Count) -> Count:
    return one[0] - other[0], one[1] - other[1]


def _higher(one: Count, other: Count) -> Count:
    return max(one[0], other[0]), max(one[1], other[1])
