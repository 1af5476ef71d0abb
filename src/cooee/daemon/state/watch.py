"""Waiting for a change to make something true."""

import asyncio
from collections.abc import Callable


class Watch:
    def __init__(self) -> None:
        self._waiters: dict[asyncio.Event, Callable[[], object]] = {}

    def notify(self) -> None:
        """Conditions are tried at once, so a state that does not last is still caught."""
        for met, condition in self._waiters.items():
            if not met.is_set() and condition():
                met.set()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        if condition():
            return True
        met = asyncio.Event()
        self._waiters[met] = condition
        try:
            async with asyncio.timeout(timeout):
                await met.wait()
        except TimeoutError:
            return met.is_set()
        finally:
            del self._waiters[met]
        return True
