"""What we type at Claude's prompt box: prompts, Esc, and the key that clears it."""

from cooee.agents import delivery
from cooee.agents.claude import prompts
from cooee.agents.claude.memory import Memory
from cooee.agents.claude.turns import Turns
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Result

_ESCAPE_WAIT = 1.5  # two in quicker succession would open the rewind menu
_SILENT_MID_TURN = "its hooks are silent, so a prompt can only be confirmed between turns"
_CHARACTERS_A_SECOND = 5000  # a slow machine's rate of taking pastes in


class Keyboard:
    def __init__(self, ledger: Ledger, memory: Memory, turns: Turns) -> None:
        self.ledger, self.memory, self._turns = ledger, memory, turns

    def on_timer(self, name: str) -> None:
        ledger, memory = self.ledger, self.memory
        if name == "escape_again":  # in vim mode, the first only leaves insert mode
            memory.interrupting = memory.own_interrupt
        elif sent := delivery.overdue(ledger, name):
            if memory.worked and not memory.heard_since:
                self._turns.fall_back()
            else:
                memory.late = prompts.with_images(sent)[:200], sent.origin
                delivery.give_up(ledger, sent, "it was typed, but Claude Code has not taken it")
        elif name == "restored" and memory.restores:
            # A prompt that got no answer is put back in the box, where it would hold up the next.
            guard = ledger.guard(still=True, draft=True)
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
        elif kind == delivery.PURPOSE and (prompt := delivery.on_result(self.ledger, result)):
            memory.worked = memory.heard_since = False
            if prompts.is_command(prompt):
                self.ledger.mark(prompt, "submitted")

    def advance(self, menu_may_open: bool) -> None:
        self._advance_interrupt()
        self._advance_prompts(menu_may_open)

    def _advance_interrupt(self) -> None:
        ledger, memory = self.ledger, self.memory
        if memory.interrupting and not ledger.ordered("interrupt"):
            # At rest, a second Esc would open the rewind menu.
            if ledger.facts.activity == "working":
                guard = ledger.guard()
                ledger.order("interrupt", Order(guard=guard, keys="\x1b"))
            else:
                memory.interrupting = False

    def _hold_for_images(self) -> str | None:
        """Claude attaches no file to a prompt that joins a running turn."""
        is_busy = self.ledger.in_turn or self._turns.may_run_queued()
        is_next = any(it.images and it.state == "queued" for it in self.ledger.due_prompts[:1])
        return delivery.MID_TURN if is_busy and is_next else None

    def _advance_prompts(self, menu_may_open: bool) -> None:
        ledger, memory = self.ledger, self.memory
        sent = delivery.unconfirmed(ledger)
        if sent and memory.started and prompts.is_command(sent):  # it was Claude's own argument
            ledger.mark(sent, "submitted")
        can_confirm = memory.heard or memory.reported != "working" or delivery.unconfirmed(ledger)
        hold = delivery.reason_to_hold(
            ledger,
            in_dialog=memory.reported == "waiting",
            starting=None if memory.started else delivery.STARTING,
            busy=self._hold_for_images() if can_confirm else _SILENT_MID_TURN,
        )
        dialog_may_open = bool(memory.calls) and ledger.has_timer("dialog")
        box_may_fill = (
            memory.interrupting or ledger.has_timer("restored") or ledger.ordered("clear")
        )
        delivery.advance(
            ledger,
            hold,
            pastes=prompts.pastes,
            not_yet=menu_may_open or dialog_may_open or box_may_fill,
            patience=lambda sent: delivery.CONFIRM_WAIT + len(sent.text) / _CHARACTERS_A_SECOND,
        )
