"""One file's patch in a review, fetched a page at a time as it is read."""

from collections.abc import Callable

from rich.text import Text

from cooee.core.display import changes as words
from cooee.core.errors import CooeeError
from cooee.core.records import ChangedFile, Note, PatchLines
from cooee.core.text import one_line
from cooee.view import review_items
from cooee.view.look import Look
from cooee.view.requests import Requests
from cooee.view.review_lines import Item, Lines


class Patch(Lines):
    def __init__(
        self,
        session: str,
        requests: Requests,
        look: Look,
        moved: Callable[[], None],
        chosen: Callable[[], None],
    ) -> None:
        super().__init__(look, moved, chosen)
        self.file: ChangedFile | None = None
        self.notes: list[Note] = []
        self.folded = self.whole = False
        self._session, self._requests = session, requests
        self._lines: list[Item] = []
        self._next: int | None = None
        self._problem = ""
        self._fetching = False

    def open(self, file: ChangedFile | None, unfold: bool = False, whole: bool = False) -> None:
        self.file, self.whole, self.range_start = file, whole, None
        self.folded = bool(file and file["folded"]) and not unfold
        self._lines, self._problem = [], ""
        self._next = 0 if file and not self.folded else None
        self.show([], 0)
        self.draw()
        self.fetch_more()

    def fetch_more(self) -> None:
        if self._next is not None and not self._fetching and (self.is_near_end or not self._lines):
            self._fetching = True
            self.run_worker(self._fetch())

    async def _fetch(self) -> None:
        """One at a time, so that running down the list of files does not queue one for each."""
        file, lines, problem = self.file, self._lines, ""
        page: PatchLines = {"lines": [], "next": None}
        try:
            if file and self._next is not None:
                which = {"path": file["path"], "old": file["old"], "new": file["new"]}
                page = await self._requests.call(
                    "review/lines",
                    session=self._session,
                    **which,
                    start=self._next,
                    whole=self.whole,
                )
        except CooeeError as error:
            problem = str(error)
        self._fetching = False
        if lines is self._lines:
            digits = max((len(str(it["new"] or it["old"])) for it in page["lines"]), default=0)
            lines += (review_items.line(it, max(3, digits), self._look) for it in page["lines"])
            self._next, self._problem = page["next"], problem
            self.draw()
        self.fetch_more()

    def draw(self) -> None:
        if not (file := self.file):
            return
        look, kept = self._look, self.item
        anchor = None if self.range_start is None else self.items[self.range_start]
        items = list(review_items.with_notes(file, self._lines, self.notes, look))
        if self._problem:
            items.append(Item(Text(one_line(self._problem), look.bad)))
        elif self._next is not None:
            items.append(Item(Text("…", look.muted)))
        elif not self._lines:
            opens = self.folded and file["old"] != file["new"]
            told = words.facts(file) or ("renamed" if file["old_path"] else "empty")
            items.append(Item(Text(f" {told}{'. Enter unfolds it' * opens}", look.muted)))
        self.range_start = items.index(anchor) if anchor and anchor in items else None
        self.show(items, items.index(kept) if kept and kept in items else self.cursor, reveal=False)

    def place(self) -> dict[str, object]:
        """Of a note on the chosen lines. A range with both kinds is of those that are there now."""
        chosen = [
            line for item in self.items[self.span.start : self.span.stop] if (line := item.line)
        ]
        new = [it["new"] for it in chosen if it["new"]]
        numbers = new or [it["old"] for it in chosen if it["old"]] or [0]
        return {
            "path": self.file and self.file["path"],
            "line": numbers[0],
            "last_line": numbers[-1],
            "removed": not new and bool(numbers[0]),
        }
