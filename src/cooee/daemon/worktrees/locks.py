"""One lock for each repository, for work that moves its branches or adds and removes its trees."""

import asyncio
import os
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def of(shared: str) -> asyncio.Lock:
    """`shared` is git's common folder. Those who wait get it in the order in which they came.
    Reading a change needs no lock."""
    return _locks.setdefault(os.path.realpath(shared), asyncio.Lock())
