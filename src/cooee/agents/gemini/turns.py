"""Turns, from the hooks and the transcript. Only the transcript tells of tokens, interim text, an
error or an interrupt."""

import json
import re
from typing import Any

from msgspec import Struct, field

from cooee.agents import provider_errors
from cooee.agents.follower import Follower, Position
from cooee.agents.gemini import screens
from cooee.agents.gemini.calls import Calls
from cooee.agents.gemini.dialogs import Dialogs
from cooee.agents.gemini.hooks import Hook
from cooee.agents.gemini.keyboard import Keyboard
from cooee.agents.gemini.saved import CANCELLED
from cooee.core.model import Prompt
from cooee.core.records import FailureKind, Outcome, State
from cooee.core.session import failures, usage
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Result

AT_REST = "at_rest"  # a timer, and the purpose of its look
_AT_REST_WAIT = 3.0
_ERROR = "error"  # a timer: an error is written after the hook at the turn's end
_ERROR_WAIT, _ERROR_LOOK = 2.0, 0.1
_NO_TEXT = "[no response text]"
_WINDOW = 1 << 20  # tokens, for every Gemini model
_REMEMBERED = 64
_RESET = re.compile(r"(?i)(?:reset after|retry (?:after|in)) (?=\d)(\d+h)?(\d+m)?([\d.]+s)?")
_SHORT_WAIT = 300  # a longer one is a usage limit, to Gemini too


class _Tokens(Struct):
    input: int = 0
    output: int = 0
    thoughts: int = 0


class _RecordedCall(Struct):
    id: str
    name: str
    args: dict[str, Any] = {}
    status: str = ""


class _Message(Struct, rename="camel"):
    id: str
    content: Any = ""
    tokens: _Tokens | None = None
    model: str | None = None
    tool_calls: list[_RecordedCall] = []


class Memory(Struct):
    position: Position = field(default_factory=Position)
    known: list[str] = []  # a message is written again at each change
    text: str = ""  # the model's latest, until a call shows that it is not the answer
    text_id: str = ""
    text_at: float = 0
    has_reply: bool = False  # in this turn
    response: str | None = None  # the hook's, while an error may yet follow


