"""Splits what a terminal sends into keys, pastes and reports, in any of the key encodings."""

import re

from cooee.holder.key_codes import CTRL, SHIFT, Key, after_escape

KEY = "key"  # any that is not named below
ENTER = "enter"
CANCEL = "cancel"  # Ctrl-C and Ctrl-U, which drop a half-typed line
SUSPEND = "suspend"  # Ctrl-Z
LEFT = "left"
DETACH = "detach"
CLICK = "click"
PASSIVE = "passive"  # focus, pointer motion, the wheel, key releases, lone modifiers
REPLY = "reply"  # the terminal's answer to a query

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_TOKEN = re.compile(
    rb"[^\x00-\x1f]+"
    rb"|\x1b\[M..."  # an X10 mouse report
    rb"|\x1b\[(?!M)([0-?]*)([ -/]*[@-~])"
    rb"|\x1b[]P_][^\x07\x1b]*(?:\x07|\x1b\\)"
    rb"|\x1bO[@-~]"
    rb"|.",
    re.DOTALL,
)
_UNFINISHED = re.compile(
    rb"\x1b(?:O|\[M.{0,2}|\[[0-?]*[ -/]*|[]P_][^\x07\x1b]*\x1b?)?\Z", re.DOTALL
)
_LONGEST = 1 << 20  # a clipboard reply can be long
_CONTROLS = {b"\r": ENTER, b"\n": ENTER, b"\x03": CANCEL, b"\x15": CANCEL, b"\x1a": SUSPEND}
_ESCAPE = [(KEY, b"\x1b")]
_LOCKS = 64 | 128
_MODIFIER_KEYS = range(57441, 57455)


class Keys:
    def __init__(self, detach_key: str) -> None:
        """`detach_key` is the character that is pressed with Ctrl."""
        # The program's, if the terminal lacks that protocol. Keys are then rewritten in it.
        self.kitty_flags = 0
        self._detach_key = detach_key
        self._detach_byte = bytes([ord(detach_key) & 0x1F])
        self._held = b""
        self._paste_tail: bytes | None = None

    @property
    def patience(self) -> float:
        """How long to wait for more before `flush`; 0 if nothing waits."""
        if self._paste_tail is not None:
            return 5.0
        # Esc and Alt+[ are whole keys too, and must not feel slow.
        return 0 if not self._held else 0.025 if len(self._held) <= 2 else 0.5

    def flush(self) -> list[tuple[str, bytes]]:
        held, self._held, self._paste_tail = self._held, b"", None
        return [(KEY, held)] if held else []

    def feed(self, data: bytes) -> list[tuple[str, bytes]]:
        if data and not self._held and self._paste_tail is None and min(data) >= 0x20:
            return [(KEY, data)]  # as nearly every key is
        data, self._held = self._held + data, b""
        tokens: list[tuple[str, bytes]] = []
        at = 0
        while at < len(data):
            if self._paste_tail is not None:
                end = self._end_of_paste(self._paste_tail, data, at)
                tokens.append((KEY, data[at:end]))
            elif data[at] == 0x1B and len(data) - at < _LONGEST and _UNFINISHED.match(data, at):
                self._held = data[at:]
                break
            else:
                match = _TOKEN.match(data, at)
                assert match
                end = match.end()
                token = self._token(match)
                with_alt = self.kitty_flags and tokens[-1:] == _ESCAPE and token[0] != DETACH
                first = match[0][:4].decode(errors="replace")[0] if with_alt else ""
                if first and (key := after_escape(first)):
                    tokens[-1] = KEY, key.for_kitty(self.kitty_flags)
                    end = at + len(first.encode())
                else:
                    tokens.append(token)
                if match[0] == _PASTE_START:
                    self._paste_tail = b""
            at = end
        return tokens

    def _end_of_paste(self, tail: bytes, data: bytes, at: int) -> int:
        window = tail + data[at:]
        if (found := window.find(_PASTE_END)) < 0:
            self._paste_tail = window[1 - len(_PASTE_END) :]
            return len(data)
        self._paste_tail = None
        return at + found + len(_PASTE_END) - len(tail)

    def _token(self, match: re.Match[bytes]) -> tuple[str, bytes]:
        token = match[0]
        if not match[2]:
            return self._plain_kind(token), token
        if isinstance(key := _read_csi(match[1], match[2]), str):
            return key, token
        return self._key_kind(key), key.for_kitty(self.kitty_flags) if self.kitty_flags else token

    def _plain_kind(self, token: bytes) -> str:
        if token == self._detach_byte:
            return DETACH
        if token[0] != 0x1B or len(token) == 1:
            return _CONTROLS.get(token, KEY)
        if token[1:2] == b"O":
            return LEFT if token == b"\x1bOD" else KEY
        return _mouse_kind(token[3] - 32) if token[1:2] == b"[" else REPLY

    def _key_kind(self, key: Key) -> str:
        if key.is_ctrl(self._detach_key):
            return DETACH
        if key.modifiers == CTRL and "a" <= key.latin <= "z":
            return _CONTROLS.get(bytes([ord(key.latin) & 0x1F]), KEY)
        return ENTER if (key.code, key.modifiers) == ("\r", 0) else KEY


def _read_csi(parameters: bytes, final: bytes) -> Key | str:
    """A key that has a character, or else the sequence's kind."""
    if parameters[:1] in (b"?", b">", b"=") or final in (b"R", b"n", b"t", b"$y"):
        return REPLY
    if final in (b"I", b"O"):
        return PASSIVE
    numbers = [
        [int(each) if each.isdigit() else 0 for each in parameter.split(b":")]
        for parameter in parameters[:100].lstrip(b"<").split(b";")
    ]
    code = numbers[0][0]
    if final in (b"M", b"m"):
        return _mouse_kind(code)
    modifiers, event = [*numbers[1], 1][:2] if len(numbers) > 1 else (1, 1)
    modifiers = max(0, modifiers - 1) & ~_LOCKS
    if event == 3 or (final == b"u" and code in _MODIFIER_KEYS):
        return PASSIVE
    if final == b"D":
        return LEFT if modifiers == 0 and event <= 1 else KEY
    if final == b"u":
        key = Key(modifiers, *numbers[0][:3])
    elif final == b"~" and code == 27 and len(numbers) == 3:  # xterm's modifyOtherKeys
        code = numbers[2][0]  # which is what Shift has made of the key
        key = Key(modifiers, code, code if modifiers & SHIFT else 0)
    else:
        return KEY
    return key if key.code else KEY


def _mouse_kind(button: int) -> str:
    return PASSIVE if button & (32 | 64) else CLICK
