"""Asking a terminal for its colours, and reading what it says."""

import re

# By the start of the OSC that asks for each: text, background, cursor, and the 16 of the theme.
Colours = dict[str, tuple[int, int, int]]
TEXT, BACKGROUND, CURSOR = "10", "11", "12"
PALETTE = tuple(f"4;{index}" for index in range(16))
NAMES = TEXT, BACKGROUND, CURSOR, *PALETTE

QUERY = "".join(f"\x1b]{name};?\x1b\\" for name in NAMES).encode()
_REPLY = re.compile(
    rb"\x1b\]([\d;]+);rgba?:" + b"/".join([rb"([0-9a-fA-F]{1,4})"] * 3) + rb"[/\x07\x1b]"
)
ANY_REPLY = re.compile(rb"\x1b\][\d;]+;rgb:[^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[\?997;\dn")


def read(replies: bytes) -> Colours:
    return {
        name.decode(): (_byte(red), _byte(green), _byte(blue))
        for name, red, green, blue in _REPLY.findall(replies)
        if name.decode() in NAMES
    }


def _byte(digits: bytes) -> int:
    return int((digits * 2)[:2], 16)


def is_dark(colour: tuple[int, int, int]) -> bool:
    red, green, blue = colour
    return 0.299 * red + 0.587 * green + 0.114 * blue < 128
