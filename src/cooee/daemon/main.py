"""The daemon's process. `system.launch` starts it, with the lock and the ready pipe."""

import asyncio
import contextlib
import gc
import json
import logging
import os
import shutil
import signal
import sqlite3
import sys

from cooee import __version__
from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.alerts.targets import Targets
from cooee.daemon.alerts.watcher import AlertWatcher
from cooee.daemon.api import rpc
from cooee.daemon.api.gateway import Gateway
from cooee.daemon.api.methods.table import Services
from cooee.daemon.api.sockets import Opener, Sockets
from cooee.daemon.api.subscribers import Subscriber
from cooee.daemon.asks.registry import Asks
from cooee.daemon.asks.rules import Rules
from cooee.daemon.asks.scripts import Scripts
from cooee.daemon.hosts.hosts import Hosts
from cooee.daemon.merging.merges import Merges
from cooee.daemon.merging.turn_ends import TurnEnds
from cooee.daemon.review.reviews import Reviews
from cooee.daemon.search.searcher import Searcher
from cooee.daemon.sessions import refinding
from cooee.daemon.sessions.children import Parents
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.sessions.resuming import Waker
from cooee.daemon.sessions.retrying import Retrier
from cooee.daemon.sessions.stalls import Stalls
from cooee.daemon.sessions.start_queue import StartQueue
from cooee.daemon.sessions.upkeep import Upkeep
from cooee.daemon.state import salvage
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import ScriptAsks
from cooee.daemon.state.store import Store
from cooee.daemon.tasks import Tasks
from cooee.daemon.web.devices import Devices
from cooee.daemon.web.switch import Web
from cooee.system import inherited, install, login_session, threads
from cooee.system.launch import LOCK_FD, LOG_LIMIT, READY_FD, lock_is_new, sign_lock
from cooee.system.paths import Paths, remove, write_private

# After each system call, the loop waits this long for a thread that has not given way. Python's
# 5 ms would add up to a tenth of a second for one ask.
_THREAD_TURN = 0.00005
_DESCRIPTORS = 8192  # macOS starts with 256, fewer than there may be sessions
_INSTALL = install.stamps()  # as it was when the code was loaded


class _BoundedLog(logging.StreamHandler):  # type: ignore[type-arg]
    """Holders append to the same file, so it is emptied rather than renamed."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            if os.fstat(2).st_size > LOG_LIMIT:
                shutil.copy(self._path, self._path + ".1")
                os.ftruncate(2, 0)
        super().emit(record)


def assemble(paths: Paths, store: Store, tasks: Tasks) -> tuple[Services, rpc.Dispatcher]:
    event_log = EventLog(store)
    sessions, devices = Sessions(paths, store, event_log, tasks), Devices(store)
    web = Web(paths, store, devices)
    notifier = Notifier(store, Targets(paths, store, devices, web), tasks)
    sessions.on_input = notifier.saw_input
    notifier.on_desk.append(event_log.watch.notify)
    asks = Asks(store, sessions, ScriptAsks(store, event_log))
    sessions.rules = rules = Rules(store, sessions)
    services = Services(
        paths=paths,
        store=store,
        sessions=sessions,
        starts=StartQueue(store, sessions, tasks),
        asks=asks,
        rules=rules,
        scripts=Scripts(asks, tasks),
        devices=devices,
        web=web,
        merges=Merges(store, sessions, tasks),
        reviews=Reviews(paths),
        searcher=Searcher(paths.store, store, tasks),
        notifier=notifier,
        hosts=Hosts(store, event_log, notifier, tasks),
        event_log=event_log,
        shutdown=asyncio.Event(),
        dispatch=lambda method, params, caller: dispatcher.call(method, params, caller),
    )
    dispatcher = rpc.Dispatcher(services, tasks)
    web.backend = Gateway(services, dispatcher)
    return services, dispatcher


async def serve(paths: Paths, store: Store, is_new: bool) -> None:
    loop, tasks = asyncio.get_running_loop(), Tasks()
    services, dispatcher = assemble(paths, store, tasks)
    sessions = services.sessions
    waker, upkeep = Waker(sessions, tasks), Upkeep(paths, sessions)
    Retrier(sessions, tasks)
    Parents(sessions, tasks)
    TurnEnds(sessions, tasks)

    def on_signal() -> None:
        services.shutdown.set()
        services.starts.close()
        with contextlib.suppress(sqlite3.Error):
            waker.on_shutdown()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, on_signal)
    # As a crash would, so that the next daemon starts, and sets the store aside.
    store.on_damage = lambda: loop.call_later(0.1, os._exit, 1)
    loop.add_signal_handler(refinding.HAND_OVER, refinding.hand_over, paths, store)
    sessions.load()
    if is_new:
        refinding.refind(sessions)
    sign_lock()  # only now, so that a daemon which dies before this has the next look again
    await sessions.recover()
    upkeep.sweep_soon()
    services.scripts.recover()
    services.merges.recover()
    if not services.shutdown.is_set():
        services.starts.open()
    services.hosts.recover()
    services.searcher.start()
    AlertWatcher(sessions, services.asks, services.notifier)
    Stalls(sessions, tasks)
    with contextlib.suppress(OSError):
        info = {"pid": os.getpid(), "version": __version__, "install": _INSTALL}
        passed_on = {"inherited": inherited.own(), "login": login_session.own()}
        write_private(paths.info, json.dumps(info | passed_on).encode())
    accept = rpc.Server(services, dispatcher, tasks).accept
    openers: dict[str, Opener] = {
        paths.wire_socket: lambda it: loop.create_unix_server(
            lambda: Subscriber(services), sock=it
        ),
        paths.api_socket: lambda it: asyncio.start_unix_server(
            accept, sock=it, limit=limits.API_MESSAGE, backlog=512
        ),
    }
    await (sockets := Sockets(paths, tasks, openers, sessions.restore_sockets)).open()
    remove(paths.stopped)
    os.close(READY_FD)
    tasks.start(services.web.recover())
    await services.shutdown.wait()
    with contextlib.suppress(OSError):
        write_private(paths.stopped, b"")  # so that holders do not start another
    sockets.close()
    remove(paths.info)
    await services.web.close()
    await tasks.close()
    services.searcher.close()
    await services.reviews.highlighter.close()
    upkeep.let_sleep()


def main() -> int:
    for fd in (LOCK_FD, READY_FD):
        os.set_inheritable(fd, False)
    paths, logging.raiseExceptions = Paths(), False  # on a full disk, a line of the log is lost
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s",
        level=logging.INFO,
        handlers=[_BoundedLog(paths.log)],
    )
    inherited.shed(_DESCRIPTORS)
    sys.setswitchinterval(_THREAD_TURN)
    gc.freeze()  # or each full collection would hold the loop to search all that was imported
    try:
        paths.prepare()
        if is_new := lock_is_new():
            asyncio.run(refinding.take_over(paths))
        store = salvage.open_store(paths)
    except (CooeeError, OSError, sqlite3.Error) as error:
        reason = (
            str(error) if isinstance(error, CooeeError) else f"cannot open {paths.store}: {error}"
        )
        os.write(READY_FD, reason.encode())
        return 1
    runner = asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(threads.Selector()))
    with contextlib.closing(store), runner:
        runner.run(serve(paths, store, is_new))
    return 0
