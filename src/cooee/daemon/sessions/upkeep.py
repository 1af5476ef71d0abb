"""What a daemon that runs for months must see to: sleep, ended sessions and old shared files."""

import asyncio
import sqlite3

from cooee.core import limits
from cooee.daemon import configuration
from cooee.daemon.sessions import shared_folders
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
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
        self._sweep: asyncio.Handle | None = None
        sessions.after_change.append(self._tend)

    def _tend(self, live: LiveSession) -> None:
        was_busy, session = bool(self._working), live.session
        # A machine that slept through a short wait would not continue the turn.
        waits = session.failure and session.failure.goes_on and not session.failure.ask
        (self._working.add if session.state == "working" or waits else self._working.discard)(
            live.id
        )
        if bool(self._working) != was_busy:
            self._keep_awake()
        if not session.ended or live.removed:
            self._ended.discard(live.id)
        elif live.id not in self._ended:
            self._ended.add(live.id)
            self.sweep_soon()
            if len(self._ended) > limits.ENDED_SESSIONS:
                asyncio.get_running_loop().call_soon(self._prune)

    def sweep_soon(self) -> None:
        """Once, however many sessions end together."""
        self._sweep = self._sweep or asyncio.get_running_loop().call_soon(self._sweep_now)

    def _sweep_now(self) -> None:
        self._sweep = None
        shared_folders.remove_unused(self._paths, self._sessions.by_id.values())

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
        ended = [live for live in self._sessions.by_id.values() if live.session.ended]
        spare = [
            live
            for live in ended
            if not (live.session.pinned or live.session.worktree or live.session.wake_at)
            and not live.session.is_queued
            and not (live.ledger.jobs or live.ledger.prompts or live.asks.live)
        ]
        spare.sort(key=lambda live: live.session.ended_at)
        try:
            for live in spare[: max(0, len(ended) - limits.ENDED_SESSIONS)]:
                self._sessions.discard(live)
        except sqlite3.Error:  # the next session to end brings another try
            return
