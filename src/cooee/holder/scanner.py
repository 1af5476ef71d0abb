"""Finds OSC sequences in a program's output, however it is split across reads.

libghostty-vt reports some of them too, but cuts a title at 1,024 bytes: less than a question.
"""

import re

LIMIT = 16 * 1024  # a question and its options at their limits; the rest is dropped
COPY, COPY_LIMIT = b"52;", 1 << 20  # for the clipboard; tmux takes no more either
_START = b"\x1b]"
# As in a terminal, BEL or any ESC ends the sequence, and CAN or SUB cancels it.
_END = re.compile(rb"[\x07\x18\x1a\x1b]")


class Scanner:
    def __init__(self) -> None:
        self._body: bytes | None = None
        self._escape = False

    def feed(self, data: bytes) -> list[bytes]:
        """The bodies of the sequences that end in `data`."""
        if self._escape:
            data = b"\x1b" + data
        self._escape = data.endswith(b"\x1b")
        found: list[bytes] = []
        if self._body is None and b"\x1b" not in data:
            return found
        at = 0
        while True:
            if self._body is None:
                if (at := data.find(_START, at)) < 0:
                    return found
                at, self._body = at + len(_START), b""
            end = _END.search(data, at)
            stop = end.start() if end else len(data)
            is_copy = (self._body[:3] + data[at : at + 3]).startswith(COPY)
            room = (COPY_LIMIT if is_copy else LIMIT) - len(self._body)
            self._body += data[at : min(stop, at + room)]
            if not end:
                return found
            if end[0] in b"\x07\x1b":
                found.append(self._body)
            at, self._body = stop, None
