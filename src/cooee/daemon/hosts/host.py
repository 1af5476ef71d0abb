"""One host: keeping its link up and its mirror current, and calling its methods."""

import asyncio
import contextlib
import hashlib
import sqlite3
import time
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from cooee.core import records
from cooee.core.errors import TIMED_OUT, UNAVAILABLE, CooeeError
from cooee.daemon.hosts.link import Link, LinkError, invalid
from cooee.daemon.hosts.mirror import Mirror
from cooee.daemon.hosts.protocol import RELAYED, Relayed, Update
from cooee.daemon.watch import Watch

CONNECT_WAIT = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_STEADY = 10.0  # a link that lasted this long is tried again at once
_RETURN_WAIT = 5.0  # for a link that dropped under a call
_GATHER = 0.02
_UNSURE_FOR = 600


class Address(Struct, frozen=True):
    ssh: list[str]
    command: str = ""


class Host:
    def __init__(
        self,
        address: Address,
        mirror: Mirror,
        environment: Callable[[], Mapping[str, str]],
        on_input: Callable[[], None],
    ) -> None:
        self.address, self.mirror, self.name = address, mirror, mirror.name
        self.error: str | None = None  # None until the first try has failed
        self.version: str | None = None
        self.watch = Watch()
        self._environment, self._on_input = environment, on_input
        self._link: Link | None = None
        self._was_up, self._tries = False, 0
        self._hurry = asyncio.Event()
        self._unsure: dict[bytes, tuple[str, float]] = {}

    def show(self) -> records.Host:
        return {
            "name": self.name,
            "ssh": self.address.ssh,
            "command": self.address.command or None,
            "reachable": self._link is not None,
            "error": self.error,
            "version": self.version,
            "sessions": sum(bool(each.row["session"]) for each in self.mirror.listed()),
        }

    async def try_again(self, patience: float) -> None:
        """A person wants it, so the back-off is cut short."""
        if not self._link:
            tries = self._tries
            self._hurry.set()
            await self.watch.until(lambda: self._link or self._tries > tries, patience)

    async def connect(self) -> tuple[Link, Update]:
        link = Link(self.address.ssh, self.address.command, self._environment())
        try:
            async with asyncio.timeout(CONNECT_WAIT):
                await link.open()
                return link, await self._fetch(link, whole=True)
        except BaseException as error:
            link.close()
            if isinstance(error, TimeoutError):
                raise LinkError(f"it did not answer within {CONNECT_WAIT:g} s") from None
            raise

    async def run(self, first: tuple[Link, Update] | None = None) -> None:
        pause = _FIRST_PAUSE
        while True:
            began = time.monotonic()
            try:
                await self._follow(*(first or await self.connect()))
            except LinkError as error:
                self.error = str(error)
            except sqlite3.Error as error:
                self.error = f"its news cannot be stored here: {error}"
            self._tries += 1
            self.mirror.announce(False)
            self.watch.notify()
            was_steady = self._was_up and time.monotonic() - began > _STEADY
            pause = _FIRST_PAUSE if was_steady else min(pause * 2, _LONGEST_PAUSE)
            first, self._was_up = None, False
            self._hurry.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), pause)

    async def _follow(self, link: Link, update: Update) -> None:
        try:
            while True:
                if update.at_desk:
                    self._on_input()
                try:
                    self.mirror.take(update)
                except ValueError as error:
                    raise invalid(error) from None
                self._link, self.error, self.version, self._was_up = link, None, link.version, True
                self.mirror.announce(True)
                self.watch.notify()
                await asyncio.sleep(_GATHER)
                update = await self._fetch(link, whole=False)
        finally:
            self._link = None
            link.close()

    async def _fetch(self, link: Link, whole: bool) -> Update:
        params = {"cursor": self.mirror.cursor, "whole": whole}
        try:
            update: Update = await link.call("bridge/follow", params, Update)
        except CooeeError as error:
            raise LinkError(str(error)) from None
        return update

    async def mention_input(self) -> None:
        with contextlib.suppress(LinkError, CooeeError):
            if self._link:
                await self._link.call("bridge/input", {}, None)

    async def reach(self) -> None:
        """Fails at once if it is known to be unreachable."""
        await self.watch.until(lambda: self._link or self.error, CONNECT_WAIT)
        if not self._link:
            self._hurry.set()
            raise CooeeError(f"{self.name} is unreachable: {self.error}", UNAVAILABLE)

    async def call(self, method: str, params: dict[str, Any], origin: str, key: str = "") -> Any:
        """`key` names a change, so that it counts once however often it is sent. If its fate is not
        known, the same call within ten minutes is taken for a retry, and gets the same key."""
        await self.reach()
        request = {"method": method, "params": params, "origin": origin}
        digest, now = hashlib.sha256(ascii(request).encode()).digest(), time.monotonic()
        self._unsure = {it: known for it, known in self._unsure.items() if known[1] > now}
        key = self._unsure.pop(digest, (key,))[0]
        timeout = params.get("timeout")
        while link := self._link:
            try:
                return await self._call(link, request, key)
            except LinkError as error:
                link.close(str(error))
            patience: float | None = _RETURN_WAIT
            if method == "session/wait":
                patience = timeout and max(0, timeout - (time.monotonic() - now))
            await self._replaced(link, patience)
            if timeout:
                params["timeout"] = max(0, timeout - (time.monotonic() - now))
            if self._link is link or (
                method != "session/wait" and time.monotonic() - now > CONNECT_WAIT
            ):
                break
        if method == "session/wait":
            raise CooeeError(f"timed out while {self.name} was unreachable", TIMED_OUT)
        told = f"the link to {self.name} dropped: {self.error}"
        if key:
            self._unsure[digest] = key, now + _UNSURE_FOR
            told += "; this may have arrived, and counts once if you repeat it"
        raise CooeeError(told, UNAVAILABLE)

    async def _replaced(self, link: Link, patience: float | None) -> None:
        await self.watch.until(lambda: self._link not in (None, link), patience)

    async def _call(self, link: Link, request: dict[str, Any], key: str) -> Any:
        kind = RELAYED[request["method"]]
        try:
            reply: Relayed = await link.call("bridge/call", {**request, "key": key}, Relayed)
        except CooeeError as error:
            raise CooeeError(f"{self.name}: {error}", error.code) from None
        try:
            result = self.mirror.naming.result(kind, msgspec.convert(reply.result, kind))
        except (ValueError, msgspec.ValidationError) as error:
            raise CooeeError(f"{self.name}: {invalid(error)}") from None
        if key or request["method"] == "session/wait":  # so that the next list agrees
            await self.watch.until(lambda: self.mirror.cursor.seq >= reply.seq or not self._link, 2)
        return result
