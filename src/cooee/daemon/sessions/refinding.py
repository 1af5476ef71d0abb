"""Finding the sessions again after the state folder has been deleted under them.

The lock went with the folder, so the next command starts a second daemon. That one has the first
write out the store that it still has open, and leave. A holder of which no record is left becomes a
plain session, which can be attached to and stopped.
"""

import asyncio
import contextlib
import json
import logging
import os
import signal
import sqlite3

from cooee import agents
from cooee.agents import wrappers
from cooee.core import environment
from cooee.core.errors import CooeeError
from cooee.core.model import Process, Session
from cooee.core.session import lifecycle, names
from cooee.core.text import well_formed
from cooee.daemon.holders import launching
from cooee.daemon.holders.membership import holders_in
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.system import inherited, job_files, launch, processes
from cooee.system.paths import Paths, write_private

log = logging.getLogger(__name__)
# A daemon of the first release does not handle this and dies, so there is still only one.
HAND_OVER = signal.SIGUSR2
_NOTE = "its record was deleted with cooee's state folder; attach to use it"


async def take_over(paths: Paths) -> None:
    """Call before the store is opened."""
    for other in processes.with_arguments(lambda argv: argv[1:] == launch.DAEMON_ARGUMENTS):
        env = processes.environment(other.pid)
        if other.pid != os.getpid() and env and Paths(env=env).state == paths.state:
            log.warning("the daemon %d has lost its lock file, and is replaced", other.pid)
            for number in (HAND_OVER, signal.SIGCONT):
                processes.send(other, number)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2 * processes.STOP_GRACE):
                    await processes.wait_for_exit(other)
            processes.send(other, signal.SIGKILL)
            await processes.wait_for_exit(other)


def hand_over(paths: Paths, store: Store) -> None:
    """Leaves as a crash would, since the sockets and files at these paths are no longer its own."""
    with contextlib.suppress(OSError, sqlite3.Error):
        if not os.path.exists(paths.store):
            store.copy_to(paths.store + ".new")
            os.replace(paths.store + ".new", paths.store)
    os._exit(0)


def refind(sessions: Sessions) -> None:
    """Call once the stored sessions are loaded, before their holders are reached."""
    holders = holders_in(os.path.dirname(sessions.paths.session("-")))
    for holder, folder in holders.items():
        if not (program := next(iter(processes.children(holder)), None)):
            continue
        live = sessions.by_id.get(session_id := os.path.basename(folder))
        with contextlib.suppress(CooeeError, OSError, sqlite3.Error):
            live = live or _add_plain(sessions, session_id, holder, program)
            _restore_folder(sessions.paths, live)


def _add_plain(
    sessions: Sessions, session_id: str, holder: Process, program: Process
) -> LiveSession:
    command = [well_formed(each) for each in processes.arguments(program.pid)] or ["unknown"]
    agent, now = wrappers.agent_in(command), sessions.clock.time()
    session = Session(
        id=session_id,
        terminal=0,
        name=agent.name if agent else names.of_program(command[0]),
        named=True,
        agent=agents.PLAIN.name,
        command=command,
        cwd=well_formed(processes.folder(program.pid)),
        note=_NOTE,
        created_at=now,
        changed_at=now,
    )
    lifecycle.connect(session, program, holder)
    return sessions.add(session, agents.PLAIN.adapter().MEMORY(), None)


def _restore_folder(paths: Paths, live: LiveSession) -> None:
    """From its running program, so that it can be resumed and its jobs can record their end."""
    for job in live.ledger.jobs:
        os.makedirs(job_files.folder(live.folder, job), 0o700, exist_ok=True)
    spec = os.path.join(live.folder, "launch.json")
    if (program := live.session.process) and not os.path.exists(spec):
        env, traits = processes.environment(program.pid), inherited.of_process(program.pid)
        write_private(spec, json.dumps({"env": env, "inherited": traits}).encode())
        found = wrappers.read(live.session.command, live.session.agent)
        recipe = launching.Recipe(found.command, environment.without_identity(env), (120, 40))
        recipe.wrapper, recipe.inherited = found.wrapper, traits
        launching.keep_recipe(paths, live.id, recipe)
