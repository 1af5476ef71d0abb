"""The owner of every task that outlives the call that began it, and the pacing of long work."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine, Iterable
from typing import Any, TypeVar

from cooee.core.errors import CooeeError

T = TypeVar("T")
log = logging.getLogger(__name__)
# Seconds of work, and then of rest. One turn of the loop would not do: a signal takes several.
_STRETCH, _PAUSE = 0.0005, 0.001


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The items, with a pause for all other work whenever they have held the loop for a while."""
    began = time.monotonic()
    for item in items:
        if time.monotonic() - began > _STRETCH:
            await asyncio.sleep(_PAUSE)
            began = time.monotonic()
        yield item


class Tasks:
    """Not a TaskGroup, in which one session's failure would end all the others."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if (
            not task.cancelled()
            and (error := task.exception())
            and not isinstance(error, CooeeError)
        ):
            log.error("a task failed", exc_info=error)

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
