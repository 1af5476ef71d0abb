"""`cooee uninstall`: stops and removes all that cooee runs and has written, but for any work."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import sys
from collections.abc import Iterator

from cooee import agents
from cooee.cli.output import Slow
from cooee.cli.parsing import Arguments, Parser
from cooee.cli.shell import files as shell_files
from cooee.client import connection
from cooee.client.api import Client
from cooee.core.environment import SESSION_VARIABLE
from cooee.core.errors import CooeeError
from cooee.core.text import count, one_line
from cooee.system import service
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Session

# By name, since the state folder may also hold worktrees, the settings and, if COOEE_HOME chose it,
# anything of the user's.
_STATE = (
    *("cooee.db", "cooee.db[-.]*", "colours.json", "daemon.log", "daemon.log.1", "daemon.lock"),
    *("daemon.json", "daemon.bell", "daemon.wanted", "daemon.stopped", "sessions"),
    *(f"shared/{name}-*" for name in agents.REAL),
)


def uninstall(parser: Parser) -> Action:
    parser.epilog = (
        "It shows what it will do, and asks. Your settings, the agents' conversations, other "
        "machines, and any worktree or branch that holds work stay."
    )
    parser.add_argument("--yes", action="store_true", help="do not ask")

    def action(args: Arguments) -> int:
        paths = Paths()
        if (own := os.environ.get(SESSION_VARIABLE)) and os.path.isdir(paths.session(own)):
            raise CooeeError("this would end the session that it runs in; use another terminal")
        has_run = os.path.exists(paths.store) or connection.call_if_running(paths, "daemon/status")
        sessions = _sessions() if has_run else []
        if not (steps := list(_steps(paths, sessions, bool(has_run)))):
            print(f"cooee has nothing here. {_package_advice()}")
            return 0
        print("This will:", *(f"  {one_line(each)}" for each in steps), sep="\n")
        print("It keeps your settings, the agents' conversations, and each worktree with work.")
        if not (args.yes or _agrees()):
            raise CooeeError("nothing was removed")
        kept = _end_everything(paths, sessions) if has_run else []
        shell_files.remove()
        service.remove()
        for agent in agents.REAL.values():
            if agent.set_up_at():
                agent.run_set_up(undo=True)
        _remove_state(paths)
        for each in (*kept, *_left(paths, kept)):
            print(one_line(each))
        print(f"Done. Open a new shell. {_package_advice()}")
        return 0

    return action


def _sessions() -> list[Session]:
    return [each for each in Client().sessions(all=True) if not each["host"]]


def _steps(paths: Paths, sessions: list[Session], has_run: bool) -> Iterator[str]:
    for each in sessions:
        jobs = f", with its {count(each['jobs'], 'job')}" if each["jobs"] else ""
        if each["pid"] or jobs:
            yield f"stop {each['name']} ({each['state']}){jobs}"
    if has_run:
        yield "stop the daemon, and with it the page and alerts"
    for tree in (each["worktree"] for each in sessions):
        if tree:
            yield f"remove {tree['path']} and its branch, unless they hold work"
    yield from (f"take cooee's lines out of {path}" for path in shell_files.with_lines())
    installed = [agent.set_up_at() for agent in agents.REAL.values()]
    installed += [str(service.path())] if service.path().exists() else []
    yield from (f"remove {path}" for path in installed if path)
    if _state(paths):
        records = f"{count(len(sessions), 'session')}, logs, paired devices and hosts"
        yield f"delete cooee's records in {paths.state}: {records}"


def _agrees() -> bool:
    if not sys.stdin.isatty():
        raise CooeeError("nothing was removed, since there is no terminal to ask at; add --yes")
    try:
        return input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _end_everything(paths: Paths, shown: list[Session]) -> list[str]:
    """What was kept of worktrees. All stop first, since one that runs may be using another's."""
    client, kept = Client(), []
    if {each["id"] for each in _sessions()} - {each["id"] for each in shown}:
        raise CooeeError("a session has started since, so nothing was removed; run this again")
    with Slow("stopping the sessions"):
        while sessions := _sessions():  # until its end, one may start another
            for each in sessions:
                client.stop(each["id"])
            for each in sessions:
                kept += client.remove(each["id"])
        connection.stop_daemon(paths)
    return kept


def _state(paths: Paths) -> list[str]:
    if not (os.path.exists(paths.store) or os.path.exists(paths.lock)):
        return []  # no daemon has run there, so whatever has these names is not ours
    found = [path for name in _STATE for path in glob.glob(f"{glob.escape(paths.state)}/{name}")]
    return found + ([paths.sockets] if os.path.exists(paths.sockets) else [])


def _remove_state(paths: Paths) -> None:
    paths.check_sockets()
    for path in _state(paths):
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        (shutil.rmtree if is_folder else os.unlink)(path)
    own = paths.worktrees, os.path.dirname(paths.worktrees), os.path.dirname(paths.config)
    for folder in (
        *glob.glob(f"{glob.escape(paths.worktrees)}/*"),
        paths.shared,
        *own,
        paths.state,
    ):
        with contextlib.suppress(OSError):  # it is not empty
            os.rmdir(folder)


def _left(paths: Paths, told: list[str]) -> Iterator[str]:
    if os.path.exists(paths.config):
        yield f"kept your settings, {paths.config}"
    if os.path.exists(paths.worktrees) and not told:
        yield f"kept {paths.worktrees}, which has worktrees of sessions that were removed earlier"


def _package_advice() -> str:
    return "To remove the program itself, use what installed it, as in `pipx uninstall cooee`."
