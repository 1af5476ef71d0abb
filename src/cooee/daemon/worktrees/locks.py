"""One lock for each repository, for work that moves or deletes its branches."""

import asyncio
import os
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def of(shared: str) -> asyncio.Lock:
    """`shared` is git's common folder. Those who wait get it in the order in which they came.
    Reading a change needs no lock."""
    return _locks.setdefault(os.path.realpath(shared), asyncio.Lock())


def for_deleting(shared: str) -> asyncio.Lock:
    """Two branches with the same commits would each be deleted because the other has them. It is
    not the lock above, so that no removal waits for a merge's check."""
    return of(os.path.join(shared, "worktrees"))
