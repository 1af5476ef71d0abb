"""The event stream: numbers what is kept, and passes everything to the subscribers."""

from collections.abc import Callable, Iterable

from cooee.daemon.store import Store
from cooee.wire.events import Event
from cooee.wire.frames import EventFrame, encode

Encoded = tuple[int | None, bytes]  # a frame, after the terminal that it is about


class Hub:
    def __init__(self, store: Store) -> None:
        self.listeners: set[Callable[[int | None, bytes], None]] = set()
        self._store = store

    def record(self, terminal: int | None, events: Iterable[Event]) -> list[Encoded]:
        """Call inside the change's transaction, and `publish` the result once that is committed."""
        frames: list[Encoded] = []
        seq = 0
        for event in events:
            seq = (seq or self._store.event_range()[1]) + 1
            frames.append((terminal, encode(EventFrame(event, terminal, seq))))
            self._store.add_event(seq, *frames[-1])
        return frames

    def publish(self, frames: Iterable[Encoded]) -> None:
        for terminal, frame in frames:
            for listener in list(self.listeners):
                listener(terminal, frame)

    def flash(self, terminal: int, event: Event) -> None:
        """An event of the moment, which has no number and is not kept."""
        if self.listeners:
            self.publish([(terminal, encode(EventFrame(event, terminal)))])
