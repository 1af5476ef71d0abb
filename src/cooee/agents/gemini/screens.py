"""Patterns for Gemini's screen. They guard keys and tell when a dialog has gone; what a dialog asks
comes only from a hook."""

from cooee.agents.adapter import EmptyPrompt
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order

ESCAPE = "\x1b[27u"  # a bare one would join the next key
FOCUS_IN = "\x1b[I"  # which no part of its screen takes as a key
# The placeholder is grey, not dim. `*` is the mark in YOLO mode.
EMPTY_PROMPT = EmptyPrompt(column=3, pattern=r".[>*] +(?:Type your message|Press 'Esc' for NORMAL)")

# A dialog takes the place of the prompt, so its box ends the screen. No text of the model's can.
_LAST_BOX = r"(?:│[^\n]*\n)*+╰─+╯(?:\n(?!.[>*!] )[^\n]*){0,3}\s*\Z"
DIALOG = r"\n" + _LAST_BOX
_SPINNER = r"(?m:^ [\u2800-\u28ff] |\(esc to cancel, \d)[^\n]*(?:\n[^\n]*){0,14}\s*\Z"
BUSY = f"{DIALOG}|{_SPINNER}"
AT_REST = rf"\A(?![\s\S]*?(?:{BUSY}))"


def in_dialog(*lines: str) -> str:
    """The dialog has these, in this order."""
    return r"[^\n]*\n(?:│[^\n]*\n)*?│[^\n]*?".join(lines) + r"[^\n]*\n" + _LAST_BOX


def words(text: str) -> str:
    """Its beginning, however that is wrapped, and with or without the marks of Markdown."""
    return r"[\W_]*".join([letter for letter in text[:200] if letter.isalnum()][:30])


def look(ledger: Ledger, purpose: str, pattern: str) -> None:
    """An order that types nothing. It is refused as "screen" unless the pattern is there."""
    if not ledger.ordered(purpose):
        ledger.order(purpose, Order(guard=ledger.guard(screen=pattern)))
