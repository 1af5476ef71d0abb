"""Bytes that draw one row's cells on the blank row where the cursor stands, in its first column.

Terminals disagree on the width of emoji, joined sequences and many scripts. The words that run on
from such a character follow it, as they did when the program wrote them. Whatever comes after a
gap is put in its own column, and nothing can spill onto the next row.
"""

import re
from itertools import groupby

from cooee.holder.cells import EMPTY, Cell

# All but the characters on whose width terminals agree.
DOUBTFUL = re.compile(
    "[^\x00-\xac\xae-\u0482\u048a-\u052f\u05d0-\u05ea\u0620-\u064a\u1e00-\u1fff\u2010-\u2027"
    "\u2030-\u205e\u20a0-\u20bf\u2190-\u2319\u239b-\u23e8\u23f4-\u25fc\u2713-\u2727\u2729-\u274b"
    "\u2758-\u2794\u2800-\u28ff\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
    "\uff01-\uff60]"
)
_NO_WIDTH = re.compile("[\u0300-\u036f\u200b-\u200d\ufe0e\ufe0f]")
# A row's shape has a letter for each cell: "." empty, " " a space, "?" doubtful, "x" other text.
_PHRASE = re.compile(r"[?x]+(?: [?x]+)*")
_BLANKS = re.compile(r"[. ]*")
_RUN = re.compile(r"\?+")
_WIDE_SPACE = "\u3000"


class _Pen:
    """Writes cells, and only what changes between them."""

    def __init__(self, cells: list[Cell], x: int | None) -> None:
        self.out: list[str] = []
        self.x = x  # None where the terminal may have it elsewhere
        self._cells, self._style, self._protected = cells, "", False

    def take(self, style: str, protected: bool) -> None:
        if style != self._style:
            self.out.append(f"\x1b[0;{style}m" if style else "\x1b[0m")
        if protected != self._protected:
            self.out.append(f'\x1b[{protected:d}"q')
        self._style, self._protected = style, protected

    def go(self, x: int) -> None:
        if x != self.x:
            self.out.append(f"\x1b[{x + 1}G")
            self.x = x

    def write(self, start: int, end: int) -> None:
        x = start
        for (has_text, style, protected), group in groupby(self._cells[start:end], _look):
            texts = [cell[0] for cell in group]
            if has_text or style:
                self.go(x)
                self.take(style, protected)
                self.out.append("".join(texts) if has_text else f"\x1b[{len(texts)}X")
                self.x = x + len(texts) * has_text
            x += len(texts)


def _look(cell: Cell) -> tuple[bool, str, bool]:
    return bool(cell[0]) or not cell[1], cell[2], cell[3]


def draw(cells: list[Cell], columns: int, start: int = 0) -> bytes:
    """The cells from `start`, where the cursor is, on a terminal `columns` wide. It takes autowrap
    to be on, and leaves the pen plain."""
    end = len(cells)
    while end and cells[end - 1] == EMPTY:
        end -= 1
    cells = _whole_characters(cells[:end])
    pen, done = _Pen(cells, start), start
    if DOUBTFUL.search("".join(cell[0] for cell in cells[start:])):
        shape = _shape(cells).ljust(columns, ".")
        for phrase in _PHRASE.finditer(shape, start):
            if "?" in phrase[0]:
                pen.write(done, phrase.start())
                done = _draw_phrase(pen, cells, shape, *phrase.span())
    pen.write(done, len(cells))
    pen.take("", False)
    return "".join(pen.out).encode(errors="replace")


def _draw_phrase(pen: _Pen, cells: list[Cell], shape: str, start: int, end: int) -> int:
    """Gives the column up to which the row is now drawn."""
    blanks = _BLANKS.match(shape, end)
    assert blanks
    # A row that is written to its edge must end there, or it would not wrap.
    if end + _growth(cells[start:end]) <= min(blanks.end(), len(shape) - 1):
        pen.write(end, blanks.end())  # first, or they would cut off a phrase that comes out wider
        pen.write(start, end)
        pen.x = None
        return blanks.end()
    for run in _RUN.finditer(shape, start, end):
        pen.write(start, run.start())
        start = run.end() + (shape[run.end() : run.end() + 1] == " ")
        pen.write(run.end(), start)
        may_spill = run.end() + _growth(cells[run.start() : run.end()]) > len(shape)
        pen.out.append("\x1b[?7l" * may_spill)
        pen.write(*run.span())
        pen.out.append("\x1b[?7h" * may_spill)
        pen.x = None
    return start


def _growth(cells: list[Cell]) -> int:
    """The most columns that a terminal may add to these."""
    doubtful = (cell for cell in cells if DOUBTFUL.search(cell[0]))
    return sum(max(0, 2 * len(_NO_WIDTH.sub("", text)) - width) for text, width, _, _ in doubtful)


def may_grow(cell: Cell) -> bool:
    return _growth([cell]) > 0


def _shape(cells: list[Cell]) -> str:
    letters: list[str] = []
    for text, width, _, _ in cells:
        if not width:
            letters.append(letters[-1])
        else:
            letters.append("?" if DOUBTFUL.search(text) else {"": ".", " ": " "}.get(text, "x"))
    return "".join(letters)


def _whole_characters(cells: list[Cell]) -> list[Cell]:
    """Half of a wide character, which cropping or a shrink leaves, becomes an empty cell."""
    whole = list(cells)
    for x, (text, width, _, _) in enumerate(cells):
        if width == 1:
            continue
        if width == 2 and text == " " and x + 1 < len(cells):  # a wide one, in a charset without it
            whole[x] = whole[x + 1] = " ", 1, *cells[x][2:]
        elif width == 2 and text and x + 1 < len(cells) and not cells[x + 1][1]:
            whole[x + 1] = "", 0, *cells[x][2:]
        elif width == 2 or (not whole[x][1] and not (x and whole[x - 1][1] == 2)):
            whole[x] = EMPTY
    return whole


def wrap(last: list[Cell], following: Cell, columns: int) -> bytes:
    """After a row that ends in these two cells, goes on to the next as text does that runs over,
    so that the terminal can join them again when it is resized, or copied from."""
    text, width, style, protected = last[-1]
    if not width and last[0][1] == 2:
        text = last[0][0]
    elif not width and following[1] == 2:  # which did not fit
        return f"\x1b[{columns}G{_WIDE_SPACE}\r".encode()
    if DOUBTFUL.search(text):  # so the cursor may not be at the edge
        return b"\r\n"
    pen = _Pen([], None)
    if not text.strip(" "):
        pen.go(columns - 1)
        pen.take(style, protected)
        pen.out.append(" ")
        pen.take("", False)
    return "".join(pen.out).encode() + b" \r\x1b[X"
