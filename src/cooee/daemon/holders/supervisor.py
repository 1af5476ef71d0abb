"""Follows one session's holder: its signals in, our orders out, and the session's timers."""

import asyncio
import contextlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Sequence

import msgspec

from cooee import __version__
from cooee.core import signals
from cooee.core.model import Process
from cooee.core.session import lifecycle
from cooee.core.session.ledger import SLEEP_TIMER
from cooee.core.signals import Signal
from cooee.daemon.holders import spawning
from cooee.daemon.holders.membership import Membership
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import STORE_RETRY, LiveSession
from cooee.holder import PROTOCOL
from cooee.system import processes
from cooee.system.paths import Paths, remove
from cooee.wire import events

log = logging.getLogger(__name__)
_REACH_AGAIN = 0.2


class Supervisor:
    """It lasts as long as one holder."""

    def __init__(
        self,
        live: LiveSession,
        paths: Paths,
        event_log: EventLog,
        membership: Membership,
        on_input: Callable[[], None],
        fresh: bool,
    ) -> None:
        self.live = live
        self.folder, self.socket = paths.session(live.id), paths.holder_socket(live.id)
        self.synced = False  # all that the holder had kept is stored
        self.start_error: str | None = None
        self._event_log, self._membership, self._on_input = event_log, membership, on_input
        self._witness = fresh  # whether this daemon has known the holder alive
        self._foreign = False  # it speaks a later protocol
        self._writer: asyncio.StreamWriter | None = None
        self._sent: set[str] = set()
        self._acknowledged = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def settled(self) -> bool:
        return self.synced or self._foreign

    async def run(self) -> None:
        """Returns when the holder has left."""
        self.live.after_change.insert(0, self._act)
        complained = False
        try:
            while not self.live.session.ended:
                try:
                    await self._follow()
                    await self._conclude()
                except sqlite3.Error as error:
                    # The holder keeps its journal until we acknowledge it, so nothing is lost.
                    if not complained:
                        log.warning("cannot store the state of session %s: %s", self.live.id, error)
                    complained = True
                    await asyncio.sleep(STORE_RETRY)
        finally:
            self.live.after_change.remove(self._act)

    async def _follow(self) -> None:
        try:
            reader, writer = await asyncio.open_unix_connection(self.socket)
        except OSError:
            return
        self._writer, self._sent, self._acknowledged = writer, set(), self.live.session.cursor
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
        live, holder = self.live, self.live.session.holder
        if remains := spawning.remains(self.folder):
            self.start_error = remains.error
            self._apply([spawning.to_signal(each) for each in remains.signals])
        elif not live.session.ended and holder and processes.alive(holder):
            if not os.path.exists(self.socket):
                processes.send(holder, spawning.LISTEN_AGAIN)
            with contextlib.suppress(TimeoutError):  # it is on its way out, or out of reach for now
                async with asyncio.timeout(_REACH_AGAIN):
                    await processes.wait_for_exit(holder)
            return
        if not live.session.ended:
            # Nobody could ever reach it again, and it must not go on writing its conversation.
            await processes.end(filter(None, [live.session.process]))
            with live.change():
                if self.start_error and live.session.wake_at:
                    lifecycle.fail_to_wake(live.ledger, f"cannot be resumed: {self.start_error}")
                else:
                    lifecycle.exited(live.ledger, None, shutdown=not self._witness)
                if live.session.over and not live.session.stopping and not live.session.restarts:
                    live.session.note = self.start_error or "its holder was killed"
            remove(self.socket)

    def _receive(self, messages: list[dict[str, object]]) -> None:
        batch: list[Signal] = []
        for message in messages:
            match message:
                case {"type": "hello", "protocol": int(theirs)} if theirs > PROTOCOL:
                    self._refuse(theirs, str(message.get("version")))
                case {"type": "hello", "pid": int(pid), "holder_pid": int(holder)}:
                    self._greet(pid, holder)
                case {"type": "synced"}:
                    self._apply(batch)
                    batch, self.synced = [], True
                    with self.live.change():
                        pass
                case {"type": "input"}:
                    self._on_input()
                case _:
                    news = spawning.to_signal(message)
                    if event := _passing_event(news):
                        self._event_log.flash(self.live.session.terminal, event)
                    if news.seq or (isinstance(news, signals.Quiet) and self.live.adapter.ROUTES):
                        batch.append(news)
        self._apply(batch)

    def _greet(self, pid: int, holder: int) -> None:
        session, self._witness = self.live.session, True
        self._send({"op": "follow", "after": self._acknowledged})
        if session.holder is None or session.protocol_mismatch:
            with self.live.change():
                # The program may have ended already, and its exit is then on its way.
                session.process = processes.identify(pid) or Process(pid, 0)
                session.holder = processes.identify(holder)
                session.born, session.wake_at, session.protocol_mismatch = True, None, None

    def _refuse(self, protocol: int, version: str) -> None:
        """Its journal is left for the version that can read it."""
        self._foreign = self._witness = True
        with self.live.change():
            self.live.session.protocol_mismatch = (
                f"its holder is from cooee {version} (protocol {protocol}), and this is cooee "
                f"{__version__} (protocol {PROTOCOL}); upgrade cooee to reach it"
            )

    def _apply(self, batch: Sequence[Signal]) -> None:
        if not batch:
            return
        try:
            with self.live.change():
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
                "skipped a %s signal of session %s", type(batch[0]).__name__, self.live.id
            )
            with self.live.change():
                self.live.session.cursor = max(self.live.session.cursor, batch[0].seq)

    def _take(self, signal: Signal) -> None:
        session, ledger = self.live.session, self.live.ledger
        if session.ended or 0 < signal.seq <= session.cursor:
            return
        session.cursor, session.born = signal.seq or session.cursor, True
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
                if order.stop and signal.refused:
                    session.sleeping = False
                    if signal.refused == "stale":
                        lifecycle.sleep(ledger)
                elif not order.stop and not order.pressed:
                    self.live.adapter.on_result(signal.op.partition("#")[0], signal)
                return
            case signals.Exit():
                # An agent that was killed while no daemon ran may have gone down with the machine.
                lifecycle.exited(ledger, signal.code, signal.shutdown or not self._same_boot())
                return
            case signals.Ready():
                session.obstacle = None
            case signals.Clients():
                session.attached = signal.typing
                ledger.seen()
            case signals.Typed():
                ledger.seen()
        # What an agent reports as it is ended would replace the state that it sleeps in.
        if not session.sleeping or ledger.ordered("sleep"):
            self.live.adapter.on_signal(signal)

    def _same_boot(self) -> bool:
        holder = self.live.session.holder
        return self._witness or not holder or processes.of_this_boot(holder)

    def _act(self) -> None:
        """A change is committed: tell the holder, and set the next timer."""
        session = self.live.session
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
        live = self.live
        name = min(live.session.timers, key=live.session.timers.__getitem__)
        try:
            with live.change():
                del live.session.timers[name]
                live.ledger.fired_timer = name
                if name != SLEEP_TIMER:
                    live.adapter.on_timer(name)
                elif not self._membership.strays(live):
                    live.adapter.sleep()
        except Exception as error:
            if not isinstance(error, sqlite3.Error):
                log.exception("timer %s of session %s failed", name, live.id)
            live.session.timers[name] = time.time() + STORE_RETRY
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
