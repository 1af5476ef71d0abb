"""Gemini's dialogs, one at a time, and the keys that answer them.

No hook can answer a dialog, and a key goes to whatever has the keyboard. These keep it to the
dialog that it is meant for:

- Gemini draws a dialog only once its hook has returned. The hooks of parallel calls are held, and
  each is let go when the dialog before it has gone. If no daemon was there to hold them, which
  dialog shows is not known, and only the terminal can answer.
- The holder types a key only while the dialog's option is on the screen, no hook is unheard, and
  the person has not just pressed a key. It takes back a key that Gemini does not read.
- A dialog is drawn before it takes the keyboard. So a harmless sequence goes first, and the key
  only after Gemini has read that, and with it any key of the person's.
- No key is typed twice.

No hook tells that a dialog has gone, either, so the holder is asked to look.
"""

import contextlib

from msgspec import Struct

from cooee.agents import screen_ask
from cooee.agents.gemini import requests, screens
from cooee.agents.gemini.calls import Call, Calls
from cooee.agents.gemini.hooks import Hook
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Prompt, Sandbox
from cooee.core.session.ledger import Ledger
from cooee.core.session.prompt_ledger import check_prompt
from cooee.core.signals import Order, Post, Result
from cooee.core.text import clean, one_line

LOOK, KEY = "look", "key"  # purposes of orders, and timers until the next
NUDGE = "nudge"  # the purpose of the harmless sequence
_FIRST_LOOK, _SLOWEST_LOOK = 0.1, 5.0
_BETWEEN_KEYS = 0.25
_AFTER_TYPING = 1.0  # for the person's own key to take effect
_PATIENCE = "patience"  # a timer, while an answer makes no progress
_PATIENCE_SECONDS = 10.0
_DRAWN_WITHIN = 3.0
# On a busy machine the box before it can pass for a dialog that has yet to be drawn, and one with
# several questions can stay half drawn between two.
_MISSES_UNANSWERED = 50
_REMEMBERED = 8
_NOT_SHOWN = "Gemini CLI's dialog does not take that choice now; pick another, or attach"
_BEGUN = "someone has begun to answer this at its terminal; attach to finish it"


class Dialog(Struct):
    what: str = "a dialog"  # for a screen ask
    request: int = 0  # its hook, while that is held
    waiting_ask: Ask | None = None  # until it shows
    ask: str = ""
    call: str = ""
    shown_at: float = 0
    seen: bool = False
    misses: int = 0  # looks in a row. One may have met a screen that was half drawn
    looks: int = 0  # since anything happened
    touched: bool = False  # by a key at the terminal
    listens: bool = False  # it has read its input since it was drawn, or last touched
    keys: int = 0  # of ours, that have been typed
    answered: bool = False  # with all of them


class Memory(Struct):
    shown: Dialog | None = None
    held: list[Dialog] = []
    unexplained: dict[str, str] = {}  # asks that the terminal has answered, by call
    denied: bool = False  # by us, in this turn
    granted: bool = False  # something, for as long as this process lives
    sandbox: Sandbox = "none"


