"""Follows one session's holder: its signals in, our orders out, and the session's timers."""

import asyncio
import contextlib
import json
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TypeVar

import msgspec

from cooee import __version__
from cooee.core import signals
from cooee.core.model import Process
from cooee.core.session import endings, lifecycle
from cooee.core.session.ledger import SLEEP_TIMER
from cooee.core.signals import Signal
from cooee.daemon.holders import spawning
from cooee.daemon.holders.membership import Membership
from cooee.daemon.holders.signals import NotYetError, apply, connect, fire_timer
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import STORE_RETRY, LiveSession
from cooee.holder import PROTOCOL, QUEUED_FILE
from cooee.system import processes
from cooee.system.paths import Paths, remove
from cooee.wire import events

T = TypeVar("T")
log = logging.getLogger(__name__)
_SIGNALS_AT_ONCE, _SIGNALS_PAUSE = 4, 0.001
_SHORT_BACKLOG = 64
_LARGE = 16 << 10  # bytes of one signal
_REACH_AGAIN = 0.2
_LONGEST_PAUSE = 60.0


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
        self._later_protocol = False  # it speaks a later protocol
        self._stuck = False  # its signals have had to wait
        self._looking: asyncio.Task[None] | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._sent: set[str] = set()
        self._acknowledged = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def settled(self) -> bool:
        return self.synced or self._later_protocol or self._stuck

    async def run(self) -> None:
        """Returns when the holder has left."""
        self.live.after_change.insert(0, self._act)
        pause = 0.0
        try:
            while not self.live.session.ended:
                try:
                    await self._follow()
                    await self._conclude()
                except (sqlite3.Error, NotYetError) as error:
                    # The holder keeps its journal until we acknowledge it, so nothing is lost.
                    if not pause:
                        log.warning("the signals of session %s wait: %s", self.live.id, error)
                    is_store = isinstance(error, sqlite3.Error)
                    pause = (
                        STORE_RETRY if is_store else min(2 * pause or STORE_RETRY, _LONGEST_PAUSE)
                    )
                    await self._rest(pause)
        finally:
            self.live.after_change.remove(self._act)
            if self._looking:
                self._looking.cancel()

    async def _rest(self, seconds: float) -> None:
        """A stop does not wait for it, and nor does a caller wait for what cannot be caught up."""
        live, was_stopping, self._stuck = self.live, self.live.session.stopping, True
        live.watch.notify()
        await live.watch.until(lambda: live.session.stopping != was_stopping, seconds)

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
                    await self._receive_paced(lines)
        except ConnectionError:
            # asyncio keeps the error here too, and may log it as a fault unless it is taken.
            writer.close()
            with contextlib.suppress(ConnectionError):
                await writer.wait_closed()
        finally:
            self._writer, self.synced = None, False
            writer.close()
            if self._timer:
                self._timer.cancel()

    async def _in_slices(self, messages: Sequence[T]) -> AsyncIterator[Sequence[T]]:
        """One read can hold thousands of signals. While they wait here unacknowledged, the holder
        keeps only the latest of a flood. A short backlog goes in whole, so that no adapter acts on
        a state that is long past."""
        is_whole = not self.synced and len(messages) <= _SHORT_BACKLOG
        step = _SHORT_BACKLOG if is_whole else _SIGNALS_AT_ONCE
        for at in range(0, len(messages), step):
            if at:
                await asyncio.sleep(_SIGNALS_PAUSE)
            yield messages[at : at + step]

    async def _receive_paced(self, lines: list[bytearray]) -> None:
        async for some in self._in_slices(lines):
            messages = [json.loads(line) for line in some]
            for line, message in zip(some, messages, strict=True):
                if len(line) > _LARGE and isinstance(
                    it := spawning.to_signal(message), signals.Post
                ):
                    with contextlib.suppress(Exception):  # `on_signal` meets the same, and logs it
                        await asyncio.to_thread(self.live.adapter.warm_up, it)
            self._receive(messages)

    async def _conclude(self) -> None:
        """The connection has ended. Either the holder has left word, or it died."""
        live, holder = self.live, self.live.session.holder
        if remains := spawning.remains(self.folder):
            self.start_error = remains.error
            async for some in self._in_slices(remains.signals):
                self._apply([spawning.to_signal(each) for each in some])
        elif not live.session.ended and holder and processes.alive(holder):
            if not os.path.exists(self.socket):
                processes.send(holder, spawning.LISTEN_AGAIN)
            with contextlib.suppress(TimeoutError):  # it is on its way out, or out of reach for now
                async with asyncio.timeout(_REACH_AGAIN):
                    await processes.wait_for_exit(holder)
            return
        if self._has_never_run():
            with live.change():
                endings.recall(live.ledger)
        if not live.session.ended:
            # Its holder is dead, so nobody could reach it again. Left running, it would go on
            # writing its conversation beside the process that resumes that.
            await processes.end(filter(None, [live.session.process]))
        if not live.session.ended:
            with live.change():
                if self.start_error and live.session.wake_at:
                    endings.fail_to_wake(live.ledger, f"cannot be resumed: {self.start_error}")
                else:
                    endings.exited(live.ledger, None, shutdown=not self._witness)
                if live.session.over and not live.session.stopping and not live.session.restarts:
                    live.session.note = self.start_error or "its holder was killed"
            remove(self.socket)

    def _has_never_run(self) -> bool:
        """The last daemon died as it launched a start that had waited."""
        is_unread = os.path.exists(os.path.join(self.folder, QUEUED_FILE))
        return bool(self.live.session.deferral) and is_unread and not self._witness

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
                    self.live.insist()  # so that the adapter acts, and waiters look again
                case {"type": "input"}:
                    self._on_input()
                case _:
                    signal = spawning.to_signal(message)
                    if event := _passing_event(signal):
                        self._event_log.flash(self.live.session.terminal, event)
                    if signal.seq or (
                        isinstance(signal, signals.Quiet) and self.live.adapter.ROUTES
                    ):
                        batch.append(signal)
        self._apply(batch)

    def _greet(self, pid: int, holder: int) -> None:
        session, self._witness = self.live.session, True
        self._send({"op": "follow", "after": self._acknowledged})
        if session.holder is None or session.protocol_mismatch:
            # The program may have ended already, and its exit is then on its way.
            process = processes.identify(pid) or Process(pid, 0)
            connect(self.live, process, processes.identify(holder))

    def _refuse(self, protocol: int, version: str) -> None:
        """Its journal is left for the version that can read it."""
        self._later_protocol = self._witness = True
        reason = (
            f"its holder is from cooee {version} (protocol {protocol}), and this is cooee "
            f"{__version__} (protocol {PROTOCOL}); upgrade cooee to reach it"
        )
        self.live.insist(lambda: lifecycle.meet_later_holder(self.live.session, reason))

    def _apply(self, batch: Sequence[Signal]) -> None:
        holder = self.live.session.holder
        rebooted = not self._witness and holder is not None and not processes.of_this_boot(holder)
        apply(self.live, batch, rebooted)
        self._sent.difference_update(each.op for each in batch if isinstance(each, signals.Result))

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
        if timers := self._due_timers():
            delay = min(timers.values()) - self.live.clock.time()
            self._timer = asyncio.get_running_loop().call_later(delay, self._fire)

    def _due_timers(self) -> dict[str, float]:
        timers = self.live.session.timers.items()
        return {name: at for name, at in timers if name != SLEEP_TIMER or not self._looking}

    def _fire(self) -> None:
        live, timers = self.live, self._due_timers()
        name = min(timers, key=timers.__getitem__)
        if name != SLEEP_TIMER:
            fire_timer(live, name, list)
            self._act()  # a timer that failed has been set anew, with no commit
        else:
            self._looking = asyncio.create_task(self._try_to_sleep(live.session.timers[name]))

    async def _try_to_sleep(self, due: float) -> None:
        """Looking for strays takes a while, in which the session may have been used."""
        try:
            strays = await self._membership.strays(self.live)
            if self.synced and self.live.session.timers.get(SLEEP_TIMER) == due:
                fire_timer(self.live, SLEEP_TIMER, lambda: strays)
        finally:
            self._looking = None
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
