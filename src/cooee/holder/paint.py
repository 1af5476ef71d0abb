"""Bytes that put a screen on a person's terminal, and take it off again."""

import re

from cooee.core.terminal import modes
from cooee.holder import paint_row
from cooee.holder.output_filter import ISO_PROTECTION
from cooee.holder.screen import Screen, ScreenError

_ENTER_ALTERNATE = b"\x1b[?1049h\x1b[H"
_PLAIN_PEN = b"\x1b(B\x0f\x1b[0m\x1b[4l\x1b[?7h"
_INSERT = 4
_MARGINS = re.compile(rb"(?:\x1b\[(\d+);\d+r)?(?:\x1b\[(\d+);\d+s)?")
# The library's formatter is quick, but fills a gap in the style of the text before it. This finds
# spaces in a style that shows on them.
_VISIBLE_SPACE = re.compile(
    rb"\x1b\[(?:48;[\d;]+|[479]|4:\d|53)m(?:\x1b\[[1-9][\d;:]*m)*[^\x1b ]* "
)
# Reading cells is slow, so only the newest of the scrollback is checked for such rows.
_EXACT_ROWS, _EXACT_CELLS = 500, 60_000


def _move(x: int, y: int) -> bytes:
    return b"\x1b[%d;%dH" % (y + 1, x + 1)


def make_room(rows: int) -> bytes:
    """Scroll what the person had into their scrollback, rather than erase it."""
    return b"\r" + b"\n" * (rows - 1) + b"\x1b[H\x1b[J"


def primary(screen: Screen) -> bytes:
    """Scrollback and the primary screen, even from under the alternate one. Empty if blank."""
    if not screen.alternate:
        return _history(screen)
    try:
        under = screen.clone()
    except ScreenError:
        return b""
    try:
        under.feed(modes.CANCEL + modes.LEAVE_ALTERNATE)
        return _history(under)
    finally:
        under.close()


def _history(screen: Screen) -> bytes:
    """Each row takes exactly one of the terminal's, so the last of them are its screen."""
    painted = _scrollback(screen)
    painted += (_exact_line(screen, y, ends=y < screen.rows - 1) for y in range(screen.rows))
    if screen.cursor == (0, 0) and not any(line.strip(b"\r\n") for line in painted):
        return b""
    restore = modes.set_mode(modes.AUTOWRAP, screen.mode(modes.AUTOWRAP))
    return _plain_pen(screen) + b"".join(painted) + _move(*screen.cursor) + restore


