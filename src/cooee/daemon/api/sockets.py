"""The daemon's sockets, which come back when a cleaner of temporary files has removed them."""

import asyncio
import logging
import os
import socket
from collections.abc import Awaitable, Callable

from cooee.core.errors import CooeeError
from cooee.daemon.tasks import Tasks
from cooee.system.paths import Paths, listen, remove

log = logging.getLogger(__name__)
Opener = Callable[[socket.socket], Awaitable[asyncio.Server]]


class Sockets:
    """Nothing watches them. A client that finds none rings the bell, a pipe beside the store."""

    def __init__(
        self, paths: Paths, tasks: Tasks, openers: dict[str, Opener], on_loss: Callable[[], None]
    ) -> None:
        self._paths, self._tasks, self._openers, self._on_loss = paths, tasks, openers, on_loss
        self._servers: dict[str, asyncio.Server] = {}

    async def open(self) -> None:
        for path, opener in self._openers.items():
            self._servers[path] = await opener(listen(path))
        try:
            remove(self._paths.bell)
            os.mkfifo(self._paths.bell, 0o600)
        except OSError as error:
            log.warning("sockets that are removed will not come back: %s", error)
            return
        bell = os.open(self._paths.bell, os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(bell, self._rung, bell)

    def _rung(self, bell: int) -> None:
        os.read(bell, 4096)
        try:
            self._paths.prepare()
            self._on_loss()
            for path in self._servers:
                if not os.path.exists(path):
                    self._tasks.start(self._reopen(path, listen(path)))
        except (OSError, CooeeError) as error:
            log.warning("cannot restore the sockets: %s", error)

    async def _reopen(self, path: str, listener: socket.socket) -> None:
        self._servers[path].close()
        self._servers[path] = await self._openers[path](listener)

    def close(self) -> None:
        servers, self._servers = self._servers, {}
        for path, server in servers.items():
            server.close()
            remove(path)
