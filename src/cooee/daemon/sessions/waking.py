"""Bringing back a session that has no process, once its `wake_at` has come."""

import asyncio
import os
import time

from cooee.core.errors import CooeeError
from cooee.core.session import endings, lifecycle
from cooee.daemon import configuration
from cooee.daemon.holders import launching
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import SessionBook
from cooee.daemon.tasks import Tasks
from cooee.system import processes
from cooee.system.paths import Paths

_START_WAIT = 30.0
_SHUTDOWN = 30.0  # how far apart the ends of one shutdown may lie
_AT_ONCE = 4


class Waker:
    def __init__(self, paths: Paths, sessions: Sessions, tasks: Tasks) -> None:
        self._paths, self._sessions, self._tasks = paths, sessions, tasks
        self._busy: set[str] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        sessions.after_change.append(self._tend)

    async def resume(self, book: SessionBook) -> None:
        """Returns once it has a process."""
        await book.watch.until(lambda: not book.session.sleeping, _START_WAIT)
        if book.session.ended:
            with book.change():
                lifecycle.wake(book.ledger)

        def decided() -> bool:
            return bool(book.session.process) or (book.session.ended and not book.session.wake_at)

        await book.watch.until(decided, _START_WAIT)
        if book.session.ended and book.session.wake_failure:
            raise CooeeError(f"{book.session.name!r} {book.session.wake_failure}")

    def on_shutdown(self) -> None:
        """What was killed a moment ago was killed by the shutdown, and did not fail."""
        for book in self._sessions.books.values():
            it = book.session
            just_killed = it.exit_code in endings.KILLED and it.ended_at > time.time() - _SHUTDOWN
            if it.ended and just_killed and not it.stopping and it.pause in (None, "crashed"):
                with book.change():
                    lifecycle.cut_off(book.ledger)
            elif it.ended and it.wake_at and it.wake_at > time.time():  # for a job that it killed
                with book.change():
                    it.wake_at = None

    def _tend(self, book: SessionBook) -> None:
        if book.session.ended and book.session.wake_at and book.id not in self._busy:
            self._busy.add(book.id)
            self._tasks.start(self._wake(book))

    async def _wake(self, book: SessionBook) -> None:
        try:
            while (due := book.session.wake_at) and book.session.ended and not book.removed:
                wait = min(due - time.time(), max(endings.BACK_OFF))
                if not await book.watch.until(lambda due=due: book.session.wake_at != due, wait):  # type: ignore[misc]
                    await self._try(book)
        finally:
            self._busy.discard(book.id)

    async def _try(self, book: SessionBook) -> None:
        await self._sessions.holder_gone(book)
        async with self._turns:
            try:
                recipe = launching.recipe_of(self._paths, book.id)
                await self._end_own_writer(book, recipe.env)
                await book.persist(lambda: None)  # which waits until the disk has room
                if book.session.wake_at and not book.removed:
                    await self._relaunch(book, recipe)
            except CooeeError as error:
                reason = f"cannot be resumed: {error}"
                await book.persist(lambda: lifecycle.fail_to_wake(book.ledger, reason))

    async def _end_own_writer(self, book: SessionBook, env: dict[str, str]) -> None:
        """An agent's helper may outlast it. All else that it left behind is the person's."""
        archive, conversation = book.adapter.ARCHIVE, book.session.conversation
        if archive and conversation and (pid := archive.writer(conversation, env)):
            await processes.end(it for it in self._sessions.census.leftovers(book) if it.pid == pid)

    async def _relaunch(self, book: SessionBook, recipe: launching.Recipe) -> None:
        session, archive, resumed = book.session, book.adapter.ARCHIVE, None
        if not os.path.isdir(session.cwd):
            raise CooeeError(f"its folder {session.cwd} is gone; restore it, then `cooee resume`")
        launching.check_runnable(recipe.command, session.cwd, recipe.env)
        self._sessions.check_room()
        if not session.resumable and book.adapter.resumed(recipe.command, None):
            raise CooeeError("its conversation is not known; find it with `cooee adopt`")
        if session.resumable:
            saved = session.conversation
            if archive and saved and not archive.find(saved, recipe.env):
                if saved == session.saved:
                    raise CooeeError(f"the agent no longer has its conversation, {saved}")
                saved = None
                with book.change():
                    lifecycle.start_over(book.ledger)
            self._sessions.check_writer(book.adapter, saved, recipe.env)
            resumed = book.adapter.resumed(recipe.command, saved)
        settings = configuration.load(self._paths, session.cwd, recipe.env, session.agent)
        await launching.launch(self._paths, book, recipe, settings, resumed=resumed)
        self._sessions.supervise(book)
