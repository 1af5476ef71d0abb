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
from cooee.core.web_address import Site
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import Shelf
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
        self._shelf = Shelf(store, "web", Site)
        self._server: Server | None = None
        self.switching = asyncio.Lock()

    @property
    def site(self) -> Site:
        return self._shelf.get("site", Site())

    async def recover(self) -> None:
        async with self.switching:
            await self._restore()

    async def _restore(self) -> None:
        try:
            if self.site.on:
                await self._serve(self.site)
        except CooeeError as error:
            log.warning("the web page is not served: %s", error)
            self.trouble = str(error)

    async def start(self, site: Site) -> None:
        site.check()
        async with self.switching:
            if self._server and site == self.site and not site.cert:  # that may have been renewed
                return
            await self.close()
            try:
                self._shelf.put("site", await self._serve(site))
            except CooeeError:
                await self._restore()
                raise
            write_private(self._paths.wanted, b"")

    async def stop(self) -> None:
        async with self.switching:
            self._shelf.put("site", structs.replace(self.site, on=False))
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

    async def _serve(self, site: Site) -> Site:
        """With the port that it got."""
        tls = _tls(site) if site.cert else None
        family = socket.AF_INET6 if ":" in site.listen else socket.AF_INET
        try:
            listener = socket.create_server((site.listen, site.port), family=family)
        except OSError as error:
            option = "--listen" if error.errno == errno.EADDRNOTAVAIL else "--port"
            raise CooeeError(
                f"cannot listen on {site.listen} port {site.port}: "
                f"{os.strerror(error.errno or 0)}; choose another with `cooee web start {option}`"
            ) from None
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(listener)
            site = structs.replace(site, port=listener.getsockname()[1])
            # The import takes half a second, in which agents must still be answered.
            module = await asyncio.to_thread(importlib.import_module, "cooee.web.server")
            server: Server = module.Server(self.backend)
            await server.start(site, listener, tls)
            on_failure.pop_all()
        self._server, self.trouble = server, None
        return site


def _tls(site: Site) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        for path in (site.cert, site.key):
            if not os.path.isfile(path):  # a pipe would block the daemon
                raise CooeeError(f"no file {path!r}; check --cert and --key")
        context.load_cert_chain(site.cert, site.key, password=lambda: b"")
    except (OSError, ValueError) as error:
        raise CooeeError(
            f"cannot use {site.cert} and its key: {error}; give PEM files with no password"
        ) from None
    return context
