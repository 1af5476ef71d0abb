"""A repaint must leave a fresh terminal the same as one that saw every byte, now and later."""

import pytest

from cooee.core.terminal import modes
from cooee.holder import paint
from tests.support.terminal import screen

LINES = b"".join(b"line %d\r\n" % number for number in range(30))
CASES = {
    "scrollback": (LINES, b"more\r\n"),
    "blank rows below": (LINES + b"\r\n\r\n\r\n", b"x"),
    "cleared under scrollback": (LINES + b"\x1b[H\x1b[Jtop", b"x"),
    "soft wraps": (b"w" * 70 + b"\r\nend", b"x"),
    "about to wrap": (b"w" * 20, b"next"),
    "wide characters": ("界".encode() * 25, b"x"),
    "pen": (b"\x1b[1;31mred\x1b[0m plain \x1b[4;38;2;1;2;3m", b"styled"),
    "background only": (b"a\r\n\x1b[44m\x1b[K\x1b[0m\r\nb", b"x"),
    "gap after a colour": ("\x1b[44m界b\x1b[0m\x1b[3Cx\x1b[7my\x1b[0m\x1b[2Cz".encode(), b"x"),
    "alternate over primary": (LINES + b"$ \x1b[?1049h\x1b[2;3Halt", b"\x1b[?1049lback"),
    "scroll region": (b"top\x1b[2;4r\x1b[4;1Hin", b"\n\n\nx"),
    "origin mode": (b"top\x1b[2;4r\x1b[?6h\x1b[2;2Hin", b"x\x1b[Hy"),
    "insert mode": (b"abc\r\x1b[4h", b"x"),
    "input modes": (b"x\x1b[?1;1002;1004;1006;2004h\x1b[?25l\x1b=\x1b[>4;2m\x1b[>5u\x1b[6 q", b"y"),
    "half a sequence": (b"x\x1b[3", b"1mred"),
    "half a character": (b"x\xe7\x95", b"\x8c"),
    "line drawing": (b"\x1b(0qq", b"qq"),
}


def state(it):
    fills = [it.cells(y) for y in range(it.rows)]
    return (
        it.styled(unwrap=True),
        it.total_rows,
        it.cursor,
        it.alternate,
        fills,
        paint.input_modes(it),
    )


@pytest.mark.parametrize("case", CASES)
def test_repaint(case):
    before, after = CASES[case]
    original = screen(before)
    copy = screen(paint.primary(original) + paint.over_primary(original, placed=True))
    assert state(copy) == state(original)
    for each in (original, copy):
        each.feed(after)
    assert state(copy) == state(original)


@pytest.mark.parametrize("case", CASES)
def test_undo_gives_back_a_plain_terminal_and_a_fresh_line(case):
    it = screen(CASES[case][0])
    it.feed(paint.undo(it, used_kitty=False))
    assert (paint.input_modes(it), it.alternate, it.extras("scrolling_region")) == (b"", False, b"")
    assert not it.mode(modes.ORIGIN) and it.cursor[0] == 0
    it.feed(b"quit")
    assert it.styled_row(it.cursor[1], 4).endswith(b"quit")
    assert case == "alternate over primary" or it.text().endswith("\nquit")


@pytest.mark.parametrize(
    "case", [name for name in CASES if paint.can_overlay(screen(CASES[name][0]))]
)
def test_an_overlay_leaves_no_trace(case):
    before, after = CASES[case]
    original, shown = screen(before), screen(before)
    shown.feed(paint.overlay(original, "hint"))
    assert "hint" in shown.text()
    shown.feed(paint.erase_overlay(original) + after)
    original.feed(after)
    assert (shown.text(scrollback=False), shown.cursor) == (
        original.text(scrollback=False),
        original.cursor,
    )


def test_a_wide_character_cut_by_a_shrink_does_not_stop_the_repaint():
    it = screen("under\x1b[?1049h\x1b[Hxxxxxxxxx世".encode())
    it.resize(10, 5)
    assert (
        screen(paint.primary(it) + paint.over_primary(it, placed=True), 10, 5)
        .text()
        .startswith("xxxxxxxxx")
    )
