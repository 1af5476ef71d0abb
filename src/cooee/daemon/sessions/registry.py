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
from cooee.daemon.holders.membership import Membership
from cooee.daemon.holders.supervisor import Supervisor
from cooee.daemon.jobs.runner import Jobs
from cooee.daemon.state import salvage
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import LiveSession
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
    def __init__(self, paths: Paths, store: Store, event_log: EventLog, tasks: Tasks) -> None:
        self._paths, self._store, self._event_log, self._tasks = paths, store, event_log, tasks
        self._supervisors: dict[str, tuple[Supervisor, asyncio.Task[None]]] = {}
        self.by_id: dict[str, LiveSession] = {}
        self.membership = Membership(self.by_id)
        self.jobs = Jobs(paths, store, tasks, self.membership.ours)
        self.sizer = Sizer(paths, tasks)
        self.after_change: list[Callable[[LiveSession], None]] = [self.jobs.tend, self.sizer.tend]
        self.on_input: Callable[[], None] = lambda: None  # at an attached terminal

    async def recover(self) -> None:
        """Take up the stored sessions, and catch up with their holders before anyone calls."""
        for session_id in self._store.session_ids():
            self.supervise(self._add(session_id), fresh=False)
        self.restore_sockets()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_WAIT):
                for live in list(self.by_id.values()):
                    await self._caught_up(live)

    def restore_sockets(self) -> None:
        for live in self.by_id.values():
            holder, target = live.session.holder, live.session.ssh_agent
            if holder and not os.path.exists(self._paths.holder_socket(live.id)):
                processes.send(holder, spawning.LISTEN_AGAIN)
                if target:
                    with contextlib.suppress(OSError):
                        ssh_agent.link(self._paths, live.id, target)

    def _add(self, session_id: str) -> LiveSession:
        folder = self._paths.session(session_id)
        live = LiveSession(self._store, self._event_log, session_id, folder, self._other_names)
        self.by_id[session_id] = live
        live.after_change.append(lambda: self._changed(live))
        self._changed(live)
        return live

    def _changed(self, live: LiveSession) -> None:
        for react in self.after_change:
            react(live)

    def supervise(self, live: LiveSession, fresh: bool = True) -> None:
        """`fresh`: this daemon has just started its holder."""
        if not live.session.ended:
            supervisor = Supervisor(
                live, self._paths, self._event_log, self.membership, self.on_input, fresh
            )
            self._supervisors[live.id] = supervisor, self._tasks.start(supervisor.run())

    async def holder_gone(self, live: LiveSession) -> None:
        """It tells of the exit before it has cleared up."""
        if live.id in self._supervisors:
            await asyncio.wait([self._supervisors[live.id][1]])

    async def _caught_up(self, live: LiveSession) -> None:
        def caught_up() -> bool:
            return live.id in self._supervisors and self._supervisors[live.id][0].settled

        await live.watch.until(lambda: live.session.ended or caught_up())

    def _other_names(self, session_id: str) -> set[str]:
        return {live.session.name for live in self.by_id.values() if live.id != session_id}

    def find(self, wanted: str) -> LiveSession:
        if wanted in self.by_id:
            return self.by_id[wanted]
        return self.by_id[
            names.find(wanted, {key: live.session.name for key, live in self.by_id.items()})
        ]

    # Starting

    def check_room(self) -> None:
        if sum(not live.session.ended for live in self.by_id.values()) >= limits.LIVE_SESSIONS:
            raise CooeeError(
                f"the limit of {limits.LIVE_SESSIONS} live sessions is reached; stop one", TOO_LARGE
            )

    def _of_conversation(self, conversation: str | None) -> list[LiveSession]:
        among = self.by_id.values() if conversation else ()
        return [live for live in among if live.session.conversation == conversation]

    def check_writer(
        self,
        adapter: Adapter[Any] | type[Adapter[Any]],
        conversation: str | None,
        env: dict[str, str],
    ) -> None:
        """Await nothing between this and the launch, so that a race has one winner."""
        for live in self._of_conversation(conversation):
            if not live.session.ended:
                raise _in_use_by(live)
        pid = (
            adapter.ARCHIVE.writer(conversation, env) if adapter.ARCHIVE and conversation else None
        )
        if pid is not None:
            raise _in_use(pid, "close it there first")

    async def start(self, start: Start) -> LiveSession:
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
    ) -> LiveSession:
        archive = start.adapter.ARCHIVE
        conversation = start.adopted or (
            archive.resumed_by(start.command, start.cwd, env) if archive else None
        )
        earlier = self._of_conversation(conversation)
        if running := next((live for live in earlier if not live.session.ended), None):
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
            for live in earlier[-1:]:
                self._store.copy_turns(live.id, session.id)
            spawned = self._event_log.record(session.terminal, [events.Spawned()])
        self._event_log.publish(spawned)
        live = self._add(session.id)
        try:
            await self._launch(live, start, env)
        except (CooeeError, sqlite3.Error):
            self.discard(live)
            raise
        self._replace(earlier, live, name)
        return live

    async def _launch(self, live: LiveSession, start: Start, env: dict[str, str]) -> None:
        if start.prompt:
            with live.change():
                live.adapter.check_prompt(start.prompt)
                live.ledger.enqueue(start.prompt)
                live.ledger.name_after(start.prompt.text)
        recipe = Recipe(start.command, env, start.size)
        await launching.launch(self._paths, live, recipe, start.settings, start.attached)
        self.supervise(live)
        async with asyncio.timeout(_START_WAIT):
            await self._caught_up(live)
        if error := self._supervisors[live.id][0].start_error:
            raise CooeeError(f"cannot run {live.session.command[0]!r}: {error}; check the command")

    def _replace(self, earlier: list[LiveSession], live: LiveSession, name: str | None) -> None:
        """A conversation has one row, which keeps its name, its pin and its worktree."""
        for old in earlier:
            if not (old.removed or old.ledger.jobs or old.ledger.prompts):
                self.discard(old)
                with live.change():
                    it = live.session
                    it.name = name if name and not it.adopted else old.session.name
                    it.named, it.pinned = True, old.session.pinned
                    it.worktree = it.worktree or old.session.worktree

    # Ending

    async def stop(self, live: LiveSession) -> None:
        """Ends the program, then all that it started and left behind."""
        if live.session.protocol_mismatch:
            raise CooeeError(f"{live.session.name!r}: {live.session.protocol_mismatch}")
        membership = self.membership
        started = membership.leftovers(live)  # once the holder has left, they are harder to find
        if not live.session.over:
            with live.change():
                lifecycle.stop(live.ledger)
        if not await live.watch.until(lambda: live.session.ended, 2 * processes.STOP_GRACE):
            # The holder does not respond.
            await processes.end(filter(None, (live.session.process, live.session.holder)))
            await live.watch.until(lambda: live.session.ended)
        await processes.end(each for each in started if each.pid not in membership.ours())
        await processes.end_all(lambda: membership.leftovers(live))

    async def remove(self, live: LiveSession) -> list[str]:
        """What was kept of its worktree, and why."""
        await self.stop(live)
        await self.jobs.stop_all(live)
        await self.holder_gone(live)
        kept = []
        if (tree := live.session.worktree) and not live.removed:
            others = (each.session for each in self.by_id.values() if each is not live)
            top = os.path.realpath(tree.path)
            in_use = any(
                not it.over and Path(it.cwd).resolve().is_relative_to(top) for it in others
            )
            env = dict(os.environ)
            with contextlib.suppress(CooeeError):
                env = launching.recipe_of(self._paths, live.id).env
            kept = await removing.remove(tree, env, in_use)
        if not live.removed:
            self.discard(live)
        return kept

    def discard(self, live: LiveSession) -> None:
        with live.change():
            lifecycle.stop(live.ledger)
            if not live.session.ended:
                lifecycle.exited(live.ledger, None)
            for ask in list(live.asks.live):
                live.asks.abandon(ask)
        salvage.forget(folder := self._paths.session(live.id))
        with self._store.transaction():
            self._store.remove_session(live.id)
            removed = self._event_log.record(live.terminal, [events.SessionRemoved(live.id)])
        live.removed = True
        del self.by_id[live.id]
        self._supervisors.pop(live.id, None)
        self._event_log.publish(removed)
        self._changed(live)
        live.watch.notify()
        ssh_agent.unlink(self._paths, live.id)
        shutil.rmtree(folder, ignore_errors=True)


def _in_use(pid: int, advice: str) -> CooeeError:
    who = f"pid {pid}" if pid else "another process"
    return CooeeError(f"session is in use by {who}; {advice}")


def _in_use_by(live: LiveSession) -> CooeeError:
    process = live.session.process
    return _in_use(process.pid if process else 0, f"`cooee attach {live.id}` goes to it")
