"""All the sessions: starting, finding, stopping and removing them."""

import asyncio
import contextlib
import os
import secrets
import shutil
import socket
import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct, to_builtins

from cooee.agents.adapter import Adapter, Site
from cooee.core import environment, limits, names
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.ledger import check_prompt
from cooee.core.model import Process, Prompt, Session
from cooee.core.settings import Settings
from cooee.core.text import well_formed
from cooee.daemon import configuration, holders
from cooee.daemon.books import SessionBook
from cooee.daemon.hub import Hub
from cooee.daemon.jobs import Jobs
from cooee.daemon.store import Store
from cooee.daemon.supervisor import Supervisor
from cooee.daemon.tasks import Tasks
from cooee.system import marks, processes
from cooee.system.paths import Paths, write_private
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
    adopted: str | None  # the conversation


class Sessions:
    def __init__(self, paths: Paths, store: Store, hub: Hub, tasks: Tasks) -> None:
        self._paths, self._store, self._hub, self._tasks = paths, store, hub, tasks
        self._supervisors: dict[str, Supervisor] = {}
        self.books: dict[str, SessionBook] = {}
        self.jobs = Jobs(paths, store, tasks, self._ours)
        self.after_change: list[Callable[[SessionBook], None]] = [self.jobs.tend]
        self.on_input: Callable[[], None] = lambda: None  # at an attached terminal

    async def recover(self) -> None:
        """Take up the stored sessions, and catch up with their holders before anyone calls."""
        for session_id in self._store.session_ids():
            self._supervise(self._add(session_id))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_WAIT):
                for supervisor in self._supervisors.values():
                    await _caught_up(supervisor)

    def _add(self, session_id: str) -> Supervisor:
        book = self.books[session_id] = SessionBook(
            self._store, self._hub, session_id, self._other_names
        )
        self._supervisors[session_id] = Supervisor(book, self._paths, self._hub, self.on_input)
        book.after_change.append(lambda: self._changed(book))
        self._changed(book)
        return self._supervisors[session_id]

    def _changed(self, book: SessionBook) -> None:
        for react in self.after_change:
            react(book)

    def _supervise(self, supervisor: Supervisor) -> None:
        if not supervisor.book.session.ended:
            self._tasks.start(supervisor.run())

    def _other_names(self, session_id: str) -> set[str]:
        return {book.session.name for book in self.books.values() if book.id != session_id}

    def find(self, wanted: str) -> SessionBook:
        if wanted in self.books:
            return self.books[wanted]
        return self.books[
            names.find(wanted, {key: book.session.name for key, book in self.books.items()})
        ]

    def _roots(self) -> dict[int, SessionBook]:
        """The pid of each holder and keeper, with its session."""
        return {
            root.pid: book
            for book in self.books.values()
            for root in (book.session.holder, *(job.keeper for job in book.ledger.jobs.values()))
            if root
        }

    def _ours(self) -> set[int]:
        """A daemon that was started in a session, and all that it starts, is below that holder."""
        return {os.getpid(), *self._roots()}

    def around(self, pid: int) -> SessionBook | None:
        """The session that a process is inside: by descent, else by what it inherited."""
        holders = self._roots()
        for ancestor in processes.ancestors(pid):
            if ancestor in holders:
                return holders[ancestor]
        return self.books.get(processes.environment(pid).get(environment.SESSION_VARIABLE, ""))

    async def start(self, start: Start) -> SessionBook:
        env = environment.for_session(start.env, start.settings.env_allow, start.settings.env_deny)
        self._check(start, env)
        adapter, archive = start.adapter, start.adapter.ARCHIVE
        # Nothing awaits between this check and the new session's claim, so a race has one winner.
        conversation = start.adopted or (
            archive.resumed_by(start.command, start.cwd, env) if archive else None
        )
        earlier = [
            book
            for book in self.books.values()
            if conversation and book.session.conversation == conversation
        ]
        if running := next((book for book in earlier if not book.session.ended), None):
            return await self._join(running, start)
        if archive and conversation and (pid := archive.writer(conversation, env)) is not None:
            raise _in_use(pid, "close it there first")
        name = names.checked(start.name) if start.name is not None else None
        command = [well_formed(each) for each in start.command]
        session = Session(
            id=start.id,
            terminal=self._store.next_terminal(),
            name=names.unique(name or names.of_program(command[0]), self._other_names(start.id)),
            named=name is not None,
            agent=adapter.NAME,
            command=command,
            conversation=conversation,
            shells=start.settings.shell_rules(start.env, os.environ),
            adopted=start.adopted is not None,
            cwd=start.cwd,
            repository=configuration.repository(start.cwd),
            created_at=time.time(),
            changed_at=time.time(),
        )
        with self._store.transaction():
            self._store.save_session(session, adapter.MEMORY())
            for book in earlier[-1:]:
                self._store.copy_turns(book.id, session.id)
            spawned = self._hub.record(session.terminal, [events.Spawned()])
        self._hub.publish(spawned)
        supervisor = self._add(session.id)
        try:
            await self._launch(supervisor, start, env)
            self._supervise(supervisor)
            await asyncio.wait_for(_caught_up(supervisor), _START_WAIT)
            if supervisor.start_error:
                raise CooeeError(
                    f"cannot run {command[0]!r}: {supervisor.start_error}; check the command"
                )
        except CooeeError:
            self._discard(supervisor.book)
            raise
        self._replace(earlier, supervisor.book, name)
        return supervisor.book

    async def _join(self, running: SessionBook, start: Start) -> SessionBook:
        await _caught_up(self._supervisors[running.id])
        if start.attached and not start.prompt:
            return running
        process = running.session.process
        raise _in_use(process.pid if process else 0, f"`cooee attach {running.id}` goes to it")

    def _replace(self, earlier: list[SessionBook], book: SessionBook, name: str | None) -> None:
        """A conversation has one row, which keeps its name and its pin."""
        for old in earlier:
            if not old.removed and not old.ledger.jobs:
                self._discard(old)
                with book.change():
                    book.session.name = (
                        name if name and not book.session.adopted else old.session.name
                    )
                    book.session.named, book.session.pinned = True, old.session.pinned

    def _check(self, start: Start, env: dict[str, str]) -> None:
        if sum(not book.session.ended for book in self.books.values()) >= limits.LIVE_SESSIONS:
            raise CooeeError(
                f"the limit of {limits.LIVE_SESSIONS} live sessions is reached; stop one", TOO_LARGE
            )
        check_runnable(start.command, start.cwd, env)
        if start.prompt:
            check_prompt(start.prompt.text)

    async def _launch(self, supervisor: Supervisor, start: Start, env: dict[str, str]) -> None:
        book, folder, token = supervisor.book, supervisor.folder, secrets.token_hex(24)
        routes = book.adapter.ROUTES
        try:
            with (
                socket.create_server(("127.0.0.1", 0))
                if routes
                else contextlib.nullcontext() as port
            ):
                url = f"http://127.0.0.1:{port.getsockname()[1]}" if port else ""
                with book.change():
                    if start.prompt:
                        book.adapter.check_prompt(start.prompt)
                        book.ledger.enqueue(start.prompt)
                        book.ledger.name_after(start.prompt.text)
                    site = Site(start.command, folder, env, start.settings, url, token)
                    launch = book.adapter.launch(site)
                for name, content in launch.files.items():
                    write_private(os.path.join(folder, name), content.encode())
                identity = {environment.SESSION_VARIABLE: book.id, "PWD": start.cwd}
                if self._paths.home:
                    identity["COOEE_HOME"] = self._paths.home
                spec = {
                    "argv": launch.argv,
                    "cwd": start.cwd,
                    "env": env | launch.env | identity,
                    "size": start.size,
                    "attached": start.attached,
                    "socket": supervisor.socket,
                    "grace": processes.STOP_GRACE,
                    "prompt": to_builtins(book.adapter.EMPTY_PROMPT),
                    "mailbox": {"token": token, "routes": to_builtins(routes)},
                }
                await holders.spawn(folder, spec, port)
        except OSError as error:
            raise CooeeError(f"cannot start a session: {error}") from None

    def _leftovers(self, book: SessionBook) -> list[Process]:
        """All that the session has started, but for the jobs that cooee keeps."""
        holder, kept = book.session.holder, self._ours()
        for job in book.ledger.jobs.values():
            if job.owner == "cooee":
                family = [
                    *processes.marked(marks.JOB, job.id),
                    *filter(None, [job.keeper]),
                ]
                kept.update(each.pid for each in processes.families(family))
        below = processes.children(holder) if holder else []
        return processes.families([*below, *processes.marked(marks.SESSION, book.id)], spare=kept)

    async def stop(self, book: SessionBook) -> None:
        """Ends the program, then all that it started and left behind."""
        started = self._leftovers(book)  # once the holder has left, they are harder to find
        if not book.session.ended:
            with book.change():
                book.session.stopping = True
        if not await book.watch.until(lambda: book.session.ended, 2 * processes.STOP_GRACE):
            # The holder does not respond.
            await processes.end(filter(None, (book.session.process, book.session.holder)))
            await book.watch.until(lambda: book.session.ended)
        await processes.end(each for each in started if each.pid not in self._ours())
        await processes.end_all(lambda: self._leftovers(book))

    async def remove(self, book: SessionBook) -> None:
        await self.stop(book)
        await self.jobs.stop_all(book)
        if not book.removed:
            self._discard(book)

    def _discard(self, book: SessionBook) -> None:
        with book.change():
            if not book.session.ended:
                book.ledger.exited(None)
            for ask in list(book.asks.live):
                book.asks.abandon(ask)
        with self._store.transaction():
            self._store.remove_session(book.id)
            removed = self._hub.record(book.terminal, [events.SessionRemoved(book.id)])
        book.removed = True
        del self.books[book.id], self._supervisors[book.id]
        self._hub.publish(removed)
        book.watch.notify()
        shutil.rmtree(self._paths.session(book.id), ignore_errors=True)


def check_runnable(command: list[str], cwd: str, env: dict[str, str]) -> None:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise CooeeError(f"no folder {cwd!r}; give one that exists")
    program = command[0]
    path = os.path.join(cwd, program) if os.sep in program else program
    if "\0" in program or not shutil.which(path, path=env.get("PATH", os.defpath)):
        raise CooeeError(f"no command {program[:200]!r}; check its name and your PATH")


def _in_use(pid: int, advice: str) -> CooeeError:
    who = f"pid {pid}" if pid else "another process"
    return CooeeError(f"session is in use by {who}; {advice}")


async def _caught_up(supervisor: Supervisor) -> None:
    await supervisor.book.watch.until(lambda: supervisor.synced or supervisor.book.session.ended)
