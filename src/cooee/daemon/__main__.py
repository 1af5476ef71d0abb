"""The daemon's process. `system.launch` starts it, with the lock and the ready pipe."""

import asyncio
import contextlib
import json
import logging
import os
import resource
import signal
import sqlite3
import sys

from cooee import __version__
from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.daemon import rpc
from cooee.daemon.asks import Asks
from cooee.daemon.books import LooseBook
from cooee.daemon.devices import Devices
from cooee.daemon.gateway import Gateway
from cooee.daemon.holders import listen
from cooee.daemon.hub import Hub
from cooee.daemon.lookout import Lookout
from cooee.daemon.methods.table import Services
from cooee.daemon.notifier import Notifier
from cooee.daemon.sessions import Sessions
from cooee.daemon.store import Store
from cooee.daemon.subscribers import Subscriber
from cooee.daemon.targets import Targets
from cooee.daemon.tasks import Tasks
from cooee.daemon.web import Web
from cooee.system.launch import LOCK_FD, READY_FD
from cooee.system.paths import Paths, remove, write_private

_DESCRIPTORS = 8192  # macOS starts with 256, fewer than there may be sessions


async def serve(paths: Paths, store: Store) -> None:
    loop, tasks, hub = asyncio.get_running_loop(), Tasks(), Hub(store)
    sessions = Sessions(paths, store, hub, tasks)
    asks = Asks(store, sessions, LooseBook(store, hub), tasks)
    devices = Devices(store)
    web = Web(paths, store, devices)
    notifier = Notifier(store, Targets(paths, store, devices, web), tasks)
    sessions.on_input = notifier.saw_input
    services = Services(paths, store, sessions, asks, devices, web, notifier, asyncio.Event())
    dispatcher = rpc.Dispatcher(services, tasks)
    web.backend = Gateway(services, dispatcher, hub)
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, services.shutdown.set)
    await sessions.recover()
    asks.recover()
    Lookout(sessions, asks, notifier)
    write_private(paths.info, json.dumps({"pid": os.getpid(), "version": __version__}).encode())
    servers = [
        await loop.create_unix_server(
            lambda: Subscriber(services, hub), sock=listen(paths.wire_socket)
        ),
        await asyncio.start_unix_server(
            rpc.Server(services, dispatcher, tasks).accept,
            sock=listen(paths.api_socket),
            limit=limits.API_MESSAGE,
            backlog=512,
        ),
    ]
    remove(paths.stopped)
    os.close(READY_FD)
    tasks.start(web.recover())
    await services.shutdown.wait()
    with contextlib.suppress(OSError):
        write_private(paths.stopped, b"")  # so that holders do not start another
    for server in servers:
        server.close()
    for path in (paths.api_socket, paths.wire_socket, paths.info):
        remove(path)
    await web.close()
    await tasks.close()


def main() -> int:
    for fd in (LOCK_FD, READY_FD):
        os.set_inheritable(fd, False)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.INFO)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (min(_DESCRIPTORS, hard) if hard > 0 else _DESCRIPTORS, hard)
        )
    paths = Paths()
    try:
        paths.prepare()
        store = Store(paths.store)
    except (CooeeError, OSError, sqlite3.Error) as error:
        reason = (
            str(error) if isinstance(error, CooeeError) else f"cannot open {paths.store}: {error}"
        )
        os.write(READY_FD, reason.encode())
        return 1
    with contextlib.closing(store):
        asyncio.run(serve(paths, store))
    return 0


if __name__ == "__main__":
    sys.exit(main())
