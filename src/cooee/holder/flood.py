"""Plain text that comes faster than anyone looks. Lines that would only scroll out of the
scrollback again are never parsed, which is most of the cost of a flood."""

from collections import deque

_FLOOD = 1024  # in one read
_MOST = 4 << 20
# All that sets a mode, asks something or rings: ESC, BEL, ENQ, and the shifts between charsets.
_ACTIVE = b"\x1b", b"\x07", b"\x05", b"\x0e", b"\x0f"


def is_plain(data: bytes) -> bool:
    return len(data) >= _FLOOD and not any(map(data.__contains__, _ACTIVE))


class Flood:
    def __init__(self) -> None:
        self.size = 0
        self._pieces: deque[tuple[bytes, int]] = deque()
        self._lines = 0

    @property
    def full(self) -> bool:
        return self.size > _MOST

    def add(self, data: bytes, kept_lines: int) -> None:
        """The first piece stays, since it may end a character that the screen has begun."""
        self._pieces.append((data, lines := data.count(10)))
        self.size, self._lines = self.size + len(data), self._lines + lines
        while (
            len(self._pieces) > 2
            and self._lines - self._pieces[0][1] - self._pieces[1][1] > kept_lines
        ):
            dropped, lines = self._pieces[1]
            del self._pieces[1]
            self.size, self._lines = self.size - len(dropped), self._lines - lines

    def take(self) -> bytes:
        data = b"".join(piece for piece, _ in self._pieces)
        self._pieces.clear()
        self.size = self._lines = 0
        return data
