"""Keeping the index up with the store, and searching it, all in one thread beside the loop."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cooee.core.errors import CooeeError
from cooee.core.search import Query
from cooee.daemon.search.index import Found, Index
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks

T = TypeVar("T")
log = logging.getLogger(__name__)
_GATHER = 2.0  # a turn is saved several times in a row, and indexing should not slow its start
_PATIENCE = 1.0  # for the index to catch up, after which a search gives what it has


class Searcher:
    def __init__(self, path: str, store: Store, tasks: Tasks) -> None:
        self._store, self._tasks = store, tasks
        self._index = Index(path, store.identity)
        self._thread = ThreadPoolExecutor(1, "search")
        self._is_open = False
        self._stale: set[str] = set()  # sessions
        self._timer: asyncio.TimerHandle | None = None
        self._indexing: asyncio.Task[str | None] | None = None

    def start(self) -> None:
        self._store.on_turns = self._note
        if self._store.session_ids() or os.path.exists(self._index.path):
            self._index_soon()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._indexing:
            self._thread.submit(self._index.close)
        self._thread.shutdown()

    def _note(self, session: str) -> None:
        self._stale.add(session)
        self._index_soon()

    def _index_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(_GATHER, self._index_now)

    def _index_now(self) -> asyncio.Task[str | None]:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if not self._indexing or self._indexing.done():
            self._indexing = self._tasks.start(self._catch_up())
        return self._indexing

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def _catch_up(self) -> str | None:
        """What went wrong. It is tried again at the next turn or search."""
        try:
            try:
                await self._index_stale()
            except (sqlite3.DatabaseError, UnicodeError) as error:
                await self._drop_if_damaged(error)
                await self._index_stale()
        except (sqlite3.Error, UnicodeError, OSError) as error:
            log.warning("the search index cannot be written: %s", error)
            self._is_open = False
            return str(error)
        return None

    async def _index_stale(self) -> None:
        if not (self._is_open and os.path.exists(self._index.path)):
            known = await self._in_thread(self._index.open)
            self._stale.update(known, self._store.session_ids())
            self._is_open = True
        while self._stale:
            sessions, self._stale = list(self._stale), set()
            while sessions:
                sessions = await self._in_thread(self._index.catch_up, sessions)

    async def _drop_if_damaged(self, error: Exception) -> None:
        """Rather than locked, or on a full disk."""
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise error
        log.warning("the search index is made anew: %s", error)
        self._is_open = False
        await self._in_thread(self._index.delete)

    async def find(self, query: Query, limit: int, each_session: bool) -> tuple[list[Found], bool]:
        """The hits, and whether the index still lacks some turns."""
        try:
            try:
                return await self._find(query, limit, each_session)
            except (sqlite3.DatabaseError, UnicodeError) as error:
                await self._drop_if_damaged(error)
                return await self._find(query, limit, each_session)
        except (sqlite3.Error, UnicodeError, OSError) as error:  # which is no fault of the store's
            raise self._failure(str(error)) from None

    async def _find(self, query: Query, limit: int, each_session: bool) -> tuple[list[Found], bool]:
        indexing = self._index_now()
        await asyncio.wait([indexing], timeout=_PATIENCE)
        is_behind = not indexing.done()
        if not is_behind and (trouble := indexing.result()):
            raise self._failure(trouble)
        if not self._is_open:
            return [], True
        return await self._in_thread(self._index.find, query, limit, each_session), is_behind

    def _failure(self, why: str) -> CooeeError:
        return CooeeError(f"cannot use the search index, {self._index.path}: {why}")
