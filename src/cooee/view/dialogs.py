"""The view's small dialogs."""

import time
from typing import TypeVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from cooee import agents
from cooee.view import rows
from cooee.view.look import Look

T = TypeVar("T")


def hints(pairs: list[tuple[str, str, str]], look: Look) -> Text:
    """Keys with what they do, each of which runs its action when clicked."""
    line = Text(no_wrap=True)
    for key, label, action in pairs:
        hint = Text.assemble((key, "bold"), (f" {label}", look.muted))
        hint.apply_meta({"action": action})
        line.append_text(hint).append("  ")
    return line


class Dialog(ModalScreen[T]):
    BINDINGS = [Binding("escape", "dismiss")]

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            event.stop()
            await self.run_action(action)


class Confirm(Dialog[bool]):
    # Not Enter, which the key before may have been meant to attach with.
    BINDINGS = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, verb: str, name: str, consequence: str, look: Look) -> None:
        super().__init__()
        self._text = Text.assemble((f"{verb} {name}?\n", "bold"), consequence, "\n\n")
        self._text += hints(
            [("y", verb.lower(), "dismiss(True)"), ("Esc", "cancel", "dismiss")], look
        )
        self._opened_at = time.monotonic()

    def compose(self) -> ComposeResult:
        yield Static(self._text, classes="dialog")

    def on_key(self, event: events.Key) -> None:
        if event.time < self._opened_at:  # typed before the question was put
            event.stop()


class Gone(Dialog[None]):
    def __init__(self, draft: str, look: Look) -> None:
        super().__init__()
        self._text = Text.assemble(("What you were replying to is gone.\n", "bold"), draft, "\n\n")
        self._text += hints([("Esc", "close", "dismiss")], look)

    def compose(self) -> ComposeResult:
        yield Static(self._text, classes="dialog")


class Line(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, compact=True)
        self.cursor_blink = False


class Rename(Dialog[str]):
    def __init__(self, name: str, look: Look) -> None:
        super().__init__()
        self._line, self._look = Line(name), look

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Text("Rename", "bold"))
            yield self._line
            yield Static(
                hints([("Enter", "rename", "submit"), ("Esc", "cancel", "dismiss")], self._look)
            )

    def action_submit(self) -> None:
        self.dismiss(self._line.value)

    on_input_submitted = action_submit


class Help(Dialog[None]):
    BINDINGS = [Binding("question_mark,q,enter", "dismiss")]

    def __init__(self, look: Look, agent: str) -> None:
        """`agent` is that of the selected session."""
        super().__init__()
        self._look, self._agent = look, agent

    def compose(self) -> ComposeResult:
        look, table = self._look, Table.grid(padding=(0, 2))
        back = "the detach key" if agents.keeps_left(self._agent) else "← on an empty prompt"
        table.add_column(style="bold", no_wrap=True)
        for key, meaning in (
            ("↑ ↓  j k", "Move"),
            ("Enter  →", f"Attach; {back} comes back"),
            ("y  d", "Allow once; deny, dismiss or call off"),
            ("1-9", "Pick an option"),
            ("a  A  R", "Always allow; by prefix or longer; rules"),
            ("Tab", "Type an answer or a prompt"),
            (look.send_key, "Take a next step's first option"),
            ("o", "Answer only one of those that ask the same"),
            ("w", "Go to the next that waits"),
            ("Space", "Peek, or give the peek all the room"),
            ("PgUp PgDn", "Scroll the peek"),
            ("Backspace", "A form's previous question"),
            ("Ctrl+J", "New line in a box"),
            ("n  v  !", "New session; review its change; shell there"),
            ("b  t", "Its background jobs; unfold its steps"),
            ("e  K  J", "Its queued prompts; move a queued start up, down"),
            ("/  g", "Filter and search; group by repository"),
            ("r  p", "Rename; pin"),
            ("i  s  u  x", "Interrupt; stop; resume or start now; remove"),
            ("m  f  P", "Merge; send back to fix; ask for a pull request"),
            ("c", "Compare those that got the same task; keep one"),
            ("*  X", "Select several; discard, with its work"),
            ("q  Esc", "Leave; sessions run on"),
        ):
            table.add_row(Text(key), Text(meaning))
        legend = (
            Text.assemble(rows.glyph(state, look), f"\xa0{state}".replace(" ", "\xa0"))
            for state in rows.GLYPHS
        )
        with VerticalScroll(classes="dialog"):
            yield Static(table)
            yield Static(Text("\n") + Text("  ").join(legend))
