"""Codex's tokens and plan. It reports no cost.

It tells each thread's running total, which a resume and a fork carry on, and which it repeats after
a request that had no response. A subagent's thread has a total of its own.
"""

from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents.codex.failures import Limits
from cooee.agents.codex.protocol import Item, Record, Thread
from cooee.core.session import usage
from cooee.core.session.ledger import Ledger

TOKENS = "thread/tokenUsage/updated"
_NOT_THE_MODELS = "userMessage", "contextCompaction", "hookPrompt"
_KEPT = 200  # threads


class _Count(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


class _Tokens(Record):
    total: _Count
    last: _Count
    model_context_window: int | None = None


class _Update(Record):
    thread_id: str
    token_usage: _Tokens


class Tally(Struct, omit_defaults=True):
    total: tuple[int, int] | None = None  # input and output, as last told
    followed: bool = False  # all that is added to it has been used in this session
    answered: bool = False  # the model has said or done something there


class Memory(Struct):
    threads: dict[str, Tally] = {}

    def for_next_process(self) -> "Memory":
        """Meanwhile a thread may go on elsewhere."""
        return Memory({thread: Tally(it.total) for thread, it in self.threads.items()})


class Meter:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._threads = ledger, memory.threads

    def _tally(self, thread: str) -> Tally:
        self._threads[thread] = tally = self._threads.pop(thread, Tally())
        if len(self._threads) > _KEPT:
            del self._threads[next(iter(self._threads))]
        return tally

    def on_started(self, thread: Thread) -> None:
        if thread.is_conversation and thread.id not in self._threads:
            tally = self._tally(thread.id)
            if thread.forked_from_id:
                tally.total = self._threads.get(thread.forked_from_id, tally).total
            else:
                tally.total, tally.followed = (0, 0), True
                usage.report_context(self._ledger, None, None)
            usage.report_model(self._ledger, thread.model)

    def on_left(self, thread: str) -> None:
        if tally := self._threads.get(thread):
            tally.followed = tally.answered = False

    def on_item(self, thread: str, item: Item) -> None:
        if item.type not in _NOT_THE_MODELS and item.source != "userShell":
            self._tally(thread).answered = True

    def on_tokens(self, params: Any, shown: str) -> None:
        update = msgspec.convert(params, _Update)
        told, tally = update.token_usage, self._tally(update.thread_id)
        total = told.total.input_tokens, told.total.output_tokens
        if tally.followed and tally.total:
            usage.spend(self._ledger, total[0] - tally.total[0], total[1] - tally.total[1])
        elif tally.answered and total != tally.total:
            usage.spend(self._ledger, told.last.input_tokens, told.last.output_tokens)
        tally.total, tally.followed = total, True
        if update.thread_id == shown:
            usage.report_context(self._ledger, told.last.total_tokens, told.model_context_window)

    def on_limits(self, limits: Limits) -> None:
        """A model may have a limit of its own, beside the plan's."""
        own = "" if limits.limit_id in (None, "codex") else limits.limit_name or limits.limit_id
        told = []
        for place, it in (("primary", limits.primary), ("secondary", limits.secondary)):
            if it:
                name = f"{own} {usage.window_name(it.window_duration_mins, place)}"
                told.append((name.strip(), it.used_percent, it.resets_at))
        usage.report_limits(self._ledger, told)
