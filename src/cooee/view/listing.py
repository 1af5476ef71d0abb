"""The list of sessions. Only the lines in sight are drawn, however many there are."""

import time

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from cooee.core.records import Row
from cooee.view import rows
from cooee.view.look import Look


class Listing(ScrollView, can_focus=True, inherit_bindings=False):
    class Clicked(Message):
        def __init__(self, key: str, twice: bool) -> None:
            super().__init__()
            self.key, self.twice = key, twice

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.selected: str | None = None
        self.keys: list[str] = []
        self.marked: set[str] = set()  # to act on together. Only rows that are listed
        self._look = look
        self._groups: list[tuple[str, list[Row]]] = []
        self._lines: list[Text | tuple[Row, int]] = []
        self._tops: dict[str, int] = {}
        self._row_height = 1
        self._columns: tuple[int, int] | None = None

    def show(self, groups: list[tuple[str, list[Row]]]) -> None:
        """The selection stays with its session, wherever that moves."""
        place = self.keys.index(self.selected) if self.selected in self._tops else 0
        before = self._tops.get(self.selected or "")
        self._groups, self._lines, self._tops = groups, [], {}
        self._row_height = 1 if self.size.width > rows.ONE_LINE_FROM else 2
        everyone = [row for _, members in groups for row in members]
        self._columns = rows.measure(everyone) if everyone and self._row_height == 1 else None
        for heading, members in groups:
            title = Text.assemble(" ", (heading, "bold"), (f"  {len(members)}", self._look.muted))
            self._lines += [Text(), title] if self._lines else [title]
            for row in members:
                self._tops[row["key"]] = len(self._lines)
                self._lines += [(row, line) for line in range(self._row_height)]
        self.keys = list(self._tops)
        self.marked &= self._tops.keys()
        if self.selected not in self._tops:
            self.selected = self.keys[min(place, len(self.keys) - 1)] if self.keys else None
        self.virtual_size = Size(0, len(self._lines))
        if self._tops.get(self.selected or "") != before:
            self.call_after_refresh(self._reveal)
        self.refresh()

    def select(self, key: str) -> None:
        for each in (self.selected, key):
            if each in self._tops:
                self.refresh_lines(self._tops[each], self._row_height)
        self.selected = key
        self._reveal()

    def neighbour(self, step: int) -> str | None:
        if self.selected not in self._tops:
            return None
        return self.keys[max(0, min(len(self.keys) - 1, self.keys.index(self.selected) + step))]

    def _reveal(self) -> None:
        if self.selected in self._tops:  # with the line above, which may be its heading
            region = Region(0, self._tops[self.selected] - 1, 1, self._row_height + 1)
            self.scroll_to_region(region, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self.show(self._groups)

    def on_click(self, event: events.Click) -> None:
        at = event.y + self.scroll_offset.y
        if at < len(self._lines) and isinstance(line := self._lines[at], tuple):
            self.post_message(self.Clicked(line[0]["key"], event.chain == 2))

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self._lines[at] if at < len(self._lines) else Text()
        if isinstance(line, tuple):
            row, part = line
            selected, marked = row["key"] == self.selected, row["key"] in self.marked
            now = time.time()
            line = rows.draw(row, width, self._columns, selected, self._look, now, marked)[part]
        segments = rows.fit(line, width).render(self.app.console)
        return Strip(segments, width).apply_style(self.rich_style)
