"""The asks that scripts raise with `cooee ask`. Each lives as long as the process that asked."""

import asyncio

from cooee.core import limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Ask, Process, Question
from cooee.core.text import clean
from cooee.daemon.asks.registry import Asks
from cooee.daemon.state.live import AskOwner
from cooee.daemon.tasks import Tasks, paced
from cooee.system import processes


class Scripts:
    def __init__(self, asks: Asks, tasks: Tasks) -> None:
        self._asks, self._tasks = asks, tasks
        self._askers: dict[tuple[AskOwner, Process], set[str]] = {}  # with the ids of their asks
        self._withdrawing = asyncio.Lock()

    def recover(self) -> None:
        for ask in self._asks.live():
            if ask.asker:
                self._withdraw_later(ask)

    def open(
        self,
        owner: AskOwner | None,
        pid: int,
        question: Question,
        timeout: float | None,
        key: str,
    ) -> Ask:
        """`owner` is the session that the script runs in, if any. A repeat has the same `key`."""
        question.question, owner = clean(question.question), owner or self._asks.of_scripts
        while known := self._asks.stored(key[:8]):
            if known.asker and known.questions == [question]:
                return known
            key = key[1:]  # an id is short, so among thousands another ask may have it by chance
        _check(question)
        if len(owner.asks.live) >= limits.SCRIPT_ASKS:
            raise CooeeError(
                f"the limit of {limits.SCRIPT_ASKS} open asks is reached; answer some", TOO_LARGE
            )
        if not (asker := processes.identify(pid)):
            raise CooeeError(
                "the daemon cannot see the asking process; ask from outside its container"
            )
        ask = Ask(id=key[:8], kind="question", source="script", questions=[question], asker=asker)
        ask.deadline = None if timeout is None else owner.clock.time() + timeout
        with owner.change():
            owner.asks.open(ask)
        self._withdraw_later(ask)
        return ask

    def close(self, ask: Ask, pid: int, received: bool) -> None:
        if not ask.asker or ask.asker.pid != pid:
            raise CooeeError("only the process that asked can close an ask")
        with (owner := self._asks.owner_of(ask)).change():
            (owner.asks.confirm if received else owner.asks.withdraw)(ask.id)

    def _withdraw_later(self, ask: Ask) -> None:
        """When the script ends, or its time is up. One task follows all the asks of a script."""
        assert ask.asker
        owner = self._asks.owner_of(ask)
        if (key := (owner, ask.asker)) not in self._askers:
            self._tasks.start(self._follow(*key))
        self._askers[key] = {ask.id} | (owner.asks.live.keys() & self._askers.get(key, ()))
        if ask.deadline is not None:
            self._tasks.start(self._expire(owner, ask, ask.deadline))

    async def _follow(self, owner: AskOwner, asker: Process) -> None:
        def is_over() -> bool:
            return exited.done() or owner.asks.live.keys().isdisjoint(self._askers[owner, asker])

        exited = self._tasks.start(processes.wait_for_exit(asker))
        exited.add_done_callback(lambda _: owner.watch.notify())
        try:
            while not is_over():  # it may have asked again before this task was resumed
                await owner.watch.until(is_over)
        finally:
            exited.cancel()
            left = self._askers.pop((owner, asker))
        async for ask_id in paced(left):
            await self._abandon(owner, ask_id)

    async def _expire(self, owner: AskOwner, ask: Ask, deadline: float) -> None:
        timeout = max(0, deadline - owner.clock.time())
        await owner.watch.until(lambda: ask.id not in owner.asks.live, timeout)
        await self._abandon(owner, ask.id, only_open=True)  # an answer may have come just in time

    async def _abandon(self, owner: AskOwner, ask_id: str, only_open: bool = False) -> None:
        if ask_id in owner.asks.live:
            async with self._withdrawing:  # one in each turn of the loop, when hundreds end at once
                await asyncio.sleep(0)
        if (ask := owner.asks.live.get(ask_id)) and (ask.state == "open" or not only_open):
            await owner.persist(lambda: owner.asks.abandon(ask_id))


def _check(question: Question) -> None:
    limits.check_text("the question", question.question, limits.QUESTION)
    if len(question.options) > limits.OPTIONS:
        raise CooeeError(
            f"there are over the limit of {limits.OPTIONS} options; drop some", TOO_LARGE
        )
    for option in question.options:
        limits.check_text("an option", option, limits.OPTION)
    if not all(text.strip() for text in (question.question, *question.options)):
        raise CooeeError("the question or an option is empty; give some text")
