"""Bytes that put a screen on a person's terminal, and take it off again."""

from itertools import groupby

from cooee.core.terminal import modes
from cooee.holder.screen import Screen, ScreenError

_ENTER_ALTERNATE = b"\x1b[?1049h\x1b[H"
_ASCII = b"\x1b(B\x0f"
_INSERT = 4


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
    under.feed(modes.CANCEL + modes.LEAVE_ALTERNATE)
    painted = _history(under)
    under.close()
    return painted


def _history(screen: Screen) -> bytes:
    body = screen.styled(unwrap=True)
    if not body and screen.cursor == (0, 0):
        return b""
    # The formatter stops at the last text, and the blank rows below it decide what scrolls.
    blank_rows = screen.total_rows - 1 - screen.styled(unwrap=False).count(b"\r\n")
    fills = b"".join(_fills(screen, y, y, screen.columns) for y in range(screen.rows))
    return body + b"\r\n" * blank_rows + fills + _move(*screen.cursor)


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
    painted = b"".join(row(screen, top + at, at, width) for at in range(height))
    return painted + _move(min(x, width - 1), y - top)


def row(screen: Screen, y: int, at: int, width: int) -> bytes:
    text = screen.styled_row(y, width)
    return _move(0, at) + b"\x1b[0m\x1b[2K" + text + _fills(screen, y, at, width)


def _fills(screen: Screen, y: int, at: int, width: int) -> bytes:
    painted, x = b"", 0
    for colour, cells in groupby(screen.backgrounds(y, width)):
        length = len(list(cells))
        if colour:
            painted += _move(x, at) + b"\x1b[%sm\x1b[%dX\x1b[0m" % (colour, length)
        x += length
    return painted


def input_modes(screen: Screen) -> bytes:
    changed = (
        modes.set_mode(number, not usual)
        for number, usual in modes.DEFAULTS.items()
        if number != modes.ORIGIN and screen.mode(number) != usual
    )
    keypad = b"\x1b=" if screen.mode(modes.KEYPAD) else b""
    kitty = b"\x1b[>%du" % screen.kitty_flags if screen.kitty_flags else b""
    shape = b"\x1b[%d q" % number if (number := screen.cursor_shape()) else b""
    return b"".join(changed) + keypad + screen.extras("keyboard") + kitty + shape


def resume(screen: Screen) -> bytes:
    """All else that the program's next bytes rely on."""
    region = screen.extras("scrolling_region")
    cursor = screen.extras("cursor")
    if screen.mode(modes.ORIGIN):  # positions now count from the region's top
        top = int(region[2:].partition(b";")[0]) - 1 if region else 0
        x, y = screen.cursor
        cursor = modes.set_mode(modes.ORIGIN, True) + _move(x, y - top)
    insert = b"\x1b[4h" if screen.mode(_INSERT, ansi=True) else b""
    pen = screen.extras("style", "hyperlink", "charsets")
    return region + cursor + insert + pen + screen.unfinished()


def can_overlay(screen: Screen) -> bool:
    return screen.between_sequences and not screen.mode(modes.ORIGIN)


def label(text: str, columns: int) -> bytes:
    """`text` in the top right corner."""
    text = f" {text} "[: columns - 1]
    return _move(columns - 1 - len(text), 0) + b"\x1b[0;7m%s\x1b[0m" % text.encode()


def overlay(screen: Screen, text: str) -> bytes:
    """A label over a live screen. It avoids DECSC, whose one slot is the program's."""
    return _ASCII + label(text, screen.columns) + screen.extras("cursor", "style", "charsets")


def erase_overlay(screen: Screen) -> bytes:
    return _ASCII + row(screen, 0, 0, screen.columns) + screen.extras("cursor", "style", "charsets")


def undo(screen: Screen, used_kitty: bool) -> bytes:
    """Give back a terminal that is in step with `screen`, with its cursor on a fresh line."""
    out = b"" if screen.between_sequences else modes.CANCEL
    kitty = modes.RESET_KITTY if used_kitty or screen.kitty_flags else b""
    if screen.alternate:
        return out + kitty + modes.LEAVE_ALTERNATE + kitty + modes.RESET + b"\r"
    x, y = screen.cursor
    if screen.mode(modes.ORIGIN):
        out += modes.set_mode(modes.ORIGIN, False) + _move(x, y)
    text = screen.text(scrollback=False)
    below = max(y + bool(x), text.count("\n") + 1 if text else 0)
    return out + kitty + modes.RESET + b"\r" + b"\n" * (below - y)
