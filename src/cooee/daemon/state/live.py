"""Changing state: in memory, then committed, then published. A failed change leaves no trace."""

import asyncio
import logging
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import DecodeError, Raw, json

from cooee.agents import ADAPTERS
from cooee.agents.adapter import Adapter
from cooee.core.asks.ledger import AskLedger
from cooee.core.model import Session
from cooee.core.session import lifecycle, names
from cooee.core.session.ledger import Ledger
from cooee.daemon.state import salvage, show
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.store import Store
from cooee.daemon.state.watch import Watch
from cooee.wire import events

log = logging.getLogger(__name__)
STORE_RETRY = 2.0
_JUMP = 2.0


class AskOwner(ABC):
    """Something that asks belong to."""

    asks: AskLedger
    terminal: int | None = None
    removed = False

    def __init__(self, store: Store, event_log: EventLog) -> None:
        self.watch = Watch()
        self.after_change: list[Callable[[], None]] = []
        self._store, self._event_log = store, event_log

    @contextmanager
    def change(self) -> Iterator[None]:
        """Nothing inside may await."""
        self.asks.now = time.time()
        self._follow_clock()
        try:
            yield
            with self._store.transaction():
                frames = self._event_log.record(self.terminal, self._save())
        except BaseException:
            self._load()
            raise
        self._event_log.publish(frames)
        for react in self.after_change:
            react()
        self.watch.notify()

    async def persist(self, action: Callable[[], None]) -> None:
        """A change that no caller is there to repeat. On a full disk it waits for room."""
        while not self.removed:
            try:
                with self.change():
                    action()
                return
            except sqlite3.OperationalError:
                await asyncio.sleep(STORE_RETRY)

    def _follow_clock(self) -> None:  # noqa: B027 (only a session has timers)
        pass

    def _save_asks(self) -> list[events.Event]:
        for ask in self.asks.changed.values():
            self._store.save_ask(ask)
        news = list(show.ask_events(self.asks))
        self.asks.changed.clear()
        self.asks.was.clear()
        return news

    @abstractmethod
    def _load(self) -> None: ...

    @abstractmethod
    def _save(self) -> list[events.Event]: ...


class ScriptAsks(AskOwner):
    """The asks of scripts that run in no session."""

    def __init__(self, store: Store, event_log: EventLog) -> None:
        super().__init__(store, event_log)
        self._load()

    def _load(self) -> None:
        self.asks = AskLedger(None, self._store.live_asks(None), self._store.ask)

    def _save(self) -> list[events.Event]:
        return self._save_asks()


class LiveSession(AskOwner):
    ledger: Ledger
    adapter: Adapter[Any]

    def __init__(
        self,
        store: Store,
        event_log: EventLog,
        session_id: str,
        folder: str,
        other_names: Callable[[str], Container[str]],
    ) -> None:
        super().__init__(store, event_log)
        self.id = session_id
        self._folder, self._offset = folder, time.time() - time.monotonic()
        self._other_names = other_names
        self._load()
        self.terminal = self.session.terminal
        self.after_change.append(self._keep_copy)

    @property
    def session(self) -> Session:
        return self.ledger.session

    def _follow_clock(self) -> None:
        """A timer means a span. A clock that is set, or a machine that sleeps, makes none due."""
        offset, timers = time.time() - time.monotonic(), self.session.timers
        if abs(jump := offset - self._offset) > _JUMP:
            timers.update({name: at + jump for name, at in timers.items()})
        self._offset = offset

    def revive(self) -> None:
        """Call inside a change. What the adapter remembers was about the last process."""
        lifecycle.revive(self.ledger)
        self.adapter = type(self.adapter)(self.ledger, self.adapter.next_memory())

    def _keep_copy(self) -> None:
        ledger, memory = self.ledger, Raw(json.encode(self.adapter.memory))
        pending = list(self.asks.live.values()), ledger.prompts, list(ledger.jobs.values())
        salvage.keep(self._folder, salvage.Copy(self.session, memory, ledger.turn, *pending))

    def _load(self) -> None:
        store = self._store
        session, memory = store.session(self.id)
        self.asks = AskLedger(self.id, store.live_asks(self.id), store.ask)
        turn = next(iter(store.turns(self.id, last=1)), None)
        prompts, jobs = store.live_prompts(self.id), store.jobs(self.id, live=True)
        self.ledger = Ledger(
            session,
            self.asks,
            turn,
            prompts,
            jobs,
            lambda: store.jobs(self.id, live=False),
            store.duration,
        )
        adapter = ADAPTERS[session.agent]
        try:
            self.adapter = adapter(self.ledger, json.decode(memory, type=adapter.MEMORY))
        except DecodeError as error:  # the agent's next reports rebuild most of it
            log.error("the memory of session %s is damaged: %s", self.id, error)
            self.adapter = adapter(self.ledger, adapter.MEMORY())
        self._stored = json.encode((session, self.adapter.memory))
        self._shown = show.session(self.ledger)
        self._running, self._seen = not session.ended, session.seen

    def _save(self) -> list[events.Event]:
        ledger, session, shown = self.ledger, self.session, self._shown
        if session.process and not session.sleeping:
            self.adapter.advance()
        ledger.fired_timer = None
        ledger.refresh()
        if session.name != shown["name"]:
            session.name = names.unique(session.name, self._other_names(self.id))
        if (stored := json.encode((session, self.adapter.memory))) != self._stored:
            self._store.save_session(session, self.adapter.memory)
            self._stored = stored
        for turn in ledger.changed_turns.values():
            self._store.save_turn(self.id, turn)
        for prompt in ledger.changed_prompts.values():
            self._store.save_prompt(self.id, prompt)
        while ledger.changed_durations:
            self._store.save_duration(*ledger.changed_durations.popitem())
        for job in ledger.changed_jobs.values():
            self._store.save_job(self.id, job)
        news = self._save_asks()
        self._shown = show.session(ledger)
        # No field shows this, yet another machine must drop an alert that it holds.
        noticed = session.seen and not self._seen and session.state in ("done", "failed")
        self._seen = session.seen
        if self._shown != shown or noticed or ledger.changed_turns or ledger.changed_jobs:
            news.append(events.SessionChanged(self.id, session.name, session.state))
        ledger.changed_turns.clear()
        ledger.changed_jobs.clear()
        ledger.changed_prompts.clear()
        if session.ended and self._running:
            news.append(events.Closed(session.exit_code))
        elif not session.ended and not self._running:
            news.insert(0, events.Spawned())
        self._running = not session.ended
        return news
