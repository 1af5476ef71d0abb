"""Numbered signals, kept until the daemon has stored them."""

from __future__ import annotations

import os
import time
from collections import deque

from cooee.holder.link import Link, encode
from cooee.holder.loop import Loop
from cooee.system.launch import wake_daemon
from cooee.system.paths import Paths

# Past this many, only the latest signal of each type from the program's output is kept.
_CROWDED = 1000
_FULL = 64 << 20
_NOTICE_BACKLOG = 1 << 20


class Journal:
    def __init__(self, loop: Loop, paths: Paths) -> None:
        self.last = 0
        self.last_news = 0  # the last signal that a guard's `since` cares about
        self.daemon: Link | None = None
        self.entries: deque[tuple[int, bytes]] = deque()
        self._size = 0
        self._deferred: dict[str, dict[str, object]] = {}
        self._loop = loop
        self._paths = paths
        self._retry = 1.0

    @property
    def full(self) -> bool:
        return self._size > _FULL

    def add(self, kind: str, news: bool = True, **fields: object) -> int:
        self.last += 1
        if news:
            self.last_news = self.last
        line = encode({"type": kind, "seq": self.last, "at": time.time(), **fields})
        self.entries.append((self.last, line))
        self._size += len(line)
        if self.daemon:
            self.daemon.write(line)
        else:
            self._loop.later(0, self._summon)
        return self.last

    def add_latest(self, kind: str, **fields: object) -> None:
        """For signals that a program can produce without end."""
        self._deferred.pop(kind, None)
        if len(self.entries) < _CROWDED:
            self.add(kind, True, **fields)
        else:
            self._deferred[kind] = fields

    def notice(self, kind: str, **fields: object) -> None:
        """A signal that is not kept."""
        if self.daemon and len(self.daemon.queue) < _NOTICE_BACKLOG:
            self.daemon.send({"type": kind, "at": time.time(), **fields})

    def acknowledge(self, seq: int) -> None:
        while self.entries and self.entries[0][0] <= seq:
            self._size -= len(self.entries.popleft()[1])
        if len(self.entries) < _CROWDED:
            self.release()

    def release(self) -> None:
        deferred, self._deferred = self._deferred, {}
        for kind, fields in deferred.items():
            self.add(kind, True, **fields)

    def connect(self, daemon: Link, after: int) -> None:
        self.daemon = None
        self.acknowledge(after)
        self.daemon, self._retry = daemon, 1.0
        daemon.write(b"".join(line for _, line in self.entries))
        daemon.send({"type": "synced"})

    def disconnect(self, link: Link) -> None:
        if link is self.daemon:
            self.daemon = None
            self._loop.later(0.1, self._summon)

    def _summon(self) -> None:
        wanted = self.entries or os.path.exists(self._paths.wanted)
        if wanted and not self.daemon and wake_daemon(self._paths, dict(os.environ)):
            self._loop.later(self._retry, self._summon)
            self._retry = min(self._retry * 2, 600)