class Turns:
    def __init__(
        self, ledger: Ledger, memory: Memory, calls: Calls, dialogs: Dialogs, keyboard: Keyboard
    ) -> None:
        self._ledger, self._memory = ledger, memory
        self._calls, self._dialogs, self._keyboard = calls, dialogs, keyboard
        self._follower = Follower(memory.position)

    def start(self, hook: Hook, text: str, sent: Prompt | None) -> None:
        if self._ledger.in_turn:
            self._end_without_error()
        self._follower.follow(hook.transcript_path, self._ledger.now)
        self._ledger.start_turn(text, sent=sent)
        self._memory.has_reply = False
        self._ledger.report("working")

    def on_call(self) -> None:
        ledger, memory = self._ledger, self._memory
        if ledger.turn and ledger.turn.outcome == "unknown":  # it only seemed to be at rest
            ledger.end_turn("running")
            ledger.turn.ended_at = None
            ledger.report("working")
        ledger.steps.say(memory.text_id, memory.text, at=memory.text_at)
        memory.text = ""

    def on_answer(self, hook: Hook) -> None:
        """The hook's own text has all that the model said in the turn, so it comes second."""
        ledger, memory = self._ledger, self._memory
        if memory.text and ledger.turn:
            self._end("completed", memory.text)
        elif ledger.in_turn:
            memory.response = hook.prompt_response.replace(_NO_TEXT, "").strip()
            ledger.set_timer(_ERROR, _ERROR_WAIT)
            ledger.set_timer("read", _ERROR_LOOK)

    def _end_without_error(self) -> None:
        response = self._memory.response
        self._end("unknown" if response is None else "completed", response or None)

    def _end(self, outcome: Outcome, answer: str | None = None) -> None:
        ledger, memory = self._ledger, self._memory
        if outcome == "completed" and self._dialogs.is_open:  # it cannot be this turn's own
            self._dialogs.look_soon()
        else:
            self._dialogs.on_turn_end(self._keyboard.has_interrupted)
        # After a denial it waits to be told what to do instead, which the person should hear of.
        waits = self._dialogs.take_denial() or outcome == "completed"
        rest: State = "failed" if outcome == "failed" else "done" if waits else "idle"
        ledger.end_turn(outcome, answer)
        ledger.report(rest)
        self._calls.on_turn_end()
        self._keyboard.on_turn_end()
        memory.text, memory.response = "", None
        for name in (_ERROR, AT_REST):
            ledger.cancel_timer(name)

    def on_quiet(self) -> None:
        """A turn can end with no word at all, as when a hook of the user's blocks its prompt."""
        self._ledger.cancel_timer(AT_REST)
        if self._ledger.in_turn and not (self._calls.running or self._dialogs.is_open):
            self._ledger.set_timer(AT_REST, _AT_REST_WAIT)

    def on_timer(self, name: str) -> None:
        ledger = self._ledger
        if name == _ERROR and ledger.in_turn:
            self._end_without_error()
        elif name == "read" and ledger.has_timer(_ERROR):
            ledger.set_timer("read", _ERROR_LOOK)
        elif name == AT_REST and ledger.in_turn:
            screens.look(ledger, AT_REST, screens.AT_REST)

    def on_look(self, result: Result) -> None:
        is_busy = self._calls.running or self._dialogs.is_open
        if not (result.refused or is_busy) and self._ledger.in_turn:
            self._end_without_error()

    def read(self) -> None:
        """Call before anything else is made of a signal or a timer."""
        ledger = self._ledger
        for record in self._follower.read(until=ledger.now):
            if record.type == "user" or not (message := record.read(_Message)):
                continue
            if record.type == "gemini":
                self._on_reply(message, record.at or ledger.now)
            elif not ledger.in_turn:
                continue
            elif record.type == "info" and message.content == CANCELLED:
                self._end("interrupted")
            elif record.type == "error" and _is_about_turn(
                text := str(message.content), self._memory
            ):
                kind, resets_at, words = read_error(text, ledger.now)
                self._end("failed", words)
                if not self._memory.has_reply:
                    self._keyboard.on_failed_at_once()
                failures.explain(ledger, kind, resets_at)
        if self._follower.has_more:
            ledger.set_timer("read", 0)

    def _on_reply(self, message: _Message, at: float) -> None:
        ledger, memory = self._ledger, self._memory
        if self._is_new(message.id) and isinstance(message.content, str):
            memory.has_reply = True
            self._keyboard.on_reply()
            memory.text, memory.text_id, memory.text_at = message.content.strip(), message.id, at
        if (tokens := message.tokens) and self._is_new(f"tokens:{message.id}"):
            usage.spend(ledger, tokens.input, tokens.output + tokens.thoughts)
            usage.report_model(ledger, message.model)
            is_known = (message.model or "").startswith("gemini")
            usage.report_context(ledger, tokens.input, _WINDOW if is_known else None)
        for call in message.tool_calls[-_REMEMBERED // 2 :]:
            if call.status in ("cancelled", "error") and self._is_new(call.id):
                self._calls.on_recorded(call.name, call.args, call.status)

    def _is_new(self, key: str) -> bool:
        if is_new := key not in self._memory.known:
            self._memory.known = [*self._memory.known[1 - _REMEMBERED :], key]
        return is_new


def _is_about_turn(error: str, memory: Memory) -> bool:
    """A slash command or an MCP server can have an error shown while the turn goes on."""
    return memory.response is not None or error.startswith("[API Error")


def read_error(text: str, now: float) -> tuple[FailureKind, float | None, str]:
    """Its kind, when a limit resets, and its words without the provider's JSON."""
    text = text[:4000]
    words = text.removeprefix("[API Error: ").removesuffix("]")
    if found := re.search(r'"message":\s*("(?:[^"\\]|\\["\\/nt])*")', text):
        words = json.loads(found[1], strict=False)
    if reset := _RESET.search(text):
        parts = zip(reset.groups(), (3600, 60, 1), strict=True)
        wait = sum((provider_errors.as_time(it[:-1]) or 0) * size for it, size in parts if it)
        if wait > _SHORT_WAIT:
            return "usage_limit", provider_errors.as_time(now + wait + 1), words
    if re.search(r"(?i)daily quota", text):
        return "usage_limit", None, words
    told = re.search(r'(?:"code":\s*|[Ss]tatus:? )([45]\d\d)\b', text)
    status = int(told[1]) if told else None
    if re.search(r"(?i)api.key|UNAUTHENTICATED", text) and status in (None, 400, 401):
        status = 401  # Google answers a bad key with 400
    elif re.search(r"RESOURCE_EXHAUSTED|rate.limit", text):
        return "rate_limit", None, words
    elif re.search(r"(?i)internal|unavailable|server.error|high demand|capacity", text):
        status = status or 500
    elif "exceeds the maximum number of tokens" in text:
        return "context", None, words
    return *provider_errors.read(text, status, {}, now), words
