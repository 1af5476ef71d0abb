"""One terminal notification for each session that starts to wait, and one for a shared cause."""

import os
import socket
from collections.abc import Iterable

from cooee.client.connection import dial
from cooee.client.events import greeting
from cooee.core.text import one_line
from cooee.system.paths import Paths
from cooee.wire import events, frames


class Alerts:
    def __init__(self, seq: int, waiting: Iterable[str]) -> None:
        """`waiting` are the sessions that already waited as of event `seq`."""
        self.seq = seq
        self._waiting = set(waiting)
        self._asked: events.Asked | None = None
        self._causes: dict[str | None, str] = {}  # of open asks, by their ids

    def take(self, frame: frames.Frame) -> str:
        """What to write to the terminal. An event that comes by two routes counts once."""
        if not isinstance(frame, frames.EventFrame) or not frame.seq or frame.seq <= self.seq:
            return ""
        self.seq = frame.seq
        match event := frame.event:
            case events.Asked() if not getattr(frame.terminal, "number", frame.terminal):
                return notification("A script", event.question)
            case events.Asked():  # its session's change follows at once
                self._asked = event
            case events.AskSettled():
                self._causes.pop(event.ask_id, None)
            case events.SessionChanged():
                return self._on_change(event)
        return ""

    def _on_change(self, event: events.SessionChanged) -> str:
        asked, self._asked = self._asked or events.Asked(), None
        if event.state == "waiting":
            is_news = event.session not in self._waiting
            self._waiting.add(event.session)
        else:  # a failure has a cause, and a next step has none
            is_news = asked.cause is not None
            self._waiting.discard(event.session)
        if asked.cause:
            is_news &= asked.cause not in self._causes.values()
            self._causes[asked.ask_id] = asked.cause
        return notification(event.name, asked.question) if is_news else ""


def notification(who: str, question: str) -> str:
    """OSC 777 or 9, never both, since some terminals show both. The bell gets through tmux."""
    title, body = f"cooee: {one_line(who)} needs you", one_line(question[:200])
    if "VTE_VERSION" in os.environ or os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        return f"\x1b]777;notify;{title.replace(';', ',')};{body}\x1b\\\a"
    return f"\x1b]9;{title}: {body}\x1b\\\a"


class Listener:
    """The wire, for a caller with a `select` of its own. It never starts the daemon."""

    def __init__(self, paths: Paths, alerts: Alerts) -> None:
        self._paths, self._alerts = paths, alerts
        self._wire: socket.socket | None = None
        self._decoder = frames.Decoder()

    def connect(self) -> list[int]:
        """The descriptor to wait on, unless the daemon is away."""
        if not self._wire and (wire := dial(self._paths.wire_socket)):
            self._wire, self._decoder = wire, frames.Decoder()
            try:
                wire.sendall(greeting(self._alerts.seq))
            except OSError:
                self.close()
        return [self._wire.fileno()] if self._wire else []

    def read(self) -> str:
        assert self._wire
        try:
            data = self._wire.recv(1 << 16)
        except OSError:
            data = b""
        if not data:
            self.close()
        return "".join(map(self._alerts.take, self._decoder.feed(data)))

    def close(self) -> None:
        if self._wire:
            self._wire.close()
            self._wire = None
