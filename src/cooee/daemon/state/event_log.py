"""The event stream: numbers what is kept, and passes everything to the subscribers."""

import contextlib
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from itertools import takewhile

from cooee.daemon.state.store import Store
from cooee.daemon.state.watch import Watch
from cooee.wire.events import Event, Stepped
from cooee.wire.frames import EventFrame, encode
from cooee.wire.schema import Remote, Terminal

Place = int | str | None  # a terminal, as the store keeps it
Encoded = tuple[Place, bytes]
_MOMENTS = 256  # enough for the time between two calls of another machine
_STEPPED = 2000  # terminals: more than can be working at once


def place(terminal: Terminal | None) -> Place:
    return f"{terminal.host}/{terminal.number}" if isinstance(terminal, Remote) else terminal


class EventLog:
    def __init__(self, store: Store) -> None:
        self.listeners: set[Callable[[Place, bytes], None]] = set()
        self.watch = Watch()
        self.moment = self.steps = 0  # how many events of the moment, and how many `Stepped`
        self._moments: deque[tuple[int, bytes]] = deque(maxlen=_MOMENTS)
        self._stepped: dict[Place, int] = {}  # `steps` at each terminal's last, oldest first
        self._store = store

    def record(self, terminal: Terminal | None, events: Iterable[Event]) -> list[Encoded]:
        """Call inside the change's transaction, and `publish` the result once that is committed."""
        frames: list[Encoded] = []
        seq = 0
        for event in events:
            seq = (seq or self._store.last_event()) + 1
            frames.append((place(terminal), encode(EventFrame(event, terminal, seq))))
            self._store.add_event(seq, *frames[-1])
        return frames

    def publish(self, frames: Iterable[Encoded]) -> None:
        for terminal, frame in frames:
            for listener in list(self.listeners):
                listener(terminal, frame)
        self.watch.notify()

    def tell(self, terminal: Terminal, event: Event) -> None:
        """An event that goes with no change to the store."""
        with contextlib.suppress(sqlite3.Error):
            with self._store.transaction():
                recorded = self.record(terminal, [event])
            self.publish(recorded)

    def flash(self, terminal: Terminal, event: Event) -> None:
        """An event of the moment, which has no number and is not stored."""
        frame = encode(EventFrame(event, terminal))
        if isinstance(event, Stepped):
            self.steps += 1
            self._stepped.pop(place(terminal), None)
            self._stepped[place(terminal)] = self.steps
            if len(self._stepped) > _STEPPED:
                del self._stepped[next(iter(self._stepped))]
        if not isinstance(terminal, Remote):
            self.moment += 1
            self._moments.append((self.moment, frame))
        self.publish([(place(terminal), frame)])

    def moments_after(self, moment: int) -> bytes:
        return b"".join(frame for number, frame in self._moments if number > moment)

    def stepped_after(self, steps: int) -> set[Place]:
        """The terminals whose rows may have a new summary, of which the journal does not tell."""
        return set(takewhile(lambda each: self._stepped[each] > steps, reversed(self._stepped)))
