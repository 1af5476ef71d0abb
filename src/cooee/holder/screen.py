"""What a session's terminal shows, kept by libghostty-vt."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import (
    CDLL,
    _Pointer,
    byref,
    c_int,
    c_size_t,
    c_uint64,
    c_void_p,
    pointer,
    sizeof,
    string_at,
)

from cooee.core.terminal import colours
from cooee.holder import ghostty as g
from cooee.holder.cells import Cell, CellReader, is_dim
from cooee.holder.flood import Flood, is_plain
from cooee.holder.output_filter import OutputFilter

# About 10,000 rows of 120 columns. A cap in lines would halve the speed of plain text.
_SCROLLBACK_BYTES = 11_000_000
_RESIZE_BYTES = 3 * _SCROLLBACK_BYTES
_CELL_BYTES = 8
_SEQUENCE_BYTES = 1 << 20
_TEXT, _BACKGROUND = (229, 229, 229), (0, 0, 0)  # until a terminal has given its own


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
        self.colours: colours.Colours = {}
        self._lib = library
        self._reader, self._filter = CellReader(library), OutputFilter()
        self._terminal, self._flood = handle or c_void_p(), Flood()
        if handle:
            return
        _check(library.ghostty_terminal_new(None, byref(self._terminal), columns, rows))
        # The library keeps only the addresses of these.
        self._callbacks = (
            g.WritePty(self._on_reply),
            g.Bell(self._on_bell),
            g.ColorScheme(self._on_scheme),
        )
        for option, value in (
            (g.TERMINAL_OPT_WRITE_PTY, self._callbacks[0]),
            (g.TERMINAL_OPT_BELL, self._callbacks[1]),
            (g.TERMINAL_OPT_COLOR_SCHEME, self._callbacks[2]),
            (g.TERMINAL_OPT_SCROLLBACK_MAX_BYTES, byref(c_size_t(_SCROLLBACK_BYTES))),
            (g.TERMINAL_OPT_CONTINUATION_MAX_BYTES, byref(c_size_t(_SEQUENCE_BYTES))),
            # No repaint shows an image, and a small one can unpack to 400 MB.
            (g.TERMINAL_OPT_KITTY_IMAGE_STORAGE_LIMIT, byref(c_uint64(0))),
            (g.TERMINAL_OPT_APC_MAX_BYTES, byref(c_size_t(_SEQUENCE_BYTES))),
            (g.TERMINAL_OPT_COLOR_FOREGROUND, g.Rgb(*_TEXT)),
            (g.TERMINAL_OPT_COLOR_BACKGROUND, g.Rgb(*_BACKGROUND)),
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

    def _on_scheme(self, _terminal: int, _data: int, scheme: _Pointer[c_int]) -> bool:
        scheme[0] = g.COLOR_SCHEME_DARK if self.dark else g.COLOR_SCHEME_LIGHT
        return True

    def watch(self, on_key_modes: Callable[[], None], on_colour_query: Callable[[], None]) -> None:
        """They are called inside `feed`, before the sequence has had its effect."""
        self._filter.on_key_modes, self._filter.on_colour_query = on_key_modes, on_colour_query

    def set_colours(self, new: colours.Colours) -> None:
        """For answering queries. A colour that the program has set itself stays."""
        self.colours, terminal, palette = new, self._terminal, g.Palette()
        self._lib.ghostty_terminal_set(terminal, g.TERMINAL_OPT_COLOR_PALETTE, None)
        _check(
            self._lib.ghostty_terminal_get(terminal, g.TERMINAL_DATA_COLOR_PALETTE_DEFAULT, palette)
        )
        for index, name in enumerate(colours.PALETTE):
            if name in new:
                palette[index] = g.Rgb(*new[name])
        text = new.get(colours.TEXT, _TEXT if self.dark else _BACKGROUND)
        for option, value in (
            (g.TERMINAL_OPT_COLOR_FOREGROUND, g.Rgb(*text)),
            (g.TERMINAL_OPT_COLOR_BACKGROUND, g.Rgb(*new.get(colours.BACKGROUND, _BACKGROUND))),
            (g.TERMINAL_OPT_COLOR_CURSOR, g.Rgb(*new.get(colours.CURSOR, text))),
            (g.TERMINAL_OPT_COLOR_PALETTE, palette),
        ):
            _check(self._lib.ghostty_terminal_set(terminal, option, value))

    def close(self) -> None:
        self._lib.ghostty_terminal_free(self._handle)

    def feed(self, data: bytes) -> None:
        flood = self._flood
        if is_plain(data) and not flood.full and (flood.size or self.between_sequences):
            flood.add(data, _SCROLLBACK_BYTES // (_CELL_BYTES * self.columns) + self.rows)
        else:
            data = self._filter.feed(data, self.columns)
            self._parse(flood.take() + data if flood.size else data)
            # The filter does not know every spelling of a switch to 80 or 132 columns.
            if b"\x1b" in data and self._number(g.TERMINAL_DATA_COLS) != self.columns:
                self.resize(*self.size)

    def resize(self, columns: int, rows: int) -> None:
        # The library widens every row before it drops any, which could take gigabytes.
        if columns > self.columns:
            most = _RESIZE_BYTES // (_CELL_BYTES * columns)
            for limit in (byref(c_size_t(most)), None):
                self._lib.ghostty_terminal_set(
                    self._handle, g.TERMINAL_OPT_SCROLLBACK_MAX_LINES, limit
                )
        status = self._lib.ghostty_terminal_resize(self._handle, columns, rows, 8, 16)
        self.columns, self.rows = map(self._number, (g.TERMINAL_DATA_COLS, g.TERMINAL_DATA_ROWS))
        _check(status)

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
    def about_to_wrap(self) -> bool:
        return bool(self._number(g.TERMINAL_DATA_CURSOR_PENDING_WRAP))

    @property
    def protection(self) -> bytes:
        """The sequence with which the program last began protected text, if it ever has."""
        return self._filter.protection

    @property
    def clusters(self) -> bool:
        """Whether the program has set mode 2027, which the library is not told."""
        return self._filter.clusters

    @property
    def alternate(self) -> bool:
        return bool(self._number(g.TERMINAL_DATA_ACTIVE_SCREEN))

    @property
    def kitty_flags(self) -> int:
        return self._number(g.TERMINAL_DATA_KITTY_KEYBOARD_FLAGS)

    @property
    def other_keys(self) -> int:
        """The level of xterm's modifyOtherKeys."""
        return self._filter.other_keys

    @property
    def dark(self) -> bool:
        return colours.is_dark(self.colours.get(colours.BACKGROUND, _BACKGROUND))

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

    def styled_rows(self, top: int, bottom: int, unwrap: bool = False) -> bytes:
        return self._format(g.FORMATTER_FORMAT_VT, self._area(top, bottom, self.columns), unwrap)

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

    def cells(self, y: int, start: int = 0, end: int | None = None) -> list[Cell]:
        """Rows of the scrollback have a negative `y`, here and wherever a row is named."""
        end = self.columns if end is None else min(end, self.columns)
        return self._reader.read(self._ref(start, y), end - start)

    def characters(self, y: int) -> list[tuple[str, bool]]:
        """Each cell of a row, and whether it is dim."""
        return [(text[:1] or " ", is_dim(style)) for text, _, style, _ in self.cells(y)]

    def wraps(self, y: int) -> bool:
        """Whether this row's text ran over into the next."""
        row, value = c_uint64(), c_uint64()
        _check(self._lib.ghostty_grid_ref_row(byref(self._ref(0, y)), byref(row)))
        _check(self._lib.ghostty_row_get(row, g.ROW_DATA_WRAP, byref(value)))
        return bool(value.value)

    def _ref(self, x: int, y: int) -> g.GridRef:
        ref, point = g.GridRef(sizeof(g.GridRef)), g.Point(tag=g.POINT_TAG_ACTIVE, x=x, y=y)
        if y < 0:
            point.tag, point.y = g.POINT_TAG_SCREEN, self.total_rows - self.rows + y
        _check(self._lib.ghostty_terminal_grid_ref(self._handle, point, byref(ref)))
        return ref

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
