"""Turning the web server on and off. aiohttp is loaded only once it is on."""

import asyncio
import contextlib
import errno
import importlib
import logging
import os
import socket
import ssl
from typing import TYPE_CHECKING

from msgspec import structs

from cooee.core.errors import CooeeError
from cooee.core.web_address import WebAddress
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.web.devices import Devices
from cooee.system.paths import Paths, remove, write_private
from cooee.web.backend import Backend

if TYPE_CHECKING:
    from cooee.web.server import Server

log = logging.getLogger(__name__)


class Web:
    backend: Backend

    def __init__(self, paths: Paths, store: Store, devices: Devices) -> None:
        self.trouble: str | None = None  # why it is on, yet not served
        self._paths, self._devices = paths, devices
        self._stored = StoredDict(store, "web", WebAddress)
        self._server: Server | None = None
        self.switching = asyncio.Lock()

    @property
    def address(self) -> WebAddress:
        return self._stored.get("site", WebAddress())

    async def recover(self) -> None:
        async with self.switching:
            await self._restore()

    async def _restore(self) -> None:
        try:
            if self.address.on:
                await self._serve(self.address)
        except CooeeError as error:
            log.warning("the web page is not served: %s", error)
            self.trouble = str(error)

    async def start(self, address: WebAddress) -> None:
        address.check()
        async with self.switching:
            if (
                self._server and address == self.address and not address.cert
            ):  # that may have been renewed
                return
            await self.close()
            try:
                self._stored.put("site", await self._serve(address))
            except CooeeError:
                await self._restore()
                raise
            write_private(self._paths.wanted, b"")

    async def stop(self) -> None:
        async with self.switching:
            self._stored.put("site", structs.replace(self.address, on=False))
            self._devices.cancel_invitations()
            self.trouble = None
            remove(self._paths.wanted)
            await self.close()

    async def close(self) -> None:
        if server := self._server:
            self._server = None
            await server.stop()

    def revoke(self, device: str) -> None:
        self._devices.all.drop(device)
        if self._server:
            self._server.expel(device)

    async def _serve(self, address: WebAddress) -> WebAddress:
        """With the port that it got."""
        tls = _tls(address) if address.cert else None
        family = socket.AF_INET6 if ":" in address.listen else socket.AF_INET
        try:
            listener = socket.create_server((address.listen, address.port), family=family)
        except OSError as error:
            option = "--listen" if error.errno == errno.EADDRNOTAVAIL else "--port"
            raise CooeeError(
                f"cannot listen on {address.listen} port {address.port}: "
                f"{os.strerror(error.errno or 0)}; choose another with `cooee web start {option}`"
            ) from None
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(listener)
            address = structs.replace(address, port=listener.getsockname()[1])
            # The import takes half a second, in which agents must still be answered.
            module = await asyncio.to_thread(importlib.import_module, "cooee.web.server")
            server: Server = module.Server(self.backend)
            await server.start(address, listener, tls)
            on_failure.pop_all()
        self._server, self.trouble = server, None
        return address


def _tls(address: WebAddress) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        for path in (address.cert, address.key):
            if not os.path.isfile(path):  # a pipe would block the daemon
                raise CooeeError(f"no file {path!r}; check --cert and --key")
        context.load_cert_chain(address.cert, address.key, password=lambda: b"")
    except (OSError, ValueError) as error:
        raise CooeeError(
            f"cannot use {address.cert} and its key: {error}; give PEM files with no password"
        ) from None
    return context
