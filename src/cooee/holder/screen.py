"""What a session's terminal shows, kept by libghostty-vt."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from ctypes import (
    CDLL,
    byref,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    pointer,
    sizeof,
    string_at,
)

from cooee.holder import ghostty as g
from cooee.holder.flood import Flood, is_plain

# About 10,000 rows of 120 columns. A cap in lines would halve the speed of plain text.
_SCROLLBACK_BYTES = 11_000_000
_CELL_BYTES = 8
_KNOWN_CELLS = 2000
_PLAIN, _STYLED, _EMPTY = b"plain", b"styled", b"empty"
_SEQUENCE_BYTES = 1 << 20


class ScreenError(Exception):
    pass


def _check(status: int) -> None:
    if status:
        raise ScreenError(f"libghostty-vt gave status {status}")


class Screen:
    def __init__(
        self, library: CDLL, columns: int, rows: int, handle: c_void_p | None = None
    ) -> None:
        self.columns, self.rows = columns, rows
        self.replies = bytearray()  # to the program's queries; the owner takes them
        self.rang = False
        self._lib = library
        self._kinds: dict[int, bytes] = {}  # of cells, by their bits: each question costs a call
        self._terminal, self._flood = handle or c_void_p(), Flood()
        if handle:
            return
        _check(library.ghostty_terminal_new(None, byref(self._terminal), columns, rows))
        # The library keeps only the addresses of these.
        self._callbacks = g.WritePty(self._on_reply), g.Bell(self._on_bell)
        for option, value in (
            (g.TERMINAL_OPT_WRITE_PTY, self._callbacks[0]),
            (g.TERMINAL_OPT_BELL, self._callbacks[1]),
            (g.TERMINAL_OPT_SCROLLBACK_MAX_BYTES, byref(c_size_t(_SCROLLBACK_BYTES))),
            (g.TERMINAL_OPT_CONTINUATION_MAX_BYTES, byref(c_size_t(_SEQUENCE_BYTES))),
            (g.TERMINAL_OPT_COLOR_FOREGROUND, g.Rgb(229, 229, 229)),
            (g.TERMINAL_OPT_COLOR_BACKGROUND, g.Rgb(0, 0, 0)),
        ):
            _check(library.ghostty_terminal_set(self._handle, option, value))

    @property
    def _handle(self) -> c_void_p:
        """Whoever looks at the screen sees all that it has been fed."""
        if self._flood.size:
            self._parse(self._flood.take())
        return self._terminal

    def _parse(self, data: bytes) -> None:
        self._lib.ghostty_terminal_vt_write(self._terminal, data, len(data))

    def _on_reply(self, _terminal: int, _data: int, address: int, size: int) -> None:
        self.replies += string_at(address, size)

    def _on_bell(self, _terminal: int, _data: int) -> None:
        self.rang = True

    def close(self) -> None:
        self._lib.ghostty_terminal_free(self._handle)

    def feed(self, data: bytes) -> None:
        flood = self._flood
        if is_plain(data) and not flood.full and (flood.size or self.between_sequences):
            flood.add(data, _SCROLLBACK_BYTES // (_CELL_BYTES * self.columns) + self.rows)
        else:
            self._parse(flood.take() + data if flood.size else data)

    def resize(self, columns: int, rows: int) -> None:
        _check(self._lib.ghostty_terminal_resize(self._handle, columns, rows, 8, 16))
        self.columns, self.rows = columns, rows

    def compress(self) -> None:
        mode = g.TERMINAL_COMPRESSION_MODE_FULL
        self._lib.ghostty_terminal_compress(self._handle, mode, byref(c_int()))

    def clone(self) -> Screen:
        """Fails while a shrink has cut a wide character on a screen that does not reflow."""
        saved = self._allocated(self._lib.ghostty_snapshot_encode_alloc, self._handle)
        decoder, handle = c_void_p(), c_void_p()
        _check(self._lib.ghostty_snapshot_decoder_new_buf(None, byref(decoder), saved, len(saved)))
        try:
            _check(self._lib.ghostty_snapshot_decoder_decode(decoder, byref(handle)))
        finally:
            self._lib.ghostty_snapshot_decoder_free(decoder)
        return Screen(self._lib, self.columns, self.rows, handle)

    # State

    def _number(self, key: int) -> int:
        # Wide enough for any of them, and every platform with a wheel is little-endian.
        value = c_uint64()
        _check(self._lib.ghostty_terminal_get(self._handle, key, byref(value)))
        return value.value

    @property
    def size(self) -> tuple[int, int]:
        return self.columns, self.rows

    @property
    def cursor(self) -> tuple[int, int]:
        return self._number(g.TERMINAL_DATA_CURSOR_X), self._number(g.TERMINAL_DATA_CURSOR_Y)

    @property
    def alternate(self) -> bool:
        return bool(self._number(g.TERMINAL_DATA_ACTIVE_SCREEN))

    @property
    def kitty_flags(self) -> int:
        return self._number(g.TERMINAL_DATA_KITTY_KEYBOARD_FLAGS)

    @property
    def total_rows(self) -> int:
        return self._number(g.TERMINAL_DATA_TOTAL_ROWS)

    @property
    def between_sequences(self) -> bool:
        return bool(self._number(g.TERMINAL_DATA_VT_GROUND))

    def mode(self, number: int, ansi: bool = False) -> bool:
        query = g.TerminalModeConfig(number | (0x8000 if ansi else 0))
        _check(self._lib.ghostty_terminal_get(self._handle, g.TERMINAL_DATA_MODE, byref(query)))
        return bool(query.value)

    def unfinished(self) -> bytes:
        """The start of a sequence whose end has not come yet."""
        try:
            return self._allocated(self._lib.ghostty_terminal_continuation_alloc, self._handle)
        except ScreenError:  # longer than we keep
            return b""

    def cursor_shape(self) -> int:
        """As DECSCUSR numbers it. A block gives 0, which leaves it to the person's terminal."""
        state, style = c_void_p(), c_int()
        _check(self._lib.ghostty_render_state_new(None, byref(state)))
        self._lib.ghostty_render_state_update(state, self._handle)
        key = g.RENDER_STATE_DATA_CURSOR_VISUAL_STYLE
        self._lib.ghostty_render_state_get(state, key, byref(style))
        self._lib.ghostty_render_state_free(state)
        steady = {
            g.RENDER_STATE_CURSOR_VISUAL_STYLE_UNDERLINE: 4,
            g.RENDER_STATE_CURSOR_VISUAL_STYLE_BAR: 6,
        }.get(style.value)
        return steady - self.mode(12) if steady else 0

    # Contents

    def text(self, scrollback: bool = True) -> str:
        area = None if scrollback else self._area(0, self.rows - 1, self.columns)
        plain = self._format(g.FORMATTER_FORMAT_PLAIN, area, unwrap=scrollback)
        return plain.decode(errors="replace").rstrip()

    def styled(self, unwrap: bool) -> bytes:
        """Scrollback and screen, down to the last row with text."""
        return self._format(g.FORMATTER_FORMAT_VT, None, unwrap=unwrap)

    def styled_text(self) -> str:
        rows = (self.styled_row(y, self.columns) for y in range(self.rows))
        return b"\n".join(rows).decode(errors="replace").rstrip("\n")

    def styled_row(self, y: int, width: int) -> bytes:
        return self._format(g.FORMATTER_FORMAT_VT, self._area(y, y, width))

    def extras(self, *names: str) -> bytes:
        """The sequences that restore the formatter's extras of these names."""
        corner = self._area(0, 0, 1)
        cell = self._format(g.FORMATTER_FORMAT_VT, corner)
        return self._format(g.FORMATTER_FORMAT_VT, corner, extras=names).removeprefix(cell)

    def characters(self, y: int) -> Iterator[tuple[str, bool]]:
        """Each cell of a row, and whether it is dim."""
        code, style = c_uint32(), g.Style(sizeof(g.Style))
        for ref, cell in self._cells(y, self.columns):
            self._lib.ghostty_cell_get(cell, g.CELL_DATA_CODEPOINT, byref(code))
            self._lib.ghostty_grid_ref_style(byref(ref), byref(style))
            yield chr(code.value or 32), style.faint

    def backgrounds(self, y: int, width: int) -> list[bytes]:
        """For each cell with no text that the formatter gets wrong, its SGR background. It leaves
        out one that holds only a colour, and fills a gap between texts in the first one's style."""
        found = [b""] * width
        gap: list[int] | None = None  # the empty cells since styled text
        if len(self._kinds) > _KNOWN_CELLS:
            self._kinds.clear()
        for x, (_, cell) in enumerate(self._cells(y, width)):
            if (kind := self._kinds.get(cell.value)) is None:
                kind = self._kinds[cell.value] = self._kind(cell)
            if kind is _PLAIN or kind is _STYLED:
                for place in gap or ():
                    found[place] = b"49"
                gap = [] if kind is _STYLED else None
            elif kind is not _EMPTY:
                found[x] = kind
            elif gap is not None:
                gap.append(x)
        return found

    def _kind(self, cell: c_uint64) -> bytes:
        """One of the three kinds, else its background."""
        if self._of_cell(cell, g.CELL_DATA_HAS_TEXT):
            return _STYLED if self._of_cell(cell, g.CELL_DATA_HAS_STYLING) else _PLAIN
        tag = self._of_cell(cell, g.CELL_DATA_CONTENT_TAG)
        if tag == g.CELL_CONTENT_BG_COLOR_PALETTE:
            return b"48;5;%d" % self._of_cell(cell, g.CELL_DATA_COLOR_PALETTE)
        if tag == g.CELL_CONTENT_BG_COLOR_RGB:
            colour = self._of_cell(cell, g.CELL_DATA_COLOR_RGB).to_bytes(3, "little")
            return b"48;2;%d;%d;%d" % tuple(colour)
        return b"" if self._of_cell(cell, g.CELL_DATA_WIDE) else _EMPTY

    def _of_cell(self, cell: c_uint64, key: int) -> int:
        value = c_uint64()
        self._lib.ghostty_cell_get(cell, key, byref(value))
        return value.value

    def _ref(self, x: int, y: int) -> g.GridRef:
        ref, point = g.GridRef(sizeof(g.GridRef)), g.Point(tag=g.POINT_TAG_ACTIVE, x=x, y=y)
        _check(self._lib.ghostty_terminal_grid_ref(self._handle, point, byref(ref)))
        return ref

    def _cells(self, y: int, width: int) -> Iterator[tuple[g.GridRef, c_uint64]]:
        ref, cell = self._ref(0, y), c_uint64()
        read, arguments = self._lib.ghostty_grid_ref_cell, (byref(ref), byref(cell))
        for x in range(width):
            ref.x = x
            read(*arguments)
            yield ref, cell

    def _area(self, top: int, bottom: int, width: int) -> g.Selection:
        return g.Selection(sizeof(g.Selection), self._ref(0, top), self._ref(width - 1, bottom))

    def _format(
        self,
        emit: int,
        area: g.Selection | None,
        unwrap: bool = False,
        extras: tuple[str, ...] = (),
    ) -> bytes:
        options = g.FormatterTerminalOptions(emit=emit, unwrap=unwrap)
        options.trim = emit == g.FORMATTER_FORMAT_PLAIN
        for part in (options, options.extra, options.extra.screen):
            part.size = sizeof(part)
        for name in extras:
            setattr(
                options.extra if hasattr(options.extra, name) else options.extra.screen, name, 1
            )
        if area:
            options.selection = pointer(area)
        formatter = c_void_p()
        _check(
            self._lib.ghostty_formatter_terminal_new(None, byref(formatter), self._handle, options)
        )
        try:
            return self._allocated(self._lib.ghostty_formatter_format_alloc, formatter)
        finally:
            self._lib.ghostty_formatter_free(formatter)

    def _allocated(self, call: Callable[..., int], source: c_void_p) -> bytes:
        address, size = c_void_p(), c_size_t()
        _check(call(source, None, byref(address), byref(size)))
        if not size.value:
            return b""
        data = string_at(address, size.value)
        self._lib.ghostty_free(None, address, size)
        return data
