"""Lending this terminal to a session's holder until the person leaves."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import termios
import tty
from collections.abc import Iterator

from cooee.client.connection import dial
from cooee.core.errors import CooeeError
from cooee.core.terminal import modes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cooee.client.alerts import Alerts, Listener
    from cooee.core.records import Attachment
    from cooee.system.paths import Paths

_RECONNECT = 1.0  # while the daemon is away
_FAREWELL_WAIT = 2.0
_LEAVE_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)


class Parting:
    """Why an attach ended: "detach", "left" (the arrow key), "exit" with its `code`, or "lost"."""

    def __init__(self, reason: str, code: int | None = None) -> None:
        self.reason, self.code = reason, code


def require_terminal() -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise CooeeError("attaching needs a terminal; use `cooee run` and `cooee peek` without one")


def attach(
    paths: Paths, target: Attachment, read_only: bool = False, alerts: Alerts | None = None
) -> Parting:
    require_terminal()
    if target["ssh"]:
        return _attach_over_ssh(target["ssh"], target["cwd"])
    if not (holder := dial(target["socket"])):
        return Parting("lost")
    key = target["detach_key"]
    request = {
        "op": "attach",
        "read_only": read_only,
        "detach_key": key,
        "left_arrow": target["left_arrow"],
        "hint": f"cooee: {'waking it; ' * target['woken']}Ctrl-{key.upper()} detaches"
        + (" (read-only)" if read_only else ""),
    }
    with holder, _raw_terminal() as (fd, cooked), _signals() as woken:
        request["termios"] = [*cooked[:6], [c if isinstance(c, int) else ord(c) for c in cooked[6]]]
        try:
            socket.send_fds(holder, [_line(request)], [fd])
            # Loaded only now, so that the screen does not wait for it.
            from cooee.client.alerts import Alerts, Listener

            alerts = alerts or Alerts(target["seq"], target["waiting"])
            with contextlib.closing(Listener(paths, alerts)) as listener:
                bye = _converse(holder, woken, listener)
        except ConnectionError:
            bye = None
        rest = (
            bye["rest"].encode("latin-1") if bye else modes.RESET_BLIND + modes.POP_TITLE + b"\r\n"
        )
        with contextlib.suppress(OSError), open(1, "wb", closefd=False) as out:
            os.set_blocking(fd, True)
            out.write(rest)
    return Parting(bye["reason"], bye["code"]) if bye else Parting("lost")


def _attach_over_ssh(argv: list[str], cwd: str) -> Parting:
    import subprocess

    from cooee.system import ssh

    try:
        status = subprocess.call(argv, cwd=cwd)
    except OSError as error:
        raise CooeeError(f"cannot run ssh: {error.strerror}") from None
    if status == ssh.FAILED or status < 0:  # so nothing there could give the terminal back
        os.write(1, modes.RESET_BLIND + modes.POP_TITLE + b"\r\n")
        return Parting("lost")
    reasons = {ssh.DETACHED: "detach", ssh.LEFT: "left"}
    return Parting(reasons[status]) if status in reasons else Parting("exit", status)


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _tell(holder: socket.socket, message: dict[str, Any]) -> None:
    with contextlib.suppress(ConnectionError):  # it has left, and its last word is still to be read
        holder.sendall(_line(message))


def _converse(holder: socket.socket, woken: int, listener: Listener) -> dict[str, Any] | None:
    received = b""
    while True:
        wire = listener.connect()
        ready = select.select(
            [holder.fileno(), woken, *wire], [], [], None if wire else _RECONNECT
        )[0]
        if woken in ready:
            resized = set(os.read(woken, 256)) == {signal.SIGWINCH}
            _tell(holder, {"op": "resize" if resized else "detach"})
            if not resized and not select.select([holder], [], [], _FAREWELL_WAIT)[0]:
                return None
        if wire and wire[0] in ready and (alert := listener.read()):
            _tell(holder, {"op": "aside", "text": alert})
        if holder.fileno() not in ready:
            continue
        if not (data := holder.recv(1 << 20)):
            return None
        *lines, received = (received + data).split(b"\n")
        for message in map(json.loads, lines):
            if message["type"] == "bye":
                return dict(message)


@contextlib.contextmanager
def _raw_terminal() -> Iterator[tuple[int, list[Any]]]:
    try:
        # Opened afresh, since the holder makes it non-blocking, which the shell must not share.
        fd = os.open(os.ttyname(0), os.O_RDWR | os.O_NOCTTY)
    except OSError:  # after `su`, it is another user's
        fd = os.dup(0)
    cooked = termios.tcgetattr(fd)
    tty.setraw(fd, termios.TCSADRAIN)
    try:
        yield fd, cooked
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(fd, termios.TCSADRAIN, cooked)
        os.close(fd)


@contextlib.contextmanager
def _signals() -> Iterator[int]:
    """A descriptor that gives the number of each signal that we handle."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    earlier_fd = signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    earlier = {each: signal.signal(each, lambda *_: None) for each in (signal.SIGWINCH, *_LEAVE_ON)}
    try:
        yield woken
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_fd)
        os.close(woken)
        os.close(wake)