def _scrollback(screen: Screen) -> list[bytes]:
    oldest = screen.rows - screen.total_rows
    top = max(oldest, -min(_EXACT_ROWS, _EXACT_CELLS // screen.columns))
    if not top:
        return []
    lines = screen.styled_rows(top, -1).split(b"\r\n")
    lines += [b""] * (-top - len(lines))  # the formatter stops at the last text
    painted = []
    if top > oldest:  # so the older part has to end in text, and should end a line
        ends = (y for y in range(top, 0) if lines[y] and not screen.wraps(y))
        end = next(ends, top)
        painted.append(screen.styled_rows(oldest, end, unwrap=True) + b"\r\n")
        top = end + 1
    for y in range(top, 0):
        if _is_exact(lines[y]):
            painted.append(lines[y] + (_wrap(screen, y) if screen.wraps(y) else b"\r\n"))
        else:
            painted.append(_exact_line(screen, y, ends=True))
    return painted


def _is_exact(line: bytes) -> bool:
    """Of the formatter's line for a row. It gives none for a row that has only a colour."""
    if not line or _VISIBLE_SPACE.search(line):
        return False
    return line.isascii() or not paint_row.DOUBTFUL.search(line.decode(errors="replace"))


def _exact_line(screen: Screen, y: int, ends: bool) -> bytes:
    line = paint_row.draw(screen.cells(y), screen.columns)
    if not ends:
        return line
    return line + (_wrap(screen, y) if screen.wraps(y) else b"\r\n")


def _wrap(screen: Screen, y: int) -> bytes:
    last, [following] = screen.cells(y, max(0, screen.columns - 2)), screen.cells(y + 1, 0, 1)
    return paint_row.wrap(last, following, screen.columns)


def _plain_pen(screen: Screen) -> bytes:
    return _PLAIN_PEN + (modes.UNPROTECT if screen.protection else b"")


def over_primary(screen: Screen, placed: bool) -> bytes:
    """The rest of a repaint. If not `placed`, the primary screen's cursor stays where it is."""
    if screen.alternate:
        return _ENTER_ALTERNATE + rows(screen, *screen.size) + input_modes(screen) + resume(screen)
    return input_modes(screen) + (resume(screen) if placed else screen.unfinished())


def switch(screen: Screen) -> bytes:
    """The screen in use and its input modes, for a terminal that has just been reset."""
    return (_ENTER_ALTERNATE if screen.alternate else b"") + input_modes(screen)


def rows(screen: Screen, columns: int, height: int) -> bytes:
    """The visible screen, cut to a terminal of this size so that the cursor is in view."""
    x, y = screen.cursor
    top = max(0, y + 1 - height)
    width, height = min(columns, screen.columns), min(height, screen.rows)
    painted = b"".join(_row(screen, top + at, at, columns) for at in range(height))
    restore = modes.set_mode(modes.AUTOWRAP, screen.mode(modes.AUTOWRAP))
    return _plain_pen(screen) + painted + _move(min(x, width - 1), y - top) + restore


def _row(screen: Screen, y: int, at: int, columns: int) -> bytes:
    return _move(0, at) + b"\x1b[2K" + paint_row.draw(screen.cells(y, 0, columns), columns)


def input_modes(screen: Screen) -> bytes:
    changed = (
        modes.set_mode(number, not usual)
        for number, usual in modes.DEFAULTS.items()
        if number != modes.ORIGIN and screen.mode(number) != usual
    )
    keypad = b"\x1b=" if screen.mode(modes.KEYPAD) else b""
    kitty = b"\x1b[>%du" % screen.kitty_flags if screen.kitty_flags else b""
    shape = b"\x1b[%d q" % number if (number := screen.cursor_shape()) else b""
    clusters = modes.set_mode(modes.CLUSTERS, True) if screen.clusters else b""
    keyboard = modes.modify_other_keys(screen.other_keys) if screen.other_keys else b""
    return b"".join(changed) + keypad + keyboard + kitty + shape + clusters


def resume(screen: Screen) -> bytes:
    """All else that the program's next bytes rely on."""
    region = screen.extras("scrolling_region")
    top = left = 0
    setup = modes.set_mode(modes.SIDE_MARGINS, True) if screen.mode(modes.SIDE_MARGINS) else b""
    setup += region
    if screen.mode(modes.ORIGIN) and (margins := _MARGINS.match(region)):
        top, left = (int(each or 1) - 1 for each in margins.groups())  # positions count from there
        setup += modes.set_mode(modes.ORIGIN, True)
    return setup + _cursor_and_pen(screen, left, top) + screen.unfinished()


def _cursor_and_pen(screen: Screen, left: int = 0, top: int = 0) -> bytes:
    x, y = screen.cursor
    cursor = _move(max(0, x - left), max(0, y - top))
    if screen.about_to_wrap:  # only writing the last character again brings that about
        cells = screen.cells(y, 0, x + 1)
        start = x - (x > 0 and not cells[x][1])
        if cells[start][0] and not paint_row.may_grow(cells[start]):
            cursor = _move(max(0, start - left), max(0, y - top))
            cursor += paint_row.draw(cells, screen.columns, start)
    wrap = modes.set_mode(modes.AUTOWRAP, screen.mode(modes.AUTOWRAP))
    insert = b"\x1b[4h" if screen.mode(_INSERT, ansi=True) else b""
    pen = screen.extras("style", "hyperlink", "charsets")
    # Protection of the ISO kind holds against every erase, and the kind last used counts for all.
    if screen.extras("protection"):
        pen += screen.protection
    elif screen.protection == ISO_PROTECTION:
        pen += ISO_PROTECTION + b"\x1bW"
    return cursor + wrap + insert + pen


def can_overlay(screen: Screen) -> bool:
    return screen.between_sequences and not any(
        map(screen.mode, (modes.ORIGIN, modes.SIDE_MARGINS))
    )


def label(text: str, columns: int) -> bytes:
    """`text` in the top right corner."""
    text = f" {text} "[: columns - 1]
    return _move(columns - 1 - len(text), 0) + b"\x1b[0;7m%s\x1b[0m" % text.encode()


def overlay(screen: Screen, text: str) -> bytes:
    """A label over a live screen. It avoids DECSC, whose one slot is the program's."""
    return _plain_pen(screen) + label(text, screen.columns) + _cursor_and_pen(screen)


def erase_overlay(screen: Screen) -> bytes:
    return _plain_pen(screen) + _row(screen, 0, 0, screen.columns) + _cursor_and_pen(screen)


def undo(screen: Screen, used_kitty: bool) -> bytes:
    """Give back a terminal that is in step with `screen`, with its cursor on a fresh line."""
    out = b"" if screen.between_sequences else modes.CANCEL
    if screen.clusters:  # not in every reset, since some terminals start with it on
        out += modes.set_mode(modes.CLUSTERS, False)
    kitty = modes.RESET_KITTY if used_kitty or screen.kitty_flags else b""
    if screen.alternate:
        return out + kitty + modes.LEAVE_ALTERNATE + kitty + modes.RESET + b"\r"
    x, y = screen.cursor
    if screen.mode(modes.ORIGIN):
        out += modes.set_mode(modes.ORIGIN, False) + _move(x, y)
    text = screen.text(scrollback=False)
    below = max(y + bool(x), text.count("\n") + 1 if text else 0)
    return out + kitty + modes.RESET + b"\r" + b"\n" * (below - y)
