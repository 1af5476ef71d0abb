"""A connection to the holder's socket, from the daemon or a client: one JSON object a line."""

from __future__ import annotations

import json
import socket
from collections.abc import Callable

from cooee.holder import faults
from cooee.holder.loop import Loop, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]

_LONGEST = 64 << 20
_BAD_MESSAGE = ValueError, LookupError, TypeError, AttributeError, OSError


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


class Link(Stream):
    def __init__(
        self,
        loop: Loop,
        connection: socket.socket,
        on_message: Callable[[Link, Message], None],
        on_close: Callable[[Link], None],
    ) -> None:
        self.fds: list[int] = []  # an attaching client passes its terminal
        self._line = bytearray()
        self._on_message = on_message
        super().__init__(loop, connection.detach(), self._split, lambda: on_close(self))

    def send(self, message: Message) -> None:
        self.write(encode(message))

    def receive(self) -> bytes:
        borrowed = socket.socket(fileno=self.fd)
        try:
            data, fds, _, _ = socket.recv_fds(borrowed, 65536, 1)
        finally:
            borrowed.detach()
        self.fds += fds
        return data

    def _split(self, data: bytes) -> None:
        self._line += data
        if b"\n" not in data and len(self._line) < _LONGEST:
            return
        *lines, self._line = self._line.split(b"\n")
        try:
            if not lines:
                raise ValueError("too long")
            for line in lines:
                self._on_message(self, json.loads(line))
        except Exception as error:  # noqa: BLE001
            if not isinstance(error, _BAD_MESSAGE):
                faults.log(error)
            # One bad message costs its sender the connection, and never the session its life.
            self.send({"type": "error", "message": repr(error)})
            self.close()
            self._on_close()
