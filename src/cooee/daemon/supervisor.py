"""Follows one session's holder: its signals in, our orders out, and the session's timers."""

import asyncio
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence

import msgspec

from cooee.core import signals
from cooee.core.model import Process
from cooee.core.signals import Signal
from cooee.daemon import holders
from cooee.daemon.books import SessionBook
from cooee.daemon.hub import Hub
from cooee.holder import PROTOCOL
from cooee.system import processes
from cooee.system.paths import Paths, remove
from cooee.wire import events

log = logging.getLogger(__name__)
_STORE_RETRY = 2.0


class Supervisor:
    def __init__(
        self, book: SessionBook, paths: Paths, hub: Hub, on_input: Callable[[], None]
    ) -> None:
        self.book = book
        self._on_input = on_input
        self.folder, self.socket = paths.session(book.id), paths.holder_socket(book.id)
        self.synced = False  # all that the holder had kept is stored
        self.start_error: str | None = None
        self._hub = hub
        self._writer: asyncio.StreamWriter | None = None
        self._sent: set[str] = set()
        self._acknowledged = 0
        self._timer: asyncio.TimerHandle | None = None
        book.after_change.append(self._act)

    async def run(self) -> None:
        """Returns when the session's process has ended."""
        while not self.book.session.ended:
            try:
                await self._follow()
                await self._conclude()
            except sqlite3.Error:
                # The holder keeps its journal until we acknowledge it, so nothing is lost.
                log.exception("cannot store the state of session %s", self.book.id)
                await asyncio.sleep(_STORE_RETRY)

    async def _follow(self) -> None:
        try:
            reader, writer = await asyncio.open_unix_connection(self.socket)
        except OSError:
            return
        self._writer, self._sent, self._acknowledged = writer, set(), self.book.session.cursor
        self._send({"op": "follow", "after": self._acknowledged})
        try:
            partial = bytearray()
            while data := await reader.read(1 << 18):
                partial += data
                if b"\n" in data:
                    *lines, partial = partial.split(b"\n")
                    self._receive([json.loads(line) for line in lines])
        except ConnectionError:
            pass
        finally:
            self._writer, self.synced = None, False
            writer.close()
            if self._timer:
                self._timer.cancel()

    async def _conclude(self) -> None:
        """The connection has ended. Either the holder has left word, or it died."""
        book = self.book
        if remains := holders.remains(self.folder):
            self.start_error = remains.error
            self._apply([holders.to_signal(each) for each in remains.signals])
        elif (
            not book.session.ended and book.session.holder and processes.alive(book.session.holder)
        ):
            try:  # it is on its way out, or out of reach for now
                await asyncio.wait_for(processes.wait_for_exit(book.session.holder), _STORE_RETRY)
            except TimeoutError:
                log.warning("cannot reach the holder of session %s", book.id)
            return
        if not book.session.ended:
            if orphan := book.session.process:  # nobody could ever reach it again
                await processes.end([orphan])
            with book.change():
                book.session.note = (
                    self.start_error or "its holder is gone: killed, or the machine restarted"
                )
                book.ledger.exited(None)
            remove(self.socket)

    def _receive(self, messages: list[dict[str, object]]) -> None:
        batch: list[Signal] = []
        for message in messages:
            match message:
                case {
                    "type": "hello",
                    "protocol": int(version),
                    "pid": int(pid),
                    "holder_pid": int(holder),
                }:
                    if version > PROTOCOL:
                        log.warning("session %s has holder protocol %d", self.book.id, version)
                    self._greet(pid, holder)
                case {"type": "synced"}:
                    self._apply(batch)
                    batch, self.synced = [], True
                    with self.book.change():
                        pass
                case {"type": "input"}:
                    self._on_input()
                case _:
                    signal = holders.to_signal(message)
                    if event := _passing_event(signal):
                        self._hub.flash(self.book.session.terminal, event)
                    if signal.seq or (
                        isinstance(signal, signals.Quiet) and self.book.adapter.ROUTES
                    ):
                        batch.append(signal)
        self._apply(batch)

    def _greet(self, pid: int, holder: int) -> None:
        session = self.book.session
        if session.holder is None:
            with self.book.change():
                # The program may have ended already, and its exit is then on its way.
                session.process = processes.identify(pid) or Process(pid, 0)
                session.holder = processes.identify(holder)

    def _apply(self, batch: Sequence[Signal]) -> None:
        if not batch:
            return
        try:
            with self.book.change():
                for signal in batch:
                    self._take(signal)
        except sqlite3.Error:
            raise
        except Exception:
            # What an agent sends can change with any version, and must not end its session.
            if len(batch) > 1:
                for signal in batch:
                    self._apply([signal])
                return
            log.exception(
                "skipped a %s signal of session %s", type(batch[0]).__name__, self.book.id
            )
            with self.book.change():
                self.book.session.cursor = max(self.book.session.cursor, batch[0].seq)

    def _take(self, signal: Signal) -> None:
        session, ledger = self.book.session, self.book.ledger
        if session.ended or 0 < signal.seq <= session.cursor:
            return
        session.cursor = signal.seq or session.cursor
        ledger.asks.now = signal.at or ledger.now
        match signal:
            case signals.Result():
                if (order := session.orders.pop(signal.op, None)) is None:
                    return
                if signal.refused == "typing" or (
                    signal.refused == "draft" and not order.guard.draft
                ):
                    session.obstacle = signal.refused
                self._sent.discard(signal.op)
                if not order.pressed:
                    self.book.adapter.on_result(signal.op.partition("#")[0], signal)
                return
            case signals.Exit():
                ledger.exited(signal.code)
                return
            case signals.Ready():
                session.obstacle = None
            case signals.Clients():
                session.attached = signal.typing
                ledger.seen()
            case signals.Typed():
                ledger.seen()
        self.book.adapter.on_signal(signal)

    def _act(self) -> None:
        """A change is committed: tell the holder, and set the next timer."""
        session = self.book.session
        if self._timer:
            self._timer.cancel()
        if not self.synced:
            return
        if session.cursor > self._acknowledged:
            self._acknowledged = session.cursor
            self._send({"op": "ack", "seq": session.cursor})
        # After a restart they are all sent again. The holder carries out each only once.
        for op, order in session.orders.items():
            if op not in self._sent:
                self._sent.add(op)
                self._send({"op": "order", "id": op, "order": order})
        if session.stopping and "stop" not in self._sent:
            self._sent.add("stop")
            self._send({"op": "stop"})
        if session.timers:
            delay = min(session.timers.values()) - time.time()
            self._timer = asyncio.get_running_loop().call_later(delay, self._ring)

    def _ring(self) -> None:
        book = self.book
        name = min(book.session.timers, key=book.session.timers.__getitem__)
        try:
            with book.change():
                del book.session.timers[name]
                book.ledger.rung = name
                book.adapter.on_timer(name)
        except Exception:
            log.exception("timer %s of session %s failed", name, book.id)
            book.session.timers[name] = time.time() + _STORE_RETRY
            self._act()

    def _send(self, message: dict[str, object]) -> None:
        if self._writer:
            self._writer.write(msgspec.json.encode(message) + b"\n")


def _passing_event(signal: Signal) -> events.Event | None:
    match signal:
        case signals.Dirty():
            return events.Dirty()
        case signals.Quiet():
            return events.Idle()
        case signals.Bell():
            return events.Bell()
        case signals.Title():
            return events.Title(signal.title)
        case signals.Notify():
            return events.Notification(signal.title, signal.body)
    return None
