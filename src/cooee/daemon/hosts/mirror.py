"""What is known of one host's rows. It is stored with the events that tell of it, so that neither
a lost link nor a restart loses or repeats one."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import DecodeError, json

from cooee.core import limits, record_versions, records
from cooee.core.asks import alerts
from cooee.core.text import shorten
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.hosts.naming import Naming, check_stored
from cooee.daemon.hosts.protocol import Cursor, Entry, Update
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.store import Store
from cooee.wire import events, frames
from cooee.wire.schema import Remote

T = TypeVar("T")
log = logging.getLogger(__name__)
Placed = tuple[Remote, events.Event]
_CURSOR = "cursor"  # every other key of the stored dict has a slash


class Mirror:
    def __init__(self, name: str, store: Store, event_log: EventLog, notifier: Notifier) -> None:
        self.name, self.naming, self.reachable = name, Naming(name), False
        self._store, self._event_log, self._notifier, self._dict_name = (
            store,
            event_log,
            notifier,
            f"host {name}",
        )
        stored = dict(store.entries(self._dict_name))
        self.cursor = _read(Cursor, _CURSOR, stored.pop(_CURSOR, "{}")) or Cursor()
        self.entries = {key: it for key, data in stored.items() if (it := _read(Entry, key, data))}
        # The host sends all its rows at each connect, so one that cannot be read is no loss.
        with contextlib.suppress(sqlite3.Error):
            for key in stored.keys() - self.entries.keys():
                store.drop_entry(self._dict_name, key)
        for key in self.entries.keys() & notifier.rows():
            self._alert(key, ())

    # Reading

    def terminal(self, entry: Entry) -> Remote:
        """0 stands for the host itself, and its scripts."""
        return Remote(self.name, entry.row["session"]["terminal"] if entry.row["session"] else 0)

    def session(self, it: records.Session) -> records.Session:
        return it if self.reachable else {**it, "state": "unknown", "reachable": False}

    def listed(self, everything: bool = False) -> Iterator[Entry]:
        now = time.time()
        for each in self.entries.values():
            if everything or each.listed_until is None or each.listed_until >= now:
                yield each

    def row(self, entry: Entry) -> records.RowFacts:
        session, ask = entry.row["session"], entry.row["ask"]
        return {
            **entry.row,
            "session": session and self.session(session),
            "ask": ask and _aged(ask, entry),
            "shortcut": entry.row["shortcut"] and self.reachable,
        }

    def asks(self) -> Iterator[tuple[Remote, records.Ask]]:
        for entry in self.entries.values():
            yield from ((self.terminal(entry), ask) for ask in self.asks_of(entry))

    def asks_of(self, entry: Entry) -> list[records.Ask]:
        return [_aged(ask, entry) for ask in entry.asks]

    def jobs(self) -> Iterator[records.Job]:
        for entry in self.entries.values():
            for job in entry.jobs:
                elapsed = job["elapsed_seconds"] + _age(entry)
                yield {**job, "elapsed_seconds": elapsed, "quiet_seconds": None}

    # Changing

    def take(self, update: Update) -> None:
        """Raises `ValueError`, and changes nothing, if it is not valid."""
        now = time.time()
        named = (self.naming.entry(each, now) for each in update.entries)
        fresh = {each.row["key"]: each for each in named}
        happened, moments = (
            list(self._events(update.frames or b"")),
            list(self._events(update.moments)),
        )
        removed = {it.session for _, it in happened if isinstance(it, events.SessionRemoved)}
        gone = {
            key
            for key, each in self.entries.items()
            if key not in fresh and (update.whole or key in removed or not each.row["session"])
        }
        if update.frames is None:
            happened = list(self._differences(fresh, gone))
        self._commit(fresh, gone, update.cursor, happened, update.served)
        for terminal, event in moments:
            self._event_log.flash(terminal, event)

    def announce(self, reachable: bool) -> None:
        if reachable != self.reachable:
            self.reachable = reachable
            event = events.HostChanged(self.name, "reachable" if reachable else "unreachable")
            self._event_log.tell(Remote(self.name, 0), event)

    def clear(self) -> None:
        gone = set(self.entries)
        self._commit({}, gone, Cursor(), list(self._differences({}, gone)), ())
        self._store.drop_entry(self._dict_name, _CURSOR)

    def _events(self, data: bytes) -> Iterator[Placed]:
        """What it relays from its own hosts is not passed on, so nothing can go round."""
        for number, frame in enumerate(frames.Decoder().feed(data)):
            if number == limits.HOST_EVENTS:
                raise ValueError(f"an update holds over {limits.HOST_EVENTS:,} events")
            if isinstance(frame, frames.EventFrame) and not isinstance(frame.terminal, Remote):
                yield Remote(self.name, frame.terminal or 0), self.naming.event(frame.event)

    def _differences(self, fresh: dict[str, Entry], gone: set[str]) -> Iterator[Placed]:
        """In place of events that are not to be had."""
        before = {ask["id"]: terminal for terminal, ask in self.asks()}
        for entry in fresh.values():
            for ask in entry.asks:
                if not before.pop(ask["id"], None):
                    yield self.terminal(entry), asked(ask)
            if it := entry.row["session"]:
                yield self.terminal(entry), events.SessionChanged(it["id"], it["name"], it["state"])
        for ask_id, terminal in before.items():
            yield terminal, events.AskSettled(ask_id, "withdrawn")
        for key in gone:
            if self.entries[key].row["session"]:
                yield self.terminal(self.entries[key]), events.SessionRemoved(key)

    def _commit(
        self,
        fresh: dict[str, Entry],
        gone: set[str],
        cursor: Cursor,
        happened: list[Placed],
        served: Sequence[str],
    ) -> None:
        store, recorded = self._store, []
        if (
            happened
            or gone
            or (cursor.identity, cursor.seq) != (self.cursor.identity, self.cursor.seq)
        ):
            with store.transaction():
                for key, entry in fresh.items():
                    store.put_entry(self._dict_name, key, entry)
                for key in gone:
                    store.drop_entry(self._dict_name, key)
                store.put_entry(self._dict_name, _CURSOR, cursor)
                for terminal, event in happened:
                    recorded += self._event_log.record(terminal, [event])
        self.entries = {key: it for key, it in (self.entries | fresh).items() if key not in gone}
        is_first, self.cursor = not self.cursor.identity, cursor
        self._event_log.publish(recorded)
        for key in gone:
            self._notifier.forget(key)
        for key in fresh:
            self._alert(key, served, is_first)

    def _alert(self, key: str, served: Sequence[str], is_old: bool = False) -> None:
        entry = self.entries[key]
        waits = entry.row["group"] == "needs_input"
        self._notifier.update(
            key, alerts.standing(entry.row, entry.asks), served, is_old, waits=waits
        )


def _read(kind: type[T], key: str, data: str) -> T | None:
    """Another version may have stored it."""
    try:
        found: T = record_versions.read(kind, json.decode(data))
        if isinstance(found, Entry):
            check_stored(key, found)
    except (DecodeError, ValueError) as error:
        log.warning("the stored copy of %s is dropped: %s", key, error)
        return None
    return found


def _age(entry: Entry) -> int:
    return max(0, int(time.time() - entry.taken_at))


def _aged(ask: records.Ask, entry: Entry) -> records.Ask:
    return {**ask, "elapsed_seconds": ask["elapsed_seconds"] + _age(entry)}


def asked(ask: records.Ask) -> events.Asked:
    is_command = ask["detail_format"] == "command"
    question = f"{ask['question']} {ask['detail']}" if is_command else ask["question"]
    age = max(0, ask["elapsed_seconds"])
    return events.Asked(
        ask["id"],
        shorten(question, limits.QUESTION),
        ask["options"][: limits.OPTIONS],
        age,
        ask["id"],
        cause=ask["cause"],
    )
