"""Changing state: in memory, then committed, then published. A failed change leaves no trace."""

import asyncio
import logging
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any, Protocol

from msgspec import DecodeError, Raw, json, structs

from cooee import __version__, agents
from cooee.agents.adapter import Adapter
from cooee.agents.inert import Inert, Unloaded
from cooee.core import records
from cooee.core.asks.ledger import AskLedger
from cooee.core.clock import Clock
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.model import Ask, Prompt, RetryRules, Session
from cooee.core.session import failures, lifecycle, names
from cooee.core.session.ledger import Ledger
from cooee.daemon.state import salvage, show, usage_sums
from cooee.daemon.state.command_history import CommandHistory
from cooee.daemon.state.committed import Committed
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.store import Store
from cooee.daemon.state.watch import Watch
from cooee.wire import events

log = logging.getLogger(__name__)
STORE_RETRY = 2.0
_JUMP = 2.0  # seconds; a smaller difference between the two clocks is drift


class AdapterError(Exception):
    """An adapter raised while it acted on a change."""


class Ruling(Protocol):
    """The person's rules, which take part in each change of a session's asks."""

    def take_new(self, live: "LiveSession") -> None: ...

    def count_settled(self, live: "LiveSession") -> None: ...


class AskOwner(ABC):
    """Something that asks belong to."""

    asks: AskLedger
    committed_asks: Committed[Ask]
    terminal: int | None = None
    removed = False

    def __init__(self, store: Store, event_log: EventLog, clock: Clock = time) -> None:
        self.clock, self.watch = clock, Watch()
        self.after_change: list[Callable[[], None]] = []
        self._store, self._event_log = store, event_log
        self._owed: list[Callable[[], object]] = []

    @contextmanager
    def change(self, deliver: bool = True) -> Iterator[None]:
        """Nothing inside may await, or another change would be committed with half of this one.
        With `deliver`, a session's adapter then acts on the new state."""
        if self.removed:  # while its caller awaited something. A commit would store it anew
            raise CooeeError("the session has been removed", NOT_FOUND)
        self.asks.now = self.clock.time()
        self._follow_clock()
        try:
            for action in self._owed:
                action()
            yield
            with self._store.transaction():
                frames = self._event_log.record(self.terminal, self._save(deliver))
        except BaseException:
            self._load()
            raise
        self._owed.clear()
        self._note_commit()
        self._event_log.publish(frames)
        self._tell_of_steps()
        for react in self.after_change:
            react()
        self.watch.notify()

    def current(self, ask: Ask) -> Ask:
        """A failed change reloads every record, so one that is held over an await may be stale."""
        return self.asks.get(ask.id) or ask

    def insist(self, action: Callable[[], object] = lambda: None) -> None:
        """A change that a faulty adapter must not prevent, such as a stop. If the adapter raises,
        the change is made again without it."""
        try:
            with self.change():
                action()
        except AdapterError:
            log.exception("a change is stored without its adapter")
            with self.change(deliver=False):
                action()

    def insist_or_owe(self, action: Callable[[], object]) -> bool:
        """For a stop, which must work on a full disk too. False if it could not be stored: it then
        comes first in the next change that can, so that the end which follows is no crash."""
        try:
            self.insist(action)
        except sqlite3.OperationalError:
            self._owed.append(action)
            return False
        return True

    async def persist(self, action: Callable[[], object] = lambda: None) -> None:
        """A change that no caller is there to repeat. On a full disk it waits for room."""
        while not self.removed:
            try:
                self.insist(action)
                return
            except sqlite3.OperationalError:
                await asyncio.sleep(STORE_RETRY)

    def _follow_clock(self) -> None:  # noqa: B027 (only a session has timers)
        pass

    def _tell_of_steps(self) -> None:  # noqa: B027 (or steps)
        pass

    def _save_asks(self) -> list[events.Event]:
        for ask in self.asks.changed.values():
            self._store.save_ask(ask)
        return list(show.ask_events(self.asks))

    def _read_asks(self, session_id: str | None) -> None:
        self.committed_asks = Committed(self._store.live_asks(session_id), lambda ask: ask.live)

    def _note_commit(self) -> None:
        self.committed_asks.take(self.asks.changed.values())
        self.asks.changed.clear()
        self.asks.was.clear()

    @abstractmethod
    def _load(self) -> None:
        """Go back to the last commit."""

    @abstractmethod
    def _save(self, deliver: bool) -> list[events.Event]: ...


