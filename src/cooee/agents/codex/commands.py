"""Commands that are typed at the terminal UI. It confirms none, and leaves one that it does not
know in its prompt box, where that would hold up each later one as a draft."""

import re

from msgspec import Struct

from cooee.core.model import Prompt
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Guard, Order, Result

LOOK, CLEAR = "look_at_command", "clear_command"  # orders
_SETTLE = "command"  # a timer: one such as /new takes a moment to show its effect
_DRAW = "command_drawn"  # a timer: on a busy machine the screen may be later still
_SETTLE_WAIT, _DRAW_WAIT = 1.0, 5.0
# These end the process, and a prompt that is unconfirmed then would count as failed.
_FINAL = ("/quit", "/exit", "/logout", "/archive", "/delete")
_SHOWN = 1000  # characters. Codex shows a longer paste as its length


class Memory(Struct):
    prompt: str | None = None  # typed, and not yet looked for on the screen
    drawn: bool = False


def _name(prompt: Prompt) -> str:
    return prompt.text.split()[0]


def _however_wrapped(text: str) -> str:
    return r"\s*".join(map(re.escape, "".join(text.split())))


def _clearing(prompt: Prompt) -> Order:
    """By Ctrl-C, which would take a person's words along, and quits if the box is empty. So the
    box must hold this text and no more."""
    shown = _however_wrapped(prompt.text[:_SHOWN]) + r"|\[Pasted Content \d+ chars\]"
    box = rf"(?m)^›\s+({shown}) *\n( *\n|─)(?![\s\S]*^›)"
    return Order(guard=Guard(still=True, draft=True, screen=box), keys="\x03")


class Commands:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory = ledger, memory

    @property
    def settling(self) -> bool:
        return self._ledger.has_timer(_SETTLE)

    def on_typed(self, prompt: Prompt) -> None:
        ledger, memory = self._ledger, self._memory
        ledger.set_timer(_SETTLE, _SETTLE_WAIT)
        if _name(prompt).startswith("!") or _name(prompt) in _FINAL:
            ledger.mark(prompt, "submitted")
        else:
            memory.prompt, memory.drawn = prompt.id, False
            ledger.set_timer(_DRAW, _DRAW_WAIT)

    def on_quiet(self) -> None:
        if self._memory.prompt:
            self._memory.drawn = True

    def advance(self, busy: bool) -> None:
        ledger, memory = self._ledger, self._memory
        if not (prompt := ledger.prompt(memory.prompt)) or ledger.ordered(LOOK):
            return
        if busy:
            self._finish(prompt, known=True)
        elif not self.settling and (memory.drawn or not ledger.has_timer(_DRAW)):
            refusal = _however_wrapped(f"Unrecognized command '{_name(prompt)}'"[:_SHOWN])
            ledger.order(LOOK, Order(guard=Guard(draft=True, screen=refusal)))

    def on_looked(self, result: Result) -> None:
        if prompt := self._ledger.prompt(self._memory.prompt):
            self._finish(prompt, known=bool(result.refused))

    def _finish(self, prompt: Prompt, known: bool) -> None:
        ledger, self._memory.prompt = self._ledger, None
        ledger.cancel_timer(_DRAW)
        if known:
            ledger.mark(prompt, "submitted")
            return
        ledger.order(CLEAR, _clearing(prompt))
        ledger.set_timer(_SETTLE, _SETTLE_WAIT)
        reason = f"Codex has no command {_name(prompt)[:80]}; without --raw it goes as text"
        ledger.mark(prompt, "failed", reason)
