"""All the sessions: starting, finding, stopping and removing them."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from cooee.agents.adapter import Adapter
from cooee.core import environment, limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Prompt, Session, Worktree
from cooee.core.session import lifecycle, names
from cooee.core.session.ledger import check_prompt
from cooee.core.settings import Settings
from cooee.core.text import well_formed
from cooee.daemon import configuration
from cooee.daemon.holders import launching, spawning
from cooee.daemon.holders.launching import Recipe
from cooee.daemon.holders.membership import Census
from cooee.daemon.holders.supervisor import Supervisor
from cooee.daemon.jobs.runner import Jobs
from cooee.daemon.state import salvage
from cooee.daemon.state.event_log import Hub
from cooee.daemon.state.live import SessionBook
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks
from cooee.daemon.worktrees import making, removing
from cooee.daemon.worktrees.sizing import Sizer
from cooee.system import processes, ssh_agent
from cooee.system.paths import Paths
from cooee.wire import events

_CATCH_UP_WAIT = 3.0
_START_WAIT = 30.0


class Start(Struct, kw_only=True):
    id: str
    command: list[str]
    cwd: str
    env: dict[str, str]
    settings: Settings
    name: str | None
    adapter: type[Adapter[Any]]
    prompt: Prompt | None
    size: tuple[int, int]
    attached: bool
    worktree: bool
    adopted: str | None  # the conversation


class Sessions:
    def __init__(self, paths: Paths, store: Store, hub: Hub, tasks: Tasks) -> None:
        self._paths, self._store, self._hub, self._tasks = paths, store, hub, tasks
        self._supervisors: dict[str, tuple[Supervisor, asyncio.Task[None]]] = {}
        self.books: dict[str, SessionBook] = {}
        self.census = Census(self.books)
        self.jobs = Jobs(paths, store, tasks, self.census.ours)
        self.sizer = Sizer(paths, tasks)
        self.after_change: list[Callable[[SessionBook], None]] = [self.jobs.tend, self.sizer.tend]
        self.on_input: Callable[[], None] = lambda: None  # at an attached terminal

    async def recover(self) -> None:
        """Take up the stored sessions, and catch up with their holders before anyone calls."""
        for session_id in self._store.session_ids():
            self.supervise(self._add(session_id), fresh=False)
        self.restore_sockets()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_WAIT):
                for book in list(self.books.values()):
                    await self._caught_up(book)

    def restore_sockets(self) -> None:
        for book in self.books.values():
            holder, target = book.session.holder, book.session.ssh_agent
            if holder and not os.path.exists(self._paths.holder_socket(book.id)):
                processes.send(holder, spawning.LISTEN_AGAIN)
                if target:
                    with contextlib.suppress(OSError):
                        ssh_agent.link(self._paths, book.id, target)

    def _add(self, session_id: str) -> SessionBook:
        folder = self._paths.session(session_id)
        book = SessionBook(self._store, self._hub, session_id, folder, self._other_names)
        self.books[session_id] = book
        book.after_change.append(lambda: self._changed(book))
        self._changed(book)
        return book

    def _changed(self, book: SessionBook) -> None:
        for react in self.after_change:
            react(book)

    def supervise(self, book: SessionBook, fresh: bool = True) -> None:
        """`fresh`: this daemon has just started its holder."""
        if not book.session.ended:
            supervisor = Supervisor(book, self._paths, self._hub, self.census, self.on_input, fresh)
            self._supervisors[book.id] = supervisor, self._tasks.start(supervisor.run())

    async def holder_gone(self, book: SessionBook) -> None:
        """It tells of the exit before it has cleared up."""
        if book.id in self._supervisors:
            await asyncio.wait([self._supervisors[book.id][1]])

    async def _caught_up(self, book: SessionBook) -> None:
        def caught_up() -> bool:
            return book.id in self._supervisors and self._supervisors[book.id][0].settled

        await book.watch.until(lambda: book.session.ended or caught_up())

    def _other_names(self, session_id: str) -> set[str]:
        return {book.session.name for book in self.books.values() if book.id != session_id}

    def find(self, wanted: str) -> SessionBook:
        if wanted in self.books:
            return self.books[wanted]
        return self.books[
            names.find(wanted, {key: book.session.name for key, book in self.books.items()})
        ]

    # Starting

    def check_room(self) -> None:
        if sum(not book.session.ended for book in self.books.values()) >= limits.LIVE_SESSIONS:
            raise CooeeError(
                f"the limit of {limits.LIVE_SESSIONS} live sessions is reached; stop one", TOO_LARGE
            )

    def _of_conversation(self, conversation: str | None) -> list[SessionBook]:
        books = self.books.values() if conversation else ()
        return [book for book in books if book.session.conversation == conversation]

    def check_writer(
        self,
        adapter: Adapter[Any] | type[Adapter[Any]],
        conversation: str | None,
        env: dict[str, str],
    ) -> None:
        """Await nothing between this and the launch, so that a race has one winner."""
        for book in self._of_conversation(conversation):
            if not book.session.ended:
                raise _in_use_by(book)
        pid = (
            adapter.ARCHIVE.writer(conversation, env) if adapter.ARCHIVE and conversation else None
        )
        if pid is not None:
            raise _in_use(pid, "close it there first")

    async def start(self, start: Start) -> SessionBook:
        env = environment.for_session(start.env, start.settings.env_allow, start.settings.env_deny)
        self.check_room()
        launching.check_runnable(start.command, start.cwd, env)
        if start.prompt:
            check_prompt(start.prompt.text)
        name = names.checked(start.name) if start.name is not None else None
        if not start.worktree:
            return await self._start(start, env, name, None)
        about = name or (start.prompt.text[:200] if start.prompt else start.adapter.NAME)
        tree, start.cwd = await making.make(
            self._paths, start.cwd, env, about, start.id, start.settings.worktree_setup
        )
        try:
            return await self._start(start, env, name, tree)
        except CooeeError:
            await making.unmake(tree, env)
            raise

    async def _start(
        self, start: Start, env: dict[str, str], name: str | None, tree: Worktree | None
    ) -> SessionBook:
        archive = start.adapter.ARCHIVE
        conversation = start.adopted or (
            archive.resumed_by(start.command, start.cwd, env) if archive else None
        )
        earlier = self._of_conversation(conversation)
        if running := next((book for book in earlier if not book.session.ended), None):
            await self._caught_up(running)
            if start.attached and not start.prompt and not tree:
                return running
            raise _in_use_by(running)
        self.check_writer(start.adapter, conversation, env)
        command = [well_formed(each) for each in start.command]
        session = Session(
            id=start.id,
            terminal=self._store.next_terminal(),
            name=names.unique(name or names.of_program(command[0]), self._other_names(start.id)),
            named=name is not None,
            agent=start.adapter.NAME,
            command=command,
            conversation=conversation,
            saved=conversation,
            shells=start.settings.shell_rules(start.env, os.environ),
            adopted=start.adopted is not None,
            cwd=start.cwd,
            repository=tree.origin if tree else configuration.repository(start.cwd),
            worktree=tree,
            ssh_agent=ssh_agent.of(self._paths, env),
            created_at=time.time(),
            changed_at=time.time(),
        )
        with self._store.transaction():
            self._store.save_session(session, start.adapter.MEMORY())
            for book in earlier[-1:]:
                self._store.copy_turns(book.id, session.id)
            spawned = self._hub.record(session.terminal, [events.Spawned()])
        self._hub.publish(spawned)
        book = self._add(session.id)
        try:
            await self._launch(book, start, env)
        except (CooeeError, sqlite3.Error):
            self.discard(book)
            raise
        self._replace(earlier, book, name)
        return book

    async def _launch(self, book: SessionBook, start: Start, env: dict[str, str]) -> None:
        if start.prompt:
            with book.change():
                book.adapter.check_prompt(start.prompt)
                book.ledger.enqueue(start.prompt)
                book.ledger.name_after(start.prompt.text)
        recipe = Recipe(start.command, env, start.size)
        await launching.launch(self._paths, book, recipe, start.settings, start.attached)
        self.supervise(book)
        async with asyncio.timeout(_START_WAIT):
            await self._caught_up(book)
        if error := self._supervisors[book.id][0].start_error:
            raise CooeeError(f"cannot run {book.session.command[0]!r}: {error}; check the command")

    def _replace(self, earlier: list[SessionBook], book: SessionBook, name: str | None) -> None:
        """A conversation has one row, which keeps its name, its pin and its worktree."""
        for old in earlier:
            if not (old.removed or old.ledger.jobs or old.ledger.prompts):
                self.discard(old)
                with book.change():
                    it = book.session
                    it.name = name if name and not it.adopted else old.session.name
                    it.named, it.pinned = True, old.session.pinned
                    it.worktree = it.worktree or old.session.worktree

    # Ending

    async def stop(self, book: SessionBook) -> None:
        """Ends the program, then all that it started and left behind."""
        if book.session.foreign:
            raise CooeeError(f"{book.session.name!r}: {book.session.foreign}")
        census = self.census
        started = census.leftovers(book)  # once the holder has left, they are harder to find
        if not book.session.over:
            with book.change():
                lifecycle.stop(book.ledger)
        if not await book.watch.until(lambda: book.session.ended, 2 * processes.STOP_GRACE):
            # The holder does not respond.
            await processes.end(filter(None, (book.session.process, book.session.holder)))
            await book.watch.until(lambda: book.session.ended)
        await processes.end(each for each in started if each.pid not in census.ours())
        await processes.end_all(lambda: census.leftovers(book))

    async def remove(self, book: SessionBook) -> list[str]:
        """What was kept of its worktree, and why."""
        await self.stop(book)
        await self.jobs.stop_all(book)
        await self.holder_gone(book)
        kept = []
        if (tree := book.session.worktree) and not book.removed:
            others = (each.session for each in self.books.values() if each is not book)
            top = os.path.realpath(tree.path)
            in_use = any(
                not it.over and Path(it.cwd).resolve().is_relative_to(top) for it in others
            )
            env = dict(os.environ)
            with contextlib.suppress(CooeeError):
                env = launching.recipe_of(self._paths, book.id).env
            kept = await removing.remove(tree, env, in_use)
        if not book.removed:
            self.discard(book)
        return kept

    def discard(self, book: SessionBook) -> None:
        with book.change():
            lifecycle.stop(book.ledger)
            if not book.session.ended:
                lifecycle.exited(book.ledger, None)
            for ask in list(book.asks.live):
                book.asks.abandon(ask)
        salvage.forget(folder := self._paths.session(book.id))
        with self._store.transaction():
            self._store.remove_session(book.id)
            removed = self._hub.record(book.terminal, [events.SessionRemoved(book.id)])
        book.removed = True
        del self.books[book.id]
        self._supervisors.pop(book.id, None)
        self._hub.publish(removed)
        self._changed(book)
        book.watch.notify()
        ssh_agent.unlink(self._paths, book.id)
        shutil.rmtree(folder, ignore_errors=True)


def _in_use(pid: int, advice: str) -> CooeeError:
    who = f"pid {pid}" if pid else "another process"
    return CooeeError(f"session is in use by {who}; {advice}")


def _in_use_by(book: SessionBook) -> CooeeError:
    process = book.session.process
    return _in_use(process.pid if process else 0, f"`cooee attach {book.id}` goes to it")