class ScriptAsks(AskOwner):
    """The asks of scripts that run in no session."""

    def __init__(self, store: Store, event_log: EventLog, clock: Clock = time) -> None:
        super().__init__(store, event_log, clock)
        self._read_asks(None)
        self._load()

    def _load(self) -> None:
        self.asks = AskLedger(None, self.committed_asks.copies(), self._store.ask)

    def _save(self, deliver: bool) -> list[events.Event]:
        return self._save_asks()


class LiveSession(AskOwner):
    """A stored session in memory, with its adapter. It may have no process."""

    ledger: Ledger
    adapter: Adapter[Any]
    rules: Ruling | None = None

    def __init__(
        self,
        store: Store,
        event_log: EventLog,
        session_id: str,
        folder: str,
        other_names: Callable[[str], Container[str]],
        clock: Clock = time,
    ) -> None:
        super().__init__(store, event_log, clock)
        self.id = session_id
        self._read_asks(session_id)
        self._prompts = Committed(store.live_prompts(session_id), lambda prompt: prompt.pending)
        self._jobs = Committed(store.jobs(session_id, live=True), lambda it: it.state == "running")
        self._turn = next(iter(store.turns(session_id, last=1)), None)
        self._history = CommandHistory(store)
        self._copy = salvage.Writer(folder)
        self.folder, self._offset = folder, clock.time() - clock.monotonic()
        self._other_names = other_names
        self.retry_rules: Callable[[], RetryRules] = RetryRules
        # A stop ends all that bears the session's tag, so no process may start until it is done.
        self.process_lock = asyncio.Lock()
        self._load()
        self.terminal = self.session.terminal
        self.after_change.append(self._keep_copy)

    @property
    def session(self) -> Session:
        return self.ledger.session

    def _follow_clock(self) -> None:
        """Timers are durations, stored as times. When the clock jumps (sleep, NTP), shift them, or
        all would fire at once."""
        offset, timers = self.clock.time() - self.clock.monotonic(), self.session.timers
        if abs(jump := offset - self._offset) > _JUMP:
            timers.update({name: at + jump for name, at in timers.items()})
        self._offset = offset

    def _tell_of_steps(self) -> None:
        if self._has_stepped:
            self._event_log.flash(self.session.terminal, events.Stepped(self.id))

    def revive(self) -> None:
        """Call inside a change. What the adapter remembers was about the last process."""
        lifecycle.launch(self.session)
        self.adapter = type(self.adapter)(self.ledger, self.adapter.next_memory())

    def prompt(self, prompt_id: str) -> Prompt | None:
        """Also one that has been submitted, or has failed. That has lost its text."""
        return self.ledger.prompt(prompt_id) or self._store.prompt(prompt_id)

    def _keep_copy(self) -> None:
        pending = self.committed_asks, self._prompts, self._jobs
        self._copy.keep(self.session, self.adapter.memory, self._turn, *pending)

    def _note_commit(self) -> None:
        ledger = self.ledger
        self._copy.note(
            has_turn=bool(ledger.changed_turns),
            asks=self.asks.changed,
            prompts=(each.id for each in self._prompts_to_store()),
            jobs=ledger.changed_jobs,
        )
        super()._note_commit()
        self._prompts.take(ledger.changed_prompts.values())
        self._jobs.take(ledger.changed_jobs.values())
        self._turn = copy(ledger.turn)
        ledger.changed_turns.clear()
        ledger.steps.changed.clear()
        ledger.changed_jobs.clear()
        ledger.changed_prompts.clear()

    def _prompts_to_store(self) -> Iterator[Prompt]:
        """Why a prompt waits changes for the whole queue at each turn, and the adapter works that
        out again at each change. Storing it would write every queued text each time."""
        for prompt in self.ledger.changed_prompts.values():
            before = self._prompts.get(prompt.id)
            only_its_note = before and structs.replace(before, note=prompt.note) == prompt
            if prompt.state != "queued" or not only_its_note:
                yield prompt

    def _load(self) -> None:
        store = self._store
        session, memory = store.session(self.id)
        if self._turn and self._turn.number <= session.earlier_turns:
            self._turn = None
        self.asks = AskLedger(self.id, self.committed_asks.copies(), store.ask)
        turn, prompts, jobs = copy(self._turn), self._prompts.copies(), self._jobs.copies()
        self.ledger = Ledger(
            session,
            self.asks,
            turn,
            prompts,
            jobs,
            lambda: store.jobs(self.id, live=False),
            self.clock,
        )
        self.ledger.history = self._history
        self.ledger.steps.stored = partial(store.steps.find, self.id)
        self.ledger.steps.stored_running = partial(store.steps.running, self.id)
        self._has_stepped = False
        self.adapter = _adapter(self.ledger, memory)
        self.ledger.keeps_awake = lambda: self.adapter.keeps_awake()  # `revive` replaces it
        self._stored = json.encode((session, self.adapter.memory))
        self._shown = show.session(self.ledger)
        self._running, self._seen = not session.ended, session.seen
        self._before_turns = session.before_turns
        self._summed = session.usage

    def _save_usage(self, before: records.Session) -> records.Session:
        """Gives the record with its usage as it is now. That changes with each response, so it is
        told as a step is, and not in the journal."""
        session, now = self.session, self._shown
        usage_sums.add(self._store, session, self._summed, self.ledger.now)
        self._summed = session.usage
        if now["limits"] != before["limits"]:
            usage_sums.keep_limits(self._store, session)
        after = before.copy()
        after["model"], after["usage"], after["limits"] = now["model"], now["usage"], now["limits"]
        self._has_stepped |= after != before
        return after

    def _save(self, deliver: bool) -> list[events.Event]:
        ledger, session, shown = self.ledger, self.session, self._shown
        failures.settle(ledger, self.retry_rules)
        if deliver and lifecycle.phase(session) in ("running", "aborting"):
            try:
                if self.rules:
                    self.rules.take_new(self)
                self.adapter.advance()
            except sqlite3.Error:
                raise
            except Exception as error:
                raise AdapterError(f"the adapter for {session.agent} raised {error!r}") from error
            failures.settle(ledger, self.retry_rules)  # it may have given up on a continuation
        ledger.fired_timer = None
        ledger.refresh()
        if self.rules:
            self.rules.count_settled(self)
        if session.name != shown["name"]:
            session.name = names.unique(session.name, self._other_names(self.id))
        if (stored := json.encode((session, self.adapter.memory))) != self._stored:
            self._store.save_session(session, self.adapter.memory)
            self._stored = stored
        for turn in ledger.changed_turns.values():
            self._store.save_turn(self.id, turn)
        is_requeued = False  # an edit or a new order changes no field of the session's record
        for prompt in self._prompts_to_store():
            self._store.save_prompt(self.id, prompt)
            is_requeued |= prompt.state == "queued"
        for job in ledger.changed_jobs.values():
            self._store.save_job(self.id, job)
            self._history.note_job(session.shells, job, self.folder, ledger.now)
        self._store.steps.save(self.id, ledger.steps.changed.values())
        news = self._save_asks()
        self._shown = show.session(ledger)
        # The summary of one that works changes with each call, too often for the journal.
        has_new_summary = session.state == "working" and shown["summary"] != self._shown["summary"]
        self._has_stepped = has_new_summary or bool(ledger.steps.changed)
        if has_new_summary:
            shown = {**shown, "summary": self._shown["summary"]}
        shown = self._save_usage(shown)
        # That a failure or a result has been seen changes no field of the record. It needs an event
        # all the same, or another machine would send an alert that it was holding back.
        noticed = session.seen and not self._seen and session.state in ("done", "failed")
        has_line = self._before_turns != session.before_turns
        self._seen, self._before_turns = session.seen, session.before_turns
        is_news = noticed or has_line or ledger.changed_turns or ledger.changed_jobs
        if self._shown != shown or is_news or is_requeued:
            news.append(events.SessionChanged(self.id, session.name, session.state))
        if session.ended and self._running:
            news.append(events.Closed(session.exit_code))
        elif not session.ended and not self._running:
            news.insert(0, events.Spawned())
        self._running = not session.ended
        return news


def _adapter(ledger: Ledger, memory: str) -> Adapter[Any]:
    session = ledger.session
    try:
        if not (agent := agents.AGENTS.get(session.agent)):
            reason = f"cooee {__version__} does not know the agent {session.agent!r}; upgrade cooee"
            return Inert(ledger, _unread(memory), reason)
        adapter = agent.adapter()
        try:
            return adapter(ledger, json.decode(memory, type=adapter.MEMORY))
        except DecodeError as error:  # the agent's next reports rebuild most of it
            log.error("the memory of session %s is damaged: %s", session.id, error)
            return adapter(ledger, adapter.MEMORY())
    except Exception as error:  # one agent's fault must not keep the daemon from serving the rest
        log.exception("the adapter of session %s does not load", session.id)
        reason = f"the adapter for {session.agent} does not load ({error!r}); reinstall cooee"
        return Unloaded(ledger, _unread(memory), reason)


def _unread(memory: str) -> Raw:
    try:
        return json.decode(memory, type=Raw)
    except DecodeError:
        return Raw(b"{}")
