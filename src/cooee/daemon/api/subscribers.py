"""The wire's server side: one connection, its subscriptions and its backlog."""

import asyncio
import time
from collections.abc import Iterator
from typing import cast

from cooee.daemon.api.methods.table import Services
from cooee.daemon.hosts import mirror
from cooee.daemon.state import show
from cooee.daemon.state.event_log import Encoded, Place, place
from cooee.system import processes
from cooee.wire import events, fields, frames
from cooee.wire.frames import EventFrame, Frame
from cooee.wire.schema import Terminal

BACKLOG = 1 << 20  # unread bytes, past those that catch it up, at which a subscriber is dropped
_ANY = -1  # in place of a terminal, for a frame that concerns every subscription


class Subscriber(asyncio.Protocol):
    def __init__(self, services: Services) -> None:
        self._services, self._event_log = services, services.event_log
        self._decoder = frames.Decoder()
        self._everything = False
        self._terminals: set[Place] = set()
        self._limit = BACKLOG

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._event_log.listeners.discard(self._on_event)

    def eof_received(self) -> bool:
        """A subscriber that has nothing more to say may go on listening."""
        subscribed = self._on_event in self._event_log.listeners
        return subscribed and processes.peer_reads(self._transport.get_extra_info("socket"))

    def data_received(self, data: bytes) -> None:
        self._take(self._decoder.feed(data))

    def _take(self, received: Iterator[Frame]) -> None:
        """One frame in each turn of the loop, since one read can hold 50,000."""
        if self._transport.is_closing():
            return
        try:
            if (frame := next(received, None)) is None:
                self._transport.resume_reading()
                return
            self._transport.pause_reading()
            asyncio.get_running_loop().call_soon(self._take, received)
            self._handle(frame)
        except fields.WireError as error:
            self._send(frames.Error(error.code, str(error)))
            self._transport.close()

    def _handle(self, frame: Frame) -> None:
        match frame:
            case frames.Hello(major=frames.MAJOR):
                self._send(frames.HelloOk(server_id=self._services.store.identity))
            case frames.Hello():
                theirs = f"{frame.major}.{frame.minor}.{frame.patch}"
                raise fields.WireError(f"this server speaks 0.5.0, not {theirs}", fields.VERSION)
            case frames.Ping():
                self._send(frames.Pong(frame.nonce))
            case frames.Subscribe():
                self._subscribe(frame)
            case _:
                self._send(frames.Error(fields.UNKNOWN_TYPE, "this server takes no such frame"))

    def _subscribe(self, request: frames.Subscribe) -> None:
        wanted = place(request.terminal)
        known: set[Place] = {live.terminal for live in self._services.sessions.by_id.values()}
        for each in self._services.hosts.mirrors():
            known.update(place(each.terminal(entry)) for entry in each.entries.values())
        if wanted is not None and wanted not in known:
            self._send(frames.Error(fields.NO_SUCH_TERMINAL, f"no terminal {wanted}"))
            return
        if self._everything or wanted in self._terminals:
            return
        missed = self._catch_up(request.after)
        added = b"".join(
            frame
            for terminal, frame in missed
            if not self._follows(terminal) and (wanted is None or terminal in (wanted, _ANY))
        )
        self._limit += len(added)
        self._write(added)
        if wanted is not None:
            self._terminals.add(wanted)
        self._everything = wanted is None
        self._event_log.listeners.add(self._on_event)

    def _catch_up(self, after: int | None) -> list[Encoded]:
        store = self._services.store
        first, last = store.event_range()
        if after is None:
            return self._open_asks(set())
        if first - 1 <= after <= last:
            return store.events_after(after)
        # A number from the future belongs to another store, so nothing can be replayed.
        gap = events.Gap(after + 1, first - 1) if after < last else events.Gap(1, last)
        kept = store.events_after(gap.last)
        replayed = {
            frame.event.ask_id
            for frame in frames.Decoder().feed(b"".join(data for _, data in kept))
            if isinstance(frame, EventFrame) and isinstance(frame.event, events.Asked)
        }
        return [(_ANY, frames.encode(EventFrame(gap))), *self._open_asks(replayed), *kept]

    def _open_asks(self, except_for: set[str | None]) -> list[Encoded]:
        asks, now = self._services.asks, time.time()
        found: list[tuple[Terminal | None, events.Asked]] = [
            (asks.owner_of(ask).terminal, show.asked(ask, now)) for ask in asks.live()
        ]
        for each in self._services.hosts.mirrors():
            found += ((terminal, mirror.asked(ask)) for terminal, ask in each.asks())
        return [
            (place(terminal), frames.encode(EventFrame(event, terminal)))
            for terminal, event in found
            if event.ask_id not in except_for
        ]

    def _follows(self, terminal: Place) -> bool:
        return self._everything or terminal in self._terminals

    def _on_event(self, terminal: Place, frame: bytes) -> None:
        if self._follows(terminal):
            self._write(frame)

    def _send(self, frame: Frame) -> None:
        self._write(frames.encode(frame))

    def _write(self, data: bytes) -> None:
        if self._transport.is_closing():
            return
        self._transport.write(data)
        if not (waiting := self._transport.get_write_buffer_size()):
            self._limit = BACKLOG
        elif waiting > self._limit:
            self._transport.abort()
