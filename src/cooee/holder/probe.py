"""Finding out an attaching terminal's colours, and whether it has kitty's keyboard protocol."""

import re

from cooee.core.terminal import colours

# Every terminal answers the last, and in order. So all replies up to that one are ours, provided
# that this is written before any of the program's output.
QUERY = b"\x1b[?u" + colours.QUERY + b"\x1b[c"
KITTY_REPLY = re.compile(rb"\x1b\[\?\d+u")
LAST_REPLY = re.compile(rb"\x1b\[\?[\d;]*c")


class Probe:
    def __init__(self) -> None:
        self.done = self.speaks_kitty = False
        self.colours: colours.Colours = {}

    def take(self, replies: bytes) -> bool:
        """Whether they told it anything new."""
        found = colours.read(replies)
        is_new, self.colours = found.keys() - self.colours.keys(), found | self.colours
        self.speaks_kitty = self.speaks_kitty or bool(KITTY_REPLY.search(replies))
        self.done = bool(LAST_REPLY.search(replies))
        return self.done or bool(is_new)
