"""What a daemon that runs for months must see to: sleep, and the number of ended sessions."""

import asyncio
import sqlite3

from cooee.core import limits
from cooee.daemon import configuration
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import SessionBook
from cooee.system import awake
from cooee.system.paths import Paths

_LINGER = 2.0  # between two turns


class Upkeep:
    def __init__(self, paths: Paths, sessions: Sessions) -> None:
        self._paths, self._sessions = paths, sessions
        self._working: set[str] = set()
        self._ended: set[str] = set()
        self._hold: awake.Hold | None = None
        self._release: asyncio.TimerHandle | None = None
        sessions.after_change.append(self._tend)

    def _tend(self, book: SessionBook) -> None:
        was_busy, session = bool(self._working), book.session
        (self._working.add if session.state == "working" else self._working.discard)(book.id)
        if bool(self._working) != was_busy:
            self._keep_awake()
        if not session.ended or book.removed:
            self._ended.discard(book.id)
        elif book.id not in self._ended:
            self._ended.add(book.id)
            if len(self._ended) > limits.ENDED_SESSIONS:
                asyncio.get_running_loop().call_soon(self._prune)

    def _keep_awake(self) -> None:
        if self._release:
            self._release.cancel()
        if not self._working:
            self._release = asyncio.get_running_loop().call_later(_LINGER, self.let_sleep)
        elif not self._hold and configuration.of_user(self._paths).keep_awake:
            self._hold = awake.Hold()

    def let_sleep(self) -> None:
        if self._hold:
            self._hold.release()
        self._hold = None

    def _prune(self) -> None:
        """The oldest go, but none that holds anything of the person's."""
        ended = [book for book in self._sessions.books.values() if book.session.ended]
        spare = [
            book
            for book in ended
            if not (book.session.pinned or book.session.worktree or book.session.wake_at)
            and not (book.ledger.jobs or book.ledger.prompts or book.asks.live)
        ]
        spare.sort(key=lambda book: book.session.ended_at)
        try:
            for book in spare[: max(0, len(ended) - limits.ENDED_SESSIONS)]:
                self._sessions.discard(book)
        except sqlite3.Error:  # the next session to end brings another try
            return
