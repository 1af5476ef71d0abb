"""What we type at Claude's prompt box: prompts, Esc, and the key that clears it."""

from cooee.agents import typist
from cooee.agents.claude import (
    prompts,
)
from cooee.agents.claude.memory import Memory
from cooee.agents.claude.turns import Turns
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Guard, Order, Result

_ESCAPE_WAIT = 1.5  # two in quicker succession would open the rewind menu
_CONFIRM_WAIT = 15.0
_CHARACTERS_A_SECOND = 5000  # a slow machine's rate of taking pastes in


class Keyboard:
    def __init__(self, ledger: Ledger, memory: Memory, turns: Turns) -> None:
        self.ledger, self.memory, self._turns = ledger, memory, turns

    def on_timer(self, name: str) -> None:
        ledger, memory = self.ledger, self.memory
        if name == "escape_again":  # in vim mode, the first only leaves insert mode
            memory.interrupting = memory.own_interrupt
        elif name.startswith("confirm:") and (sent := typist.typed(ledger)):
            if memory.worked and not memory.heard_since:
                self._turns.fall_back()
            else:
                memory.late = sent.text[:200], sent.origin
                reason = "it was typed, but Claude Code has not taken it; look with `cooee peek`"
                ledger.mark(sent, "failed", reason)
        elif name == "restored" and memory.restores:
            # A prompt that got no answer is put back in the box, where it would hold up the next.
            guard = Guard(since=ledger.session.cursor, still=True, draft=True)
            ledger.order("clear", Order(guard=guard, keys="\x03"))

    def on_result(self, kind: str, result: Result) -> None:
        memory = self.memory
        if kind == "interrupt" and result.refused != "stale":
            if not memory.own_interrupt:
                self.ledger.set_timer("escape_again", _ESCAPE_WAIT)
            memory.interrupting, memory.own_interrupt = False, True
            memory.restores = not result.had_draft
        elif kind == "clear" and result.refused == "stale":
            self.ledger.set_timer("restored", 0)
        elif kind == typist.PURPOSE and (prompt := typist.on_result(self.ledger, result)):
            memory.worked = memory.heard_since = False
            if prompts.is_command(prompt):
                self.ledger.mark(prompt, "submitted")

    def advance(self) -> None:
        self._advance_interrupt()
        self._advance_prompts()

    def _advance_interrupt(self) -> None:
        ledger, memory = self.ledger, self.memory
        if memory.interrupting and not ledger.ordered("interrupt"):
            # At rest, a second Esc would open the rewind menu.
            if ledger.session.activity == "working":
                guard = Guard(since=ledger.session.cursor)
                ledger.order("interrupt", Order(guard=guard, keys="\x1b"))
            else:
                memory.interrupting = False

    def _advance_prompts(self) -> None:
        ledger, memory = self.ledger, self.memory
        hold = None
        if ledger.asks.blocking() or memory.reported == "waiting":
            hold = typist.DIALOG
        elif not memory.started:
            hold = typist.STARTING
        elif not memory.heard and memory.reported == "working" and not typist.typed(ledger):
            hold = "its hooks are silent, so a prompt can only be confirmed between turns"
        timers = ledger.session.timers
        soon = (memory.calls and "dialog" in timers) or "restored" in timers or memory.interrupting
        if hold or not (soon or ledger.ordered("clear")):
            typist.advance(ledger, hold, prompts.pastes)
        sent = None if hold else typist.typed(ledger)
        for name in [each for each in timers if each.startswith("confirm:")]:
            if not sent or name != f"confirm:{sent.id}":
                ledger.cancel_timer(name)
        if sent:
            wait = _CONFIRM_WAIT + len(sent.text) / _CHARACTERS_A_SECOND
            ledger.set_timer(f"confirm:{sent.id}", wait)
