"""All the asks: finding and answering them, and those that scripts raise with `cooee ask`."""

import asyncio
import time

from cooee.agents import typist
from cooee.core import records
from cooee.core.asks.ledger import too_late
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.model import Answer, Ask, Prompt, Turn
from cooee.core.session.ledger import check_prompt
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.live import AskOwner, LiveSession, ScriptAsks
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks
from cooee.system import processes

# Longer than any adapter waits for evidence.
_DELIVERY_WAIT = 20.0
_AMBIGUOUS = 6


class Asks:
    def __init__(
        self, store: Store, sessions: Sessions, of_scripts: ScriptAsks, tasks: Tasks
    ) -> None:
        self.of_scripts = of_scripts
        self._store, self._sessions, self._tasks = store, sessions, tasks

    def recover(self) -> None:
        for ask in self.live():
            if ask.asker:
                self._tasks.start(self._outlive(ask))

    def live(self) -> list[Ask]:
        """Blocking ones first, oldest first."""
        owners: list[AskOwner] = [self.of_scripts, *self._sessions.by_id.values()]
        asks = [ask for owner in owners for ask in owner.asks.live.values()]
        return sorted(asks, key=lambda ask: (not ask.blocking, ask.created_at))

    def owner_of(self, ask: Ask) -> AskOwner:
        return self._sessions.by_id.get(ask.session or "", self.of_scripts)

    def find(self, wanted: str) -> Ask:
        """By its id, or a beginning that no other shares."""
        found = self._store.asks_beginning(wanted, _AMBIGUOUS) if wanted else []
        if not found:
            named = (
                it for it in self._sessions.by_id.values() if wanted in (it.id, it.session.name)
            )
            if ids := [ask for live in named for ask in live.asks.live]:
                told = f"{wanted!r} is a session; give the id of its ask: {', '.join(ids)}"
                raise CooeeError(told, NOT_FOUND)
            raise CooeeError(f"no ask {wanted[:80]!r}; `cooee asks` lists the open ones", NOT_FOUND)
        if len(found) > 1:
            raise CooeeError(
                f"{wanted!r} could be {', '.join(ask.id for ask in found)}; give more of the id"
            )
        return self.current(found[0])

    def current(self, ask: Ask) -> Ask:
        return self.owner_of(ask).asks.get(ask.id) or ask

    def show(self, ask: Ask, whole: bool = False) -> records.Ask:
        live = self._sessions.by_id.get(ask.session or "")
        return show.ask(ask, live.session.name if live else None, time.time(), whole)

    def show_turn(self, turn: Turn) -> records.Turn:
        card = self._store.ask(turn.ask) if turn.ask else None
        return show.turn(turn, self.show(card) if card else None)

    async def answer(self, ask: Ask, answer: Answer) -> Ask:
        """Returns once the agent has the answer, or has been waited for long enough."""
        live = self.owner_of(ask)
        waking = isinstance(live, LiveSession) and live.session.ended
        if not _is_attempt(ask, answer):
            with live.change():
                live.asks.accept(ask, answer)
                if isinstance(live, LiveSession) and not ask.asker:
                    _hand_over(live, ask, answer)

        def decided() -> bool:
            prompts = live.ledger.prompts if isinstance(live, LiveSession) else []
            held_up = any(
                each.id == answer.attempt and typist.is_held_up(each, waking) for each in prompts
            )
            return held_up or self.current(ask).state != "delivering"

        await live.watch.until(decided, _DELIVERY_WAIT)
        ask = self.current(ask)
        if ask.state == "open":
            raise CooeeError(f"not answered: {ask.failure}")
        if not _is_attempt(ask, answer):
            raise too_late(ask)
        return ask

    def open_for_script(self, live: AskOwner, ask: Ask) -> Ask:
        with live.change():
            live.asks.open(ask)
        self._tasks.start(self._outlive(ask))
        return ask

    async def _outlive(self, ask: Ask) -> None:
        """Withdraw a script's ask when the script ends or its time is up."""
        assert ask.asker
        live = self.owner_of(ask)
        waits = [
            self._tasks.start(processes.wait_for_exit(ask.asker)),
            self._tasks.start(live.watch.until(lambda: ask.id not in live.asks.live)),
        ]
        try:
            timeout = ask.deadline and max(0, ask.deadline - time.time())
            done, _ = await asyncio.wait(
                waits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED
            )
            if not done and self.current(ask).state == "delivering":  # answered just in time
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if ask.id in live.asks.live:
            await live.persist(lambda: live.asks.abandon(ask.id))


def _hand_over(live: LiveSession, ask: Ask, answer: Answer) -> None:
    """An adapter finds the answers to its own asks. One to a next step is a prompt."""
    if ask.blocking:
        live.adapter.check_answer(ask, answer)
        return
    prompt = Prompt(id=answer.attempt, text=answer.text, origin=answer.origin)
    check_prompt(prompt.text)
    live.adapter.check_prompt(prompt)
    live.ledger.enqueue(prompt)


def _is_attempt(ask: Ask, answer: Answer) -> bool:
    return ask.given is not None and ask.given.attempt == answer.attempt
