"""Fields for a dialog."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from cooee.core.text import one_line
from cooee.view.dialogs import Line
from cooee.view.look import Look


class Choice(Static, can_focus=True):
    """One of `names`. It calls `changed` only for what the person does."""

    BINDINGS = [
        Binding("left", "step(-1)"),
        Binding("right,space", "step(1)"),
        Binding("enter", "screen.submit"),
    ]

    def __init__(
        self, names: list[str], look: Look, changed: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__()
        self.chosen, self.names, self._look, self._changed = names[0], names, look, changed

    def show(self, chosen: str, names: list[str] | None = None) -> None:
        self.names = names or self.names
        self.chosen = chosen if chosen in self.names else self.names[0]
        self.refresh(layout=True)

    def _mark(self, name: str) -> str:
        return "(•)" if name == self.chosen else "( )"

    def render(self) -> Text:
        line, room = Text(), self.content_size.width or 58
        for name in self.names:
            style = "bold" if name == self.chosen else self._look.muted
            choice = Text.assemble((f"{self._mark(name)} {one_line(name)}", style))
            choice.apply_meta({"choice": name})
            if used := len(line.plain.rpartition("\n")[2]):
                line.append("  " if used + 2 + choice.cell_len <= room else "\n")
            line.append_text(choice)
        return line

    def on_resize(self) -> None:
        self.refresh(layout=True)

    def action_step(self, step: int) -> None:
        self._choose(self.names[(self.names.index(self.chosen) + step) % len(self.names)])

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("choice"):
            self._choose(name)

    def _choose(self, name: str) -> None:
        self.show(name)
        self._changed()


class Agents(Choice):
    """Space ticks the chosen one. While any is ticked, it is those that count."""

    BINDINGS = [Binding("space", "tick")]

    def __init__(self, names: list[str], look: Look, changed: Callable[[], None]) -> None:
        super().__init__(names, look, changed)
        self.ticked: list[str] = []

    def _mark(self, name: str) -> str:
        if not self.ticked:
            return super()._mark(name)
        return "›"[: name == self.chosen].ljust(1) + ("[x]" if name in self.ticked else "[ ]")

    def action_tick(self) -> None:
        self.ticked = [it for it in self.names if (it in self.ticked) != (it == self.chosen)]
        self._choose(self.chosen)

    def on_click(self, event: events.Click) -> None:
        if self.ticked and (name := event.style.meta.get("choice")):
            event.prevent_default()
            self.chosen = name
            self.action_tick()


class Cycle(Choice):
    """Shows only the chosen one."""

    def render(self) -> Text:
        muted = self._look.muted
        return Text.assemble(("‹ ", muted), one_line(self.chosen), (" ›", muted))

    def on_click(self, event: events.Click) -> None:
        self.action_step(1)


class Suggesting(Line):
    """Free text, with ↑ and ↓ for the likely values."""

    BINDINGS = [Binding("up", "step(-1)"), Binding("down", "step(1)")]

    def __init__(self, placeholder: str = "") -> None:
        super().__init__("", placeholder)
        self._likely, self._when_empty = [""], placeholder

    def suggest(self, likely: list[str]) -> None:
        self._likely = ["", *likely]
        self.placeholder = self._when_empty + "  ↑↓ to choose" * bool(likely)

    def action_step(self, step: int) -> None:
        at = self._likely.index(self.value) if self.value in self._likely else 0
        self.value = self._likely[(at + step) % len(self._likely)]
        self.cursor_position = len(self.value)


def labelled(label: str, field: Widget) -> Horizontal:
    return Horizontal(Static(label, classes="label"), field, classes="labelled")
