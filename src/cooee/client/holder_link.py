"""An attaching client's connection to a holder, which may have been stopped or may hang."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import time

from cooee.core.errors import CooeeError, silent_holder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A holder that owes an answer is looked at this often. One that is only slow gets more time.
_LOOK, _PATIENCE = 1.0, 10.0


class HolderLink:
    def __init__(self, pid: int | None) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(_PATIENCE)  # its queues fill up while it is stopped
        self.hello: dict[str, Any] | None = None
        self.bye: dict[str, Any] | None = None
        self.ended = False
        self.copied = b""  # the latest OSC 52; the owner takes it
        self._pid, self._received = pid, b""
        self._asked_at: float | None = None

    def connect(self, path: str) -> bool:
        try:
            self.socket.connect(path)
        except (BlockingIOError, TimeoutError):
            raise self._silence() from None
        except OSError:
            return False
        self._asked_at = time.monotonic()  # for its hello
        return True

    def tell(self, message: dict[str, Any], fd: int | None = None) -> None:
        line = json.dumps(message).encode() + b"\n"
        try:
            if fd is None:
                self.socket.sendall(line)
            else:
                socket.send_fds(self.socket, [line], [fd])
        except ConnectionError:  # it has left, and its last word is still to be read
            pass
        except TimeoutError:
            raise self._silence() from None

    def ask(self, message: dict[str, Any]) -> None:
        """Send what it must answer. `check` raises if it does not."""
        self._asked_at = self._asked_at or time.monotonic()
        self.tell(message)

    def ping(self) -> None:
        if not self._asked_at:  # of the requests that have an answer, every release knows this one
            self.ask({"op": "screen", "styled": False, "scrollback": False})

    @property
    def next_check(self) -> float | None:
        """In seconds. None while it owes nothing."""
        if not self._asked_at:
            return None
        return _LOOK - (time.monotonic() - self._asked_at) % _LOOK

    def check(self) -> None:
        waited = time.monotonic() - self._asked_at if self._asked_at else 0
        # The last test is for when it is this process that has been held up.
        if waited >= _LOOK and (self._is_stopped() or waited >= _PATIENCE) and not self._speaks(0):
            raise self._silence()

    def receive(self) -> None:
        try:
            data = self.socket.recv(1 << 20)
        except ConnectionError:
            data = b""
        self._asked_at, self.ended = None, not data
        *lines, self._received = (self._received + data).split(b"\n")
        for message in map(json.loads, lines):
            if message["type"] == "hello":
                self.hello, self._pid = message, message["holder_pid"]
            elif message["type"] == "copy":
                self.copied = message["sequence"].encode("latin-1")
            elif message["type"] == "bye":
                self.bye, self.ended = message, True

    def let_old_holder_go(self) -> None:
        """A holder of version 0.1.0 uses the terminal until it reads that it must not, and when it
        is continued it may read or write there first. So it runs now, for as long as that takes."""
        if not (self.hello and self._pid) or self.hello.get("revocable") or not self._is_stopped():
            return
        with contextlib.suppress(OSError, CooeeError):
            os.kill(self._pid, signal.SIGCONT)
            try:
                self.tell({"op": "detach"})
                while not self.ended and self._speaks(_PATIENCE):
                    self.receive()
            finally:
                if not self.bye or self.bye["reason"] != "exit":
                    os.kill(self._pid, signal.SIGSTOP)

    def _speaks(self, within: float) -> bool:
        return bool(select.select([self.socket], [], [], within)[0])

    def _is_stopped(self) -> bool:
        from cooee.system import processes  # slow to load, and seldom needed

        return bool(self._pid and processes.is_stopped(self._pid))

    def _silence(self) -> CooeeError:
        return silent_holder(self._pid, self._is_stopped())
