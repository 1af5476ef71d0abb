"""Waiting for descriptors, with the interface of Linux's epoll."""

from __future__ import annotations

import select
import sys

READ, WRITE = 1, 4  # EPOLLIN and EPOLLOUT


class Selecting:
    """For macOS, where kqueue and poll do not work on every kind of terminal."""

    def __init__(self) -> None:
        self._wanted: dict[int, int] = {}

    def register(self, fd: int, events: int) -> None:
        self._wanted[fd] = events

    modify = register

    def unregister(self, fd: int) -> None:
        del self._wanted[fd]

    def poll(self, timeout: float | None) -> list[tuple[int, int]]:
        wanted = self._wanted
        readers, writers = ([fd for fd in wanted if wanted[fd] & it] for it in (READ, WRITE))
        readable, writable, _ = select.select(readers, writers, [], timeout)
        ready = {*readable, *writable}
        return [(fd, READ * (fd in readable) | WRITE * (fd in writable)) for fd in ready]


if sys.platform == "linux":
    poller = select.epoll
else:
    poller = Selecting
