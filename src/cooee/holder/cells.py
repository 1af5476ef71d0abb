"""Reads a row of the screen cell by cell, for where the library's formatter is not exact."""

from ctypes import CDLL, byref, c_size_t, c_uint32, c_uint64, sizeof

from cooee.holder import ghostty as g

# A cell's text, its width, its SGR parameters, and whether it is protected from erasing. The text
# is empty where nothing is written. The width is 0 where a wide character covers or skipped it.
Cell = tuple[str, int, str, bool]
EMPTY: Cell = ("", 1, "", False)

_KNOWN = 2000
_WIDTHS = {g.CELL_WIDE_NARROW: 1, g.CELL_WIDE_WIDE: 2}
_FLAGS = {
    "bold": "1",
    "faint": "2",
    "italic": "3",
    "blink": "5",
    "inverse": "7",
    "invisible": "8",
    "strikethrough": "9",
    "overline": "53",
}


class CellReader:
    def __init__(self, library: CDLL) -> None:
        self._lib = library
        # By a cell's bits, since each question costs a call: the cell as far as they tell, the
        # number of its style, and whether it has more code points.
        self._known: dict[int, tuple[Cell, int, bool]] = {}

    def read(self, ref: g.GridRef, count: int) -> list[Cell]:
        """From `ref` rightwards."""
        if len(self._known) > _KNOWN:
            self._known.clear()
        cells, bits = [], c_uint64()
        styles = {0: ""}  # a style's number holds only within its page
        read, arguments = self._lib.ghostty_grid_ref_cell, (byref(ref), byref(bits))
        for x in range(ref.x, ref.x + count):
            ref.x = x
            read(*arguments)
            if (known := self._known.get(bits.value)) is None:
                known = self._known[bits.value] = self._decode(bits)
            cell, style, is_cluster = known
            if style or is_cluster:
                if style not in styles:
                    styles[style] = self._style(ref)
                text = self._cluster(ref) if is_cluster else cell[0]
                cell = text, cell[1], styles[style], cell[3]
            cells.append(cell)
        return cells

    def _decode(self, bits: c_uint64) -> tuple[Cell, int, bool]:
        def get(key: int) -> int:
            value = c_uint64()
            self._lib.ghostty_cell_get(bits, key, byref(value))
            return value.value

        tag, code, colour = get(g.CELL_DATA_CONTENT_TAG), get(g.CELL_DATA_CODEPOINT), ""
        if tag == g.CELL_CONTENT_BG_COLOR_PALETTE:
            colour = _colour(48, g.STYLE_COLOR_PALETTE, get(g.CELL_DATA_COLOR_PALETTE))
        elif tag == g.CELL_CONTENT_BG_COLOR_RGB:
            colour = _colour(48, g.STYLE_COLOR_RGB, get(g.CELL_DATA_COLOR_RGB))
        width = _WIDTHS.get(get(g.CELL_DATA_WIDE), 0)
        if not code:
            return ("", width, colour, False), 0, False
        cell = chr(code), width, "", bool(get(g.CELL_DATA_PROTECTED))
        return cell, get(g.CELL_DATA_STYLE_ID), tag == g.CELL_CONTENT_CODEPOINT_GRAPHEME

    def _cluster(self, ref: g.GridRef) -> str:
        length = c_size_t()
        self._lib.ghostty_grid_ref_graphemes(byref(ref), None, 0, byref(length))
        codes = (c_uint32 * length.value)()
        self._lib.ghostty_grid_ref_graphemes(byref(ref), codes, length, byref(length))
        return "".join(map(chr, codes))

    def _style(self, ref: g.GridRef) -> str:
        style = g.Style(sizeof(g.Style))
        self._lib.ghostty_grid_ref_style(byref(ref), byref(style))
        parts = [number for name, number in _FLAGS.items() if getattr(style, name)]
        if style.underline:
            parts.append("4" if style.underline == 1 else f"4:{style.underline}")
        for base, each in ((38, style.fg_color), (48, style.bg_color), (58, style.underline_color)):
            if each.tag:
                parts.append(_colour(base, each.tag, each.value))
        return ";".join(parts)


def is_dim(style: str) -> bool:
    return f"{style};".startswith(("2;", "1;2;"))


def _colour(base: int, tag: int, value: int) -> str:
    """With colons for an underline's, since a terminal that lacks it would misread the rest."""
    red, green, blue = (value & 0xFFFFFF).to_bytes(3, "little")
    if tag == g.STYLE_COLOR_RGB:
        return f"58:2::{red}:{green}:{blue}" if base == 58 else f"{base};2;{red};{green};{blue}"
    index = value & 0xFF
    if base == 58:
        return f"58:5:{index}"
    return f"{base};5;{index}" if index > 15 else str(base - 8 + index % 8 + 60 * (index > 7))
