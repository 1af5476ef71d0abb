"""The view's small dialogs."""

import time
from dataclasses import dataclass
from typing import TypeVar

from rich.table import Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.view import rows
from cooee.view.boxes import Box
from cooee.view.look import Look
from cooee.view.requests import Requests

T = TypeVar("T")
_WORKTREE = "a new worktree"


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


class Choice(Static, can_focus=True):
    BINDINGS = [
        Binding("left", "step(-1)"),
        Binding("right,space", "step(1)"),
        Binding("enter", "screen.submit"),
    ]

    def __init__(self, names: list[str], look: Look) -> None:
        super().__init__()
        self.chosen, self._names, self._look = names[0], names, look

    def render(self) -> Text:
        line = Text()
        for name in self._names:
            choice = Text(f"(•) {name}" if name == self.chosen else f"( ) {name}")
            choice.stylize("bold" if name == self.chosen else self._look.muted)
            choice.apply_meta({"agent": name})
            line.append_text(choice).append("  ")
        return line

    def action_step(self, step: int) -> None:
        self.chosen = self._names[(self._names.index(self.chosen) + step) % len(self._names)]
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        self.chosen = event.style.meta.get("agent", self.chosen)
        self.refresh()


@dataclass
class Draft:
    """What the new-session box holds, kept while it is closed."""

    folder: str
    task: str = ""
    agent: str = ""
    place: str = ""


class NewSession(Dialog[str]):
    """Gives the new session's id. After a failure it stays, with what was typed."""

    def __init__(
        self, agents: dict[str, list[str]], draft: Draft, requests: Requests, look: Look
    ) -> None:
        super().__init__()
        self._commands, self._requests, self._look = agents, requests, look
        self._task_box, self._agents = (
            Box(self.action_submit, placeholder="What should it do?"),
            Choice(list(agents), look),
        )
        self._folder, self._problem = Line(draft.folder), Static(id="problem")
        self._place = Choice(["this folder", _WORKTREE], look)
        self._starting, self._draft = False, draft
        self._agents.chosen = draft.agent or self._agents.chosen
        self._place.chosen = draft.place or self._place.chosen

    def on_mount(self) -> None:
        self._task_box.set_text(self._draft.task)

    async def action_dismiss(self, result: str | None = None) -> None:
        draft = self._draft
        draft.task, draft.folder = self._task_box.text, self._folder.value
        draft.agent, draft.place = self._agents.chosen, self._place.chosen
        await super().action_dismiss(result)

    def compose(self) -> ComposeResult:
        self._task_box.border_title, self._agents.border_title = "task", "agent"
        self._folder.border_title, self._problem.display = "folder", False
        self._place.border_title = "work in"
        keys = [
            ("Enter", "start", "submit"),
            ("Tab", "next", "app.focus_next"),
            ("Esc", "cancel", "dismiss"),
        ]
        with Vertical(classes="dialog"):
            yield Static(Text("New session", "bold"))
            yield from (self._task_box, self._agents, self._folder, self._place, self._problem)
            yield Static(hints(keys, self._look))

    def action_submit(self) -> None:
        if not self._starting:
            self._starting = True
            self.run_worker(self._start())

    on_input_submitted = action_submit

    async def _start(self) -> None:
        agent, task = self._agents.chosen, self._task_box.text
        try:
            if not task.strip() and not self._commands[agent]:
                raise CooeeError("type the command to run")
            if worktree := self._place.chosen == _WORKTREE:
                self._problem.update(Text("Making a worktree…", self._look.muted))
                self._problem.display = True
            started = await self._requests.start(
                agent, self._commands[agent], task, self._folder.value, worktree
            )
        except CooeeError as error:
            self._problem.update(Text(one_line(str(error)), self._look.bad))
            self._problem.display, self._starting = True, False
        else:
            for warning in started["warnings"][:1]:
                self._requests.complain(warning)
            self.dismiss(started["id"])


class Help(Dialog[None]):
    BINDINGS = [Binding("question_mark,q,enter", "dismiss")]

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look

    def compose(self) -> ComposeResult:
        look, table = self._look, Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        for key, meaning in (
            ("↑ ↓  j k", "Move"),
            ("Enter  →", "Attach; ← on an empty prompt comes back"),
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
            ("e", "Its queue: edit, drop or send a prompt"),
            ("/  g", "Filter; group by repository"),
            ("r  p", "Rename; pin"),
            ("i  s  u  x", "Interrupt; stop; resume; remove"),
            ("m  f  P", "Merge; send back to fix; ask for a pull request"),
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
