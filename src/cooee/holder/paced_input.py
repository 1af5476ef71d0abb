"""Typing that only the program in the foreground may get.

Input that nobody reads stays queued for whoever reads next, which may be a shell. So each piece
must be read before the next is typed, and whatever is not read is taken back.
"""

import termios
import time
from collections.abc import Callable

from cooee.holder.loop import Loop
from cooee.holder.program import Program
from cooee.system import terminal

_READ_WITHIN = 1.0
_LOOK = 0.001  # the system has no event for input having been read
_KILL_LINE = b"\x15"
# For a program that has had enough to hand the terminal back before Enter follows.
_BEFORE_LAST = 0.05


class PacedInput:
    def __init__(
        self, loop: Loop, program: Program, pieces: list[bytes], done: Callable[[str | None], None]
    ) -> None:
        """`done` gets None, "unread" or "partly_read"."""
        self._loop, self._program, self._done = loop, program, done
        self._pieces, self._next = pieces, 0
        self._reader = self._who_reads()
        self._typed_at, self._was_open = 0.0, False
        self._type()

    def finish(self) -> None:
        """Wait no longer."""
        self._loop.cancel(self._check)
        self._conclude(self.is_read)

    @property
    def is_read(self) -> bool:
        return self._next == len(self._pieces) and self._all_read()

    def _who_reads(self) -> object:
        """A program that takes over without a group of its own still sets the terminal up anew."""
        try:
            return self._program.foreground(), termios.tcgetattr(self._program.master)
        except termios.error:
            return None

    def _all_read(self) -> bool:
        """Where the terminal went with its program, an exit after the typing counts as reading."""
        waiting = terminal.has_input(self._program.slave)
        return not self._program.backlog and (self._was_open if waiting is None else not waiting)

    def _type(self) -> None:
        self._was_open = terminal.has_input(self._program.slave) is not None
        self._program.write(self._pieces[self._next])
        self._next, self._typed_at = self._next + 1, time.monotonic()
        self._loop.later(_LOOK, self._check)

    def _check(self) -> None:
        waited, left = time.monotonic() - self._typed_at, len(self._pieces) - self._next
        read = self._all_read()
        if read and not left:
            self._conclude(True)
        elif self._who_reads() != self._reader or (not read and waited > _READ_WITHIN):
            self._conclude(False)
        elif not read or (left == 1 and waited < _BEFORE_LAST):
            self._loop.later(min(waited, 0.01), self._check)
        else:
            self._type()

    def _conclude(self, whole: bool) -> None:
        if whole:
            self._done(None)
            return
        some_read = self._next > 1 or self._all_read()
        self._program.drop_input()
        if some_read:
            self._program.write(_KILL_LINE)
        self._done("partly_read" if some_read else "unread")
