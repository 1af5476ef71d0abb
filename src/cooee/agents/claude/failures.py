"""Why a turn of Claude's failed, and what Claude itself does about a usage limit.

It either waits and continues by itself, a minute or two after the reset, or opens a menu. Any
prompt ends its own wait, so ours, which comes at the reset, is the only continuation.
"""

import msgspec
from msgspec import Struct

from cooee.agents.claude import transcript
from cooee.agents.claude.hooks import Hook
from cooee.agents.claude.process_state import ProcessState
from cooee.agents.provider_errors import as_time
from cooee.core.records import FailureKind
from cooee.core.session import failures
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Result
from cooee.core.terminal.osc7501 import Report

CLOSE_MENU, END_WAIT = "close_menu", "end_wait"  # orders
_KINDS: dict[object, FailureKind] = {
    "rate_limit": "rate_limit",
    "server_error": "outage",
    "overloaded": "outage",
    "authentication_failed": "login",
}
# Its record is written up to 0.2 s after the hook.
_RECORD_WAIT, _LOOKS = 0.25, 12
_AFTER_KEY = "wait_ended"  # a timer
# Timers. The menu opens a moment after the hook, and is reported before it is drawn or takes keys.
_MENU_DUE, _ESCAPE_AGAIN = "menu_due", "menu_escape"
_MENU_WITHIN, _BETWEEN_ESCAPES, _ESCAPES = 3.0, 1.5, 10
_ENDED_WAIT = b'"subtype":"informational","content":"Automatic continue cancelled'
_OWN_WORDS = "Your claude.ai usage limit has reset."
# Esc is the only key that is ever pressed there, since another option costs money.
_MENU = r"(?m)^\W*\d\. Stop and wait for limit to reset"
_WAITING = r"Continuing automatically at"


class _Quota(Struct, rename="camel"):
    resets_at: float | None = None


class _Record(Struct, rename="camel"):
    prompt_id: str | None = None
    is_api_error_message: bool = False
    api_error: str | None = None
    quota_limits: _Quota | None = None


class Memory(Struct):
    looks: int = 0  # for the record, that are left
    prompt_id: str | None = None  # of the turn that failed
    waits: bool = False  # Claude may be waiting for the reset
    menu: bool = False  # or have its menu open
    escapes: int = 0  # that were meant for it
    typed: bool = False  # since the last look at whether the person has ended that wait


class Failures:
    def __init__(self, ledger: Ledger, memory: Memory, process: ProcessState) -> None:
        self._ledger, self._memory, self._process = ledger, memory, process

    @property
    def menu_may_open(self) -> bool:
        """It would swallow a prompt, and take the Enter as a choice."""
        return self._memory.menu and self._ledger.has_timer(_MENU_DUE)

    def is_own_continuation(self, prompt: str) -> bool:
        return self._memory.waits and prompt.startswith(_OWN_WORDS)

    def read(self, report: Report) -> Report:
        """After a refused login Claude says that it is blocked, though its prompt box is there."""
        turn = self._ledger.turn
        is_refusal = report.kind == "auth" and turn and turn.outcome in ("running", "failed")
        return msgspec.structs.replace(report, state="failed") if is_refusal else report

    def on_turn_start(self) -> None:
        self._memory.waits = self._memory.menu = False
        for name in (failures.EXPLAINING, _MENU_DUE, _ESCAPE_AGAIN):
            self._ledger.cancel_timer(name)

    def on_stop_failure(self, hook: Hook) -> None:
        error = hook.error if isinstance(hook.error, str) else None
        failures.explain(self._ledger, _KINDS.get(error, "other"))
        if error in ("rate_limit", "invalid_request"):  # each of which has two meanings
            self._memory.looks, self._memory.prompt_id = _LOOKS, hook.prompt_id
            self._memory.menu, self._memory.escapes = error == "rate_limit", 0
            self._ledger.set_timer(_MENU_DUE, _MENU_WITHIN)
            self._look()

    def _look(self) -> None:
        ledger, memory = self._ledger, self._memory
        memory.looks -= 1
        if not (record := self._last_error()):
            if memory.looks > 0:
                ledger.set_timer(failures.EXPLAINING, ledger.delay + _RECORD_WAIT)
            return
        memory.waits = record.api_error == "usage_limit_reached"
        memory.menu = self._process.limited = memory.waits
        if memory.waits:
            resets_at = as_time(record.quota_limits and record.quota_limits.resets_at)
            failures.explain(ledger, "usage_limit", resets_at)
        elif record.api_error == "prompt_too_long":
            failures.explain(ledger, "context")

    def _last_error(self) -> _Record | None:
        """Only one that follows a record of this turn, since the last turn may have failed too."""
        found = None
        for line in reversed(transcript.tail(self._process.transcript).split(b"\n")):
            if b'"isApiErrorMessage":true' not in line and b'"promptId":' not in line:
                continue
            try:
                record = msgspec.json.decode(line, type=_Record)
            except msgspec.DecodeError:  # the first and the last line may be cut
                continue
            if record.is_api_error_message:
                found = found or record
            elif record.prompt_id:
                return found if self._memory.prompt_id in (None, record.prompt_id) else None
        return found

    def on_typed(self) -> None:
        """No hook tells of the Esc that ends Claude's wait, and nor does the holder of each key."""
        self._memory.typed = self._memory.waits

    def on_quiet(self) -> None:
        if self._memory.typed and self._memory.waits:
            self._ledger.set_timer(_AFTER_KEY, 2 * _RECORD_WAIT)

    def on_timer(self, name: str) -> None:
        if name == failures.EXPLAINING:
            self._look()
        elif name == _AFTER_KEY and self._memory.waits:
            since = transcript.tail(self._process.transcript).rpartition(b'"isApiErrorMessage"')[2]
            if _ENDED_WAIT in since:
                self._memory.waits = self._process.limited = False
                failures.give_up(self._ledger)

    def on_result(self, kind: str, result: Result) -> None:
        if result.refused not in ("stale", "typing"):
            if kind == CLOSE_MENU:
                self._memory.escapes += 1
                self._memory.menu &= self._memory.escapes < _ESCAPES
                self._ledger.set_timer(_ESCAPE_AGAIN, _BETWEEN_ESCAPES)
            else:
                self._memory.waits = self._process.limited = False

    def advance(self, in_dialog: bool) -> None:
        ledger, memory, facts = self._ledger, self._memory, self._ledger.facts
        if in_dialog:
            ledger.cancel_timer(_MENU_DUE)
        elif memory.escapes:
            memory.menu = False
        if ledger.ordered(CLOSE_MENU) or ledger.ordered(END_WAIT) or facts.obstacle == "typing":
            return
        if memory.menu and in_dialog:
            is_left_to_person = facts.attached and not ledger.due_prompts
            if not (is_left_to_person or ledger.has_timer(_ESCAPE_AGAIN)):
                self._escape(CLOSE_MENU, _MENU)
        elif memory.waits and not (facts.failure or ledger.due_prompts or ledger.in_turn):
            self._escape(END_WAIT, _WAITING)  # the person has called ours off

    def _escape(self, purpose: str, screen: str) -> None:
        """One that the menu has not read is taken back, or it would act together with the next."""
        guard = self._ledger.guard(still=True, screen=screen)
        self._ledger.order(
            purpose, Order(guard=guard, keys="\x1b", must_read=purpose == CLOSE_MENU)
        )