class Dialogs:
    def __init__(self, ledger: Ledger, memory: Memory, calls: Calls) -> None:
        self._ledger, self._memory, self._calls = ledger, memory, calls

    @property
    def is_open(self) -> bool:
        return bool(self._memory.shown or self._memory.held)

    @property
    def _is_typing(self) -> bool:
        return self._ledger.ordered(KEY) or self._ledger.ordered(NUDGE)

    def on_hook(self, hook: Hook, post: Post) -> None:
        ledger, memory = self._ledger, self._memory
        calls = requests.calls_for(hook.details, self._calls.running)
        dialog = Dialog(one_line(hook.details.title[:80]) or "a dialog", post.seq * post.held)
        dialog.waiting_ask = requests.to_ask(hook.details, calls, ledger.facts.cwd, memory.sandbox)
        if call := next((each for each in calls if not each.asked), None):
            call.asked, dialog.call = True, call.key
        if post.held:
            memory.held.append(dialog)
        elif memory.shown:
            ledger.asks.abandon(memory.shown.ask)
            self._show(Dialog("several dialogs", touched=True))
        else:
            self._show(dialog)

    def on_other(self, what: str) -> None:
        """The screen has a dialog of which no hook has told."""
        if not self.is_open:
            self._show(Dialog(what, seen=True))

    def show_next(self) -> None:
        """Not in `advance`, which comes after the rules have been tried on new asks."""
        ledger, memory = self._ledger, self._memory
        if memory.held and not (memory.shown or self._is_typing or ledger.ordered(LOOK)):
            self._show(memory.held.pop(0))

    def _show(self, dialog: Dialog) -> None:
        ledger = self._ledger
        self._reset_timers()
        self._memory.shown, dialog.shown_at = dialog, ledger.now
        if dialog.request:
            ledger.order("reply", Order(request=dialog.request, body="{}"))
        if dialog.waiting_ask:
            dialog.ask, dialog.waiting_ask = ledger.asks.open(dialog.waiting_ask).id, None
        ledger.set_timer(LOOK, _FIRST_LOOK)

    def _reset_timers(self) -> None:
        for name in (LOOK, KEY, _PATIENCE):
            self._ledger.cancel_timer(name)

    def _close(self, dialog: Dialog, withdrawn: bool = False) -> None:
        asks, memory = self._ledger.asks, self._memory
        if dialog.answered:
            asks.confirm(dialog.ask)
        elif withdrawn:
            asks.withdraw(dialog.ask)
        elif dialog.ask:
            asks.answered_elsewhere(dialog.ask, None)
            known = [*memory.unexplained.items(), (dialog.call, dialog.ask)]
            memory.unexplained = dict(known[-_REMEMBERED:])
        memory.shown = None
        self._reset_timers()
        self._calls.on_dialog_closed()

    def on_call_ran(self, call: Call, result: str) -> None:
        asks, memory = self._ledger.asks, self._memory
        if memory.shown and memory.shown.call == call.key:
            self._close(memory.shown)
        if ask := asks.get(memory.unexplained.pop(call.key, "")):
            asks.answered_elsewhere(ask.id, requests.outcome(ask.kind, result))

    def on_turn_end(self, interrupted: bool) -> None:
        """`interrupted`: by us."""
        ledger, memory = self._ledger, self._memory
        if memory.shown:
            self._close(memory.shown, withdrawn=interrupted or not memory.shown.touched)
        for dialog in memory.held:
            ledger.order("reply", Order(request=dialog.request, body="{}"))
        for call, ask in memory.unexplained.items():
            if call and not interrupted:  # its call never ran
                ledger.asks.answered_elsewhere(ask, requests.DENY)
        memory.held, memory.unexplained = [], {}

    def take_denial(self) -> bool:
        """Whether we have declined a call since this was last asked."""
        denied, self._memory.denied = self._memory.denied, False
        return denied

    def on_typed(self) -> None:
        if dialog := self._memory.shown:
            dialog.touched, dialog.listens = True, False
            self._ledger.cancel_timer(KEY)
            self._ledger.set_timer(KEY, _AFTER_TYPING)
            if dialog.keys and not dialog.answered:
                self._ledger.asks.reopen(dialog.ask, _BEGUN)
            self.look_soon()

    def look_soon(self) -> None:
        if dialog := self._memory.shown:
            dialog.looks = 0
            self._ledger.cancel_timer(LOOK)
            self._ledger.set_timer(LOOK, _FIRST_LOOK)

    def on_timer(self, name: str) -> None:
        ledger, dialog = self._ledger, self._memory.shown
        if dialog and name == LOOK:
            screens.look(ledger, LOOK, screens.DIALOG)
        elif dialog and name == _PATIENCE and dialog.answered:
            ledger.asks.abandon(dialog.ask)
        elif dialog and name == _PATIENCE and self._is_typing:  # which may yet succeed
            ledger.set_timer(_PATIENCE, _FIRST_LOOK)
        elif dialog and name == _PATIENCE:
            dialog.listens = False
            ledger.asks.reopen(dialog.ask, _NOT_SHOWN)

    def on_look(self, result: Result, interrupted: bool) -> None:
        ledger = self._ledger
        if not (dialog := self._memory.shown):
            return
        if result.refused is None:
            dialog.seen, dialog.misses = True, 0
        elif result.refused == "screen":
            is_overdue = dialog.touched and ledger.now - dialog.shown_at > _DRAWN_WITHIN
            dialog.misses += dialog.seen or is_overdue
        may_be_gone = dialog.touched or dialog.answered or interrupted or not dialog.ask
        if dialog.misses > (1 if may_be_gone else _MISSES_UNANSWERED):
            self._close(dialog, withdrawn=interrupted)
        elif result.refused or dialog.touched or dialog.keys:
            dialog.looks = 0 if dialog.misses else min(dialog.looks + 1, 20)
            ledger.set_timer(LOOK, min(_FIRST_LOOK * 1.4**dialog.looks, _SLOWEST_LOOK))

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        if not ((dialog := self._memory.shown) and dialog.ask == ask.id):
            return
        if ask.kind == "permission":
            if answer.reason:
                check_prompt(answer.reason)
            return
        for question, picks in zip(ask.questions, answer.picks, strict=True):
            if question.multiple and not set(picks) <= set(question.options):
                raise CooeeError("a question with several answers takes only its options")
            check_prompt(picks[0])
        if dialog.keys or (dialog.touched and len(requests.keys(ask, answer)) > 1):
            raise CooeeError(_BEGUN)

    def on_key(self, purpose: str, result: Result) -> None:
        ledger, memory = self._ledger, self._memory
        if not ((dialog := memory.shown) and (ask := ledger.asks.live.get(dialog.ask))):
            return
        ledger.set_timer(KEY, _BETWEEN_KEYS)
        if result.refused == "unread" and dialog.touched:  # the person's was taken back with ours
            ledger.asks.reopen(ask.id, "Gemini CLI is not reading its keys; try again")
        elif purpose == NUDGE:
            dialog.listens = not result.refused
        elif result.refused in (None, "partly_read") and (answer := ask.given):
            dialog.keys += 1
            dialog.answered = dialog.keys == len(requests.keys(ask, answer))
            ledger.cancel_timer(_PATIENCE)
            if requests.effect(ask, answer) == "deny":
                memory.denied = True
                self._pass_on_reason(ask, answer)
            memory.granted |= requests.effect(ask, answer) == "allow_lasting"
        self.look_soon()

    def _pass_on_reason(self, ask: Ask, answer: Answer) -> None:
        """Gemini drops a declined call from its history, so the prompt has to name it."""
        it = ask.subject
        what = it.command if it and it.command else ask.questions[0].question
        text = f"I declined this: {one_line(clean(what[:300]))}\n\n{answer.reason}"
        if answer.reason:
            with contextlib.suppress(CooeeError):
                self._ledger.enqueue(Prompt(id=f"reason:{ask.id}", text=text, origin=answer.origin))

    def advance(self, otherwise: str | None) -> None:
        """`otherwise` is what it waits for, if not for a dialog."""
        ledger, memory = self._ledger, self._memory
        dialog = memory.shown
        ask = ledger.asks.live.get(dialog.ask) if dialog else None
        what = None if ask else dialog.what if dialog else otherwise
        screen_ask.keep(ledger, what and f"Gemini CLI waits at its terminal: {what}")
        if not (dialog and ask and ask.given):
            ledger.cancel_timer(_PATIENCE)
            return
        ledger.set_timer(_PATIENCE, _PATIENCE_SECONDS)
        is_early = ledger.has_timer(KEY) or ledger.facts.obstacle == "typing" or not dialog.seen
        if not (is_early or dialog.misses or dialog.answered or self._is_typing):
            key = requests.keys(ask, ask.given)[dialog.keys]
            screen = key.screen
            if dialog.touched and ask.kind == "question":  # a digit could go into its text field
                screen = screen.replace("s(?:elect|ubmit)", "select")
            guard = ledger.guard(still=True, screen=screen)
            if dialog.listens:
                pastes = [key.paste] if key.paste else []
                ledger.order(KEY, Order(guard=guard, pastes=pastes, keys=key.key, must_read=True))
            else:
                ledger.order(NUDGE, Order(guard=guard, keys=screens.FOCUS_IN, must_read=True))
