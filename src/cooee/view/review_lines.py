"""A scrolling list of wrapped lines with a cursor, for a review's files and for a patch."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, field

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from cooee.core.records import ChangedFile, Note, PatchLine
from cooee.view.look import Look

_MARGIN = 2  # rows kept in sight beyond the cursor


@dataclass(eq=False)
class Item:
    body: Text
    gutter: Text = field(default_factory=Text)
    back: str = ""  # a style for the whole width
    file: ChangedFile | None = None
    line: PatchLine | None = None
    note: Note | None = None
    rows: list[Text] = field(default_factory=list)  # wrapped, at `width`
    width: int = 0


class Lines(ScrollView, can_focus=False):
    def __init__(self, look: Look, moved: Callable[[], None], chosen: Callable[[], None]) -> None:
        """`chosen` is called for a click on the item that has the cursor."""
        super().__init__()
        self.items: list[Item] = []
        self.cursor = 0
        self.range_start: int | None = None
        self.active = True
        self._look, self._moved, self._chosen = look, moved, chosen
        self._tops = [0]

    @property
    def item(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    @property
    def span(self) -> range:
        first, last = sorted(
            (self.cursor, self.cursor if self.range_start is None else self.range_start)
        )
        return range(first, last + 1)

    @property
    def is_near_end(self) -> bool:
        return self.scroll_y + 3 * self.size.height >= self._tops[-1]

    def show(self, items: list[Item], cursor: int, reveal: bool = True) -> None:
        self.items, self.cursor = items, max(0, min(cursor, len(items) - 1))
        self._wrap()
        if reveal:
            self._reveal()

    def move(self, step: int) -> None:
        if self.items:
            self.cursor = max(0, min(self.cursor + step, len(self.items) - 1))
            self._reveal()
            self._moved()

    def page(self, step: int) -> None:
        rows = step * max(1, self.size.height - _MARGIN)
        self.scroll_to(y=self.scroll_y + rows, animate=False, immediate=True)
        self.move(self._index_at(self._tops[self.cursor] + rows) - self.cursor or step)

    def _index_at(self, row: int) -> int:
        return max(0, bisect.bisect_right(self._tops, row) - 1)

    def _wrap(self) -> None:
        width, self._tops = max(20, self.size.width or self.app.size.width) - 2, [0]
        for item in self.items:
            if item.width != width:
                room, item.width = max(4, width - item.gutter.cell_len), width
                fits = item.body.cell_len <= room and "\n" not in item.body.plain
                item.rows = [item.body] if fits else list(item.body.wrap(self.app.console, room))
            self._tops.append(self._tops[-1] + len(item.rows))
        self.virtual_size = Size(0, self._tops[-1])
        self.refresh()

    def _reveal(self) -> None:
        if self.items and (height := self.size.height):
            top, bottom = self._tops[self.cursor : self.cursor + 2]
            y = min(max(self.scroll_y, bottom + _MARGIN - height), top - _MARGIN)
            self.scroll_to(y=max(0, y), animate=False, immediate=True, force=True)
        self.refresh()

    def on_resize(self) -> None:
        self._wrap()
        self._reveal()

    def on_mouse_scroll_down(self) -> None:
        self.call_after_refresh(self._moved)

    def on_click(self, event: events.Click) -> None:
        if (at := self._index_at(int(self.scroll_y) + event.y)) < len(self.items):
            again = at == self.cursor
            self.move(at - self.cursor)
            if again:
                self._chosen()

    def render_line(self, y: int) -> Strip:
        row, width = y + int(self.scroll_y), self.size.width
        if (at := self._index_at(row)) >= len(self.items):
            return Strip.blank(width, self.rich_style)
        item, part, look = self.items[at], row - self._tops[at], self._look
        chosen = at in self.span
        line = Text.assemble(
            ("▌" if chosen else " ", look.accent if self.active else look.muted),
            " " * item.gutter.cell_len if part else item.gutter,
            item.rows[part],
        )
        back = Style.parse(item.back or (look.selected if chosen and self.active else "none"))
        strip = Strip(line.render(self.app.console)).adjust_cell_length(width, Style())
        return strip.apply_style(self.rich_style + back)
