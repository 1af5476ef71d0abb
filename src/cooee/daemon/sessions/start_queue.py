"""The starts that wait, for a place under `max_working` or for other sessions.

Each is a session in the phase `queued`. This decides when its turn has come, and then wakes it.
`beginning.py` does the rest, as it does for one that the person starts now.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator
from functools import partial

from msgspec import structs

from cooee.core import limits
from cooee.core.actor import Actor
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Deferral
from cooee.core.session import chains, lifecycle
from cooee.core.session.chains import Obstacle
from cooee.daemon import configuration
from cooee.daemon.sessions import beginning, waiting
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks, paced

_GAP = 1 << 20  # between two neighbours' `order`, so that a move changes only the one that moves
_AT_ONCE = 8
_REVIEW_WAIT = 1.0  # on a full disk a review waits for room, and a list must not
_TURNS = 20  # that are searched for the last prompt before a job's notices


def takes_place(live: LiveSession) -> bool:
    """As for the rows under Working. An agent also reports that it is idle before a prompt."""
    it, ledger = live.session, live.ledger
    if it.wake_at or (it.failure and it.failure.goes_on):
        return True
    if it.ended or it.state == "waiting":
        return False
    if it.state in ("working", "unknown") or ledger.due_prompts:
        return True
    return not ledger.turn and waiting.may_have_own_prompt(live)


class StartQueue:
    def __init__(self, store: Store, sessions: Sessions, tasks: Tasks) -> None:
        self._store, self._sessions, self._tasks = store, sessions, tasks
        self._is_open = False
        self._queued: set[str] = set()
        self._beginning: set[str] = set()
        self._admitted: set[str] = set()  # starts that need not wait, and may have no record yet
        self._lent: Counter[str] = Counter()
        self._seen: dict[str, object] = {}  # what each session was doing at its last change
        self._review: asyncio.Task[None] | None = None
        self._is_due = False
        self._turns = asyncio.Semaphore(_AT_ONCE)
        sessions.after_change.append(self._tend)

    def open(self) -> None:
        """Once the daemon has caught up, since until then it does not know who works."""
        self._is_open = True
        for live in self._sessions.by_id.values():
            self._tend(live)
        self.review()

    def close(self) -> None:
        """A shutdown ends those that work, which must not pass for places coming free."""
        self._is_open = False

    def in_order(self) -> list[tuple[LiveSession, Deferral]]:
        found = (self._sessions.by_id[key] for key in self._queued)
        pairs = [(live, it) for live in found if (it := live.session.deferral)]
        return sorted(pairs, key=lambda pair: (pair[1].order, pair[0].terminal))

    # A new start

    def has_place(self) -> bool:
        """For one more, after all that are ahead of it. Await nothing before `admitting` it."""
        if not (limit := configuration.of_user(self._sessions.paths).max_working):
            return True
        free = limit - self._taken()
        return free > 0 and free > sum(not self._obstacle(it) for _, it in self.in_order())

    @contextlib.contextmanager
    def admitting(self, session_id: str) -> Iterator[None]:
        self._admitted.add(session_id)
        try:
            yield
        finally:
            self._admitted.discard(session_id)
            self.review()

    def at_the_end(self, after: dict[str, str], base: str | None) -> Deferral:
        if len(self._queued) >= limits.QUEUED_STARTS:
            raise CooeeError(
                f"the limit of {limits.QUEUED_STARTS} queued starts is reached; "
                "`cooee queue` lists them",
                TOO_LARGE,
            )
        last = max((it.order for _, it in self.in_order()), default=0)
        return Deferral(order=last + _GAP, after=after, base=base)

    def find_all(self, wanted: list[str], base: str | None) -> dict[str, str]:
        """The names of the sessions to wait for, by id. A base that has not begun is among them."""
        found = list(map(self._sessions.find, wanted))
        if (builds_on := self._sessions.by_id.get(base or "")) and builds_on.session.deferral:
            found.append(builds_on)
        return {live.id: live.session.name for live in found}

    @contextlib.contextmanager
    def lending(self, live: LiveSession | None) -> Iterator[None]:
        """While a session waits for another, or neither could go on once the places are full."""
        if live:
            self._lent[live.id] += 1
            self.review()
        try:
            yield
        finally:
            if live:
                self._lent -= Counter([live.id])

    # What the person can do

    def move(self, actor: Actor, live: LiveSession, to: int | None, by: int) -> None:
        """`to` counts from 1. Past either end is that end."""
        actor.require_person("reorder the queue")
        self._require_queued(live)
        line = [each for each, _ in self.in_order()]
        at = max(0, min(len(line) - 1, (line.index(live) if to is None else to - 1) + by))
        others = [(each, it.order) for each, it in self.in_order() if each is not live]
        if at == line.index(live):
            return
        low = others[at - 1][1] if at else others[0][1] - 2 * _GAP
        high = others[at][1] if others[at:] else low + 2 * _GAP
        if high - low < 2:  # the last first, so that they are in order after each commit
            for each, order in reversed(others[at:]):
                _change(each, order=order + _GAP)
            high += _GAP
        _change(live, order=(low + high) // 2)

    async def put_after(self, actor: Actor, live: LiveSession, wanted: list[str]) -> None:
        """In place of those that it has waited for."""
        actor.require_person("change what a start waits for")
        base = self._require_queued(live).base
        after, by_id = self.find_all(wanted, base), self._sessions.by_id
        waits = {key: it.after for key, each in by_id.items() if (it := each.session.deferral)}
        if way := chains.way_back(live.id, after, waits):
            names = " after ".join(repr(by_id[each].session.name) for each in (live.id, *way))
            raise CooeeError(f"that would be a cycle, in which none could begin: {names}")
        _change(live, after=after, base=base if base in by_id else None)
        await self.reviewed()

    def _require_queued(self, live: LiveSession) -> Deferral:
        if not (live.session.is_queued and live.session.deferral):
            raise CooeeError(f"{live.session.name!r} is not queued; `cooee queue` lists what is")
        return live.session.deferral

    # Deciding

    def review(self) -> None:
        """Call also when someone looks, since nothing tells that `max_working` has been edited."""
        self._is_due = True
        if self._is_open and self._queued and not self._review:
            self._review = self._tasks.start(self._review_all())

    async def reviewed(self) -> None:
        """Returns once each start that waits says why."""
        self.review()
        if self._review:
            await asyncio.wait([self._review], timeout=_REVIEW_WAIT)

    def _tend(self, live: LiveSession) -> None:
        it, ledger = live.session, live.ledger
        (self._queued.add if it.is_queued and not live.removed else self._queued.discard)(live.id)
        if self._is_open and beginning.is_due(live) and live.id not in self._beginning:
            self._beginning.add(live.id)
            self._tasks.start(self._begin(live))
        if not self._queued:
            self._seen.clear()
        elif live.removed:
            self._seen.pop(live.id, None)
            self.review()
        else:  # most changes are steps of a turn, which make no difference
            jobs = [(job.id, job.listens) for job in ledger.jobs.values()]
            work = it.check, it.tree_state, jobs, ledger.owes_notice
            now = takes_place(live), lifecycle.phase(it), it.state, it.changed_at, it.name, work
            if self._seen.get(live.id) != (seen := (now, ledger.in_turn, len(ledger.prompts))):
                self._seen[live.id] = seen
                self.review()

    async def _begin(self, live: LiveSession) -> None:
        try:
            async with self._turns:
                while self._is_open and beginning.is_due(live):
                    await beginning.begin(self._sessions, live)
        finally:
            self._beginning.discard(live.id)

    async def _review_all(self) -> None:
        try:
            while self._is_due:
                self._is_due, is_full = False, False
                limit = configuration.of_user(self._sessions.paths).max_working
                # Once one has found no place, none behind it may take one that comes free.
                async for live, it in paced(self.in_order()):
                    if not (self._is_open and live.session.is_queued) or live.removed:
                        continue
                    if live.session.deferral != it:  # the person has edited it meanwhile
                        self._is_due = True
                        break
                    why = self._obstacle(it)
                    if not why and limit and (is_full := is_full or self._taken() >= limit):
                        why = Obstacle(f"waits for a place (max_working is {limit})")
                    if not why or (why.words, why.blocks) != (live.session.note, it.blocked):
                        await live.persist(partial(_decide, live, why))
        finally:
            self._review = None

    def _taken(self) -> int:
        working = {key for key, live in self._sessions.by_id.items() if takes_place(live)}
        return len((working - self._lent.keys()) | self._admitted)

    def _obstacle(self, it: Deferral) -> Obstacle | None:
        """One that blocks it comes first, since that is what the person has to see to."""
        by_id, found = self._sessions.by_id, list[Obstacle | None]()
        for key, name in it.after.items():
            if other := by_id.get(key):
                found.append(chains.obstacle(other.ledger, partial(self._store.turns, key, _TURNS)))
            else:
                found.append(Obstacle(f"{name!r} was removed", blocks=True))
        if it.base and it.base not in by_id:
            found.append(Obstacle("the session that it builds on was removed", blocks=True))
        return max(filter(None, found), key=lambda each: each.blocks, default=None)


def _change(live: LiveSession, **fields: object) -> None:
    assert live.session.deferral
    with live.change():
        live.session.deferral = structs.replace(live.session.deferral, **fields)


def _decide(live: LiveSession, why: Obstacle | None) -> None:
    it = live.session
    if it.is_queued and it.deferral:
        blocked = bool(why and why.blocks)
        it.deferral = structs.replace(it.deferral, blocked=blocked, in_its_turn=not why)
        if why:
            it.note = why.words
        else:
            lifecycle.wake(it, live.ledger.now)
