"""What a key's escape code means in any keyboard layout, and how kitty's protocol writes it."""

SHIFT, ALT, CTRL = 1, 2, 4
_ALTERNATE_KEYS = 4  # of kitty's flags

# Where a terminal does not say which key of a US keyboard was pressed: Russian, Ukrainian, Greek
# and Hebrew.
_US_KEYS = dict(
    zip(
        "йцукенгшщзхъфывапролдячсмитьії" "ςερτυθιοπασδφγηξκλζχψωβνμ" "קראטוןםפשדגכעיחלךזסבהנמצ",
        "qwertyuiop[]asdfghjklzxcvbnms]" "wertyuiopasdfghjklzxcvbnm" "ertyuiopasdfghjklzxcvbnm",
        strict=True,
    )
)  # fmt: skip
# With Ctrl, these give the same byte in a terminal that has no key mode on.
_SAME_CONTROL = {"\\": "4", "]": "5", "^": "6", "_": "7-/"}
_SHIFTED_ON_US = {"^": "6", "_": "-"}


class Key:
    """`code` is the key's character, `shifted` what Shift made of it, and `base` the key in its
    place on a US keyboard. The last two are 0 if they are not known."""

    def __init__(self, modifiers: int, code: int, shifted: int = 0, base: int = 0) -> None:
        self.modifiers = modifiers
        self.code, self.shifted, self.base = map(_character, (code, shifted, base))
        if len(lower := self.code.lower()) == 1 and lower != self.code:  # as xterm gives it
            self.code, self.shifted = lower, self.code
            if modifiers == ALT:  # tmux leaves Shift out. With Ctrl, it is more likely Caps Lock
                self.modifiers |= SHIFT
        self.base = self.base or _US_KEYS.get(self.code, "")

    @property
    def latin(self) -> str:
        """Shortcuts go by the letter in a Latin layout such as Dvorak, and else by the place."""
        return self.code if self.code.isascii() else self.base

    def is_ctrl(self, wanted: str) -> bool:
        if self.modifiers == CTRL | SHIFT:  # the layout needs Shift for it
            if wanted.isalpha():
                return False
            if self.shifted.isascii() and self.shifted:
                return wanted == self.shifted
            return wanted in _SHIFTED_ON_US and self.latin in (wanted, _SHIFTED_ON_US[wanted])
        if self.modifiers != CTRL:
            return False
        if wanted.isalpha():
            return wanted == self.latin
        # Many layouts have no key for a backslash or a bracket, so its place on a US one counts.
        by_place = wanted == self.base and not "a" <= self.code <= "z"
        return by_place or self.code in (wanted, *_SAME_CONTROL.get(wanted, ""))

    def for_kitty(self, flags: int) -> bytes:
        code = "\x7f" if self.code == "\b" else self.code
        if self.modifiers in (0, SHIFT) and code.isprintable():
            return (self.shifted or (code.upper() if self.modifiers else code)).encode()
        if self.modifiers == CTRL and code in _SHIFTED_ON_US:
            return bytes([ord(code) & 0x1F])  # tmux's name for a byte that several keys send
        names = [str(ord(code))]
        if flags & _ALTERNATE_KEYS:
            shifted = self.shifted if self.modifiers & SHIFT and self.shifted != code else ""
            names += (each and str(ord(each)) for each in (shifted, self.base))
        return b"\x1b[%s;%du" % (":".join(names).rstrip(":").encode(), self.modifiers + 1)


def _character(code: int) -> str:
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else ""


def after_escape(text: str) -> Key | None:
    """The key that a terminal with no key mode sends as ESC and this character, if there is one."""
    if text in "\0\x1b\ufffd":
        return None
    if (code := ord(text)) < 0x20 and text not in "\b\t\r":
        return Key(ALT | CTRL, ord(chr(code + 0x40).lower()))
    return Key(ALT, code)
