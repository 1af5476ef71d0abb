"""Following an agent's transcript as it grows, at a cost that depends only on what is new.

Its format is no promise of the agent's, so a line that cannot be read is skipped.
"""

import builtins
import contextlib
import math
import os
import stat
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")
_AT_ONCE = 1 << 20  # bytes. A longer line, such as an image, is skipped
# Where following begins, before the end. The hook that names the file may be heard late.
_LOOK_BACK = 256 << 10
_BACKLOG = 64 << 20  # more holds far more steps than are kept, so it is skipped


class Position(Struct):
    path: str = ""
    offset: int = 0
    since: float = 0  # earlier records are history, which a resume or a fork brings along
    caught_up: bool = False  # a record from after that has been read


class _Head(Struct):
    type: str
    timestamp: datetime | None = None


class Record(Struct, frozen=True):
    """Each reader decodes only the types and the fields that it needs."""

    type: str
    at: float | None
    line: Raw

    def read(self, kind: builtins.type[T]) -> T | None:
        """None if it has another shape."""
        try:
            return msgspec.json.decode(self.line, type=kind)
        except (ValueError, RecursionError):
            return None


class Follower:
    def __init__(self, position: Position) -> None:
        self._position = position
        self.has_more = False  # after a read

    def follow(self, path: str, now: float) -> None:
        if path != (it := self._position).path:
            it.path, it.offset, it.since, it.caught_up = path, 0, now, False
            with contextlib.suppress(OSError, ValueError):
                it.offset = max(0, os.path.getsize(path) - _LOOK_BACK)

    def read(self, until: float = math.inf) -> list[Record]:
        """The records that have been written since the last call, each once. It stops before one
        from after `until`, so that signals which are heard late still meet them in order."""
        data = self._new_bytes()
        self.has_more = len(data) == _AT_ONCE
        whole = data.rfind(b"\n") + 1
        if self.has_more and not whole:
            self._position.offset += len(data)
        found = []
        for line in data[:whole].split(b"\n")[:-1]:
            if record := self._parse(line):
                if (record.at or 0) > until:
                    self.has_more = False
                    break
                found.append(record)
            self._position.offset += len(line) + 1
        return found

    def _new_bytes(self) -> bytes:
        it = self._position
        try:
            with open(os.open(it.path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
                if not stat.S_ISREG((facts := os.fstat(file.fileno())).st_mode):
                    return b""
                it.offset = min(it.offset, facts.st_size)  # it has been cut short
                if facts.st_size - it.offset > _BACKLOG:
                    it.offset = facts.st_size - _LOOK_BACK
                return os.pread(file.fileno(), min(_AT_ONCE, facts.st_size - it.offset), it.offset)
        except (OSError, ValueError):
            return b""

    def _parse(self, line: bytes) -> Record | None:
        try:
            head = msgspec.json.decode(line, type=_Head)
            at = head.timestamp.timestamp() if head.timestamp else None
        except (ValueError, RecursionError, OverflowError):
            return None
        is_new = self._position.caught_up if at is None else at >= self._position.since
        self._position.caught_up |= is_new
        return Record(head.type, at, Raw(line)) if is_new else None
