"""The asks that scripts raise with `cooee ask`. Each lives as long as the process that asked."""

import asyncio

from cooee.core import limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Ask, Question
from cooee.core.text import clean
from cooee.daemon.asks.registry import Asks
from cooee.daemon.state.live import AskOwner
from cooee.daemon.tasks import Tasks
from cooee.system import processes


class Scripts:
    def __init__(self, asks: Asks, tasks: Tasks) -> None:
        self._asks, self._tasks = asks, tasks
        self._withdrawing = asyncio.Lock()

    def recover(self) -> None:
        for ask in self._asks.live():
            if ask.asker:
                self._tasks.start(self._withdraw_later(ask))

    def open(
        self,
        owner: AskOwner | None,
        pid: int,
        question: Question,
        timeout: float | None,
        key: str,
    ) -> Ask:
        """`owner` is the session that the script runs in, if any. A repeat has the same `key`."""
        if known := self._asks.stored(key[:8]):
            return known
        question.question, owner = clean(question.question), owner or self._asks.of_scripts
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
        self._tasks.start(self._withdraw_later(ask))
        return ask

    def close(self, ask: Ask, pid: int, received: bool) -> None:
        if not ask.asker or ask.asker.pid != pid:
            raise CooeeError("only the process that asked can close an ask")
        with (owner := self._asks.owner_of(ask)).change():
            (owner.asks.confirm if received else owner.asks.withdraw)(ask.id)

    async def _withdraw_later(self, ask: Ask) -> None:
        """When the script ends, or its time is up."""
        assert ask.asker
        owner = self._asks.owner_of(ask)
        waits = [
            self._tasks.start(processes.wait_for_exit(ask.asker)),
            self._tasks.start(owner.watch.until(lambda: ask.id not in owner.asks.live)),
        ]
        try:
            timeout = ask.deadline and max(0, ask.deadline - owner.clock.time())
            done, _ = await asyncio.wait(
                waits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED
            )
            if not done and owner.current(ask).state == "delivering":  # answered just in time
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if ask.id in owner.asks.live:
            async with self._withdrawing:  # one in each turn of the loop, when hundreds end at once
                await asyncio.sleep(0)
            await owner.persist(lambda: owner.asks.abandon(ask.id))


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
