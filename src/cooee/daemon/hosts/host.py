"""One host: keeping its link up and its mirror current, and calling its methods."""

import asyncio
import contextlib
import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from cooee.core import record_versions, records
from cooee.core.errors import TIMED_OUT, UNAVAILABLE, CooeeError
from cooee.daemon.hosts.link import Link, LinkError, invalid
from cooee.daemon.hosts.mirror import Mirror
from cooee.daemon.hosts.protocol import RELAYED, Relayed, Update
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.state.watch import Watch

CONNECT_WAIT = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_STEADY = 10.0  # a link that lasted this long is tried again at once
_RETURN_WAIT = 5.0  # for a link that dropped under a call
_FIRST_WAIT = 3.0  # for the first link after a start
_GATHER = 0.02
_OWN_ID = re.compile(r"(`cooee \w+ )([0-9a-f]{8}`)")
_UNSURE_FOR = 600


class Address(Struct, frozen=True):
    ssh: list[str]
    command: str = ""
    folder: str = "/"  # from which the paths in `ssh` count

    @property
    def cwd(self) -> str:
        return self.folder if os.path.isdir(self.folder) else "/"


class Unsure(Struct, frozen=True):
    """A change that may or may not have arrived."""

    key: str
    until: float


class Host:
    def __init__(
        self,
        address: Address,
        mirror: Mirror,
        environment: Callable[[], Mapping[str, str]],
        on_input: Callable[[], None],
        unsure: StoredDict[Unsure],
    ) -> None:
        self.address, self.mirror, self.name = address, mirror, mirror.name
        self.error: str | None = None  # None until the first try has failed
        self.version: str | None = None
        self.watch = Watch()
        self._environment, self._on_input = environment, on_input
        self._link: Link | None = None
        self._was_up, self._tries = False, 0
        self._hurry = asyncio.Event()
        self._unsure, self._under_way = unsure, set[str]()
        self._removed = False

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
        link = Link(self.address.ssh, self.address.command, self.address.cwd, self._environment())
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
                self.error = f"its updates cannot be stored here: {error}"
            self._tries += 1
            self.mirror.announce(False)
            self.watch.notify()
            was_steady = self._was_up and time.monotonic() - began > _STEADY
            pause = _FIRST_PAUSE if was_steady else min(pause * 2, _LONGEST_PAUSE)
            first, self._was_up = None, False
            self._hurry.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._hurry.wait()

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
        params = {"cursor": self.mirror.cursor, "whole": whole, "tolerant": True}
        try:
            update: Update = await link.call("bridge/follow", params, Update)
        except CooeeError as error:
            raise LinkError(str(error)) from None
        return update

    async def mention_input(self) -> None:
        with contextlib.suppress(LinkError, CooeeError):
            if self._link:
                await self._link.call("bridge/input", {}, None)

    def close(self) -> None:
        self._removed, self.error = True, "it has been removed"
        self.watch.notify()

    async def call(
        self, method: str, params: dict[str, Any], origin: str, key: str = "", **more: Any
    ) -> Any:
        """`key` names a change, so that it counts once however often it is sent. If its fate is not
        known, the same call within ten minutes is taken for a retry, and gets the same key.
        `more` goes beside the parameters, where a host that does not know it ignores it."""
        await self.watch.until(lambda: self._link or self.error, _FIRST_WAIT)
        if not self._link:
            self._hurry.set()
            why = self.error or "still connecting; try again in a moment"
            raise CooeeError(f"{self.name} is unreachable: {why}", UNAVAILABLE)
        request = {"method": method, "params": params, "origin": origin}
        digest = hashlib.sha256(ascii((self.name, request)).encode()).hexdigest()
        request |= more
        if not key or digest in self._under_way:  # a twin at the same time is no retry
            return await self._insist(request, key)
        for old in [it for it, known in self._unsure.items() if known.until < time.time()]:
            self._unsure.drop(old)
        key = self._unsure[digest].key if digest in self._unsure else key
        self._unsure.put(digest, Unsure(key, time.time() + _UNSURE_FOR))
        self._under_way.add(digest)
        try:
            result = await self._insist(request, key)
        except CooeeError as error:
            if error.code != UNAVAILABLE:
                self._unsure.drop(digest)
            raise
        finally:
            self._under_way.remove(digest)
        self._unsure.drop(digest)
        return result

    async def _insist(self, request: dict[str, Any], key: str) -> Any:
        """Calls again when a link that has dropped is back. A wait waits for that, too."""
        began, waits = time.monotonic(), request["method"] == "session/wait"
        timeout = request["params"].get("timeout") if waits else CONNECT_WAIT

        def left() -> float | None:
            return None if timeout is None else max(0, timeout - (time.monotonic() - began))

        while link := self._link:
            try:
                return await self._call(link, request, key)
            except LinkError as error:
                link.close(str(error))
            await self._replaced(link, left() if waits else _RETURN_WAIT)
            if self._link is link or left() == 0:
                break
            request["params"].update({"timeout": left()} if waits else {})
        if waits and not self._removed:
            raise CooeeError(f"timed out while {self.name} was unreachable", TIMED_OUT)
        told = f"the link to {self.name} dropped: {self.error or 'it keeps dropping'}"
        told += "; this may have arrived, and counts once if you repeat it" if key else ""
        raise CooeeError(told, UNAVAILABLE)

    async def _replaced(self, link: Link, patience: float | None) -> None:
        await self.watch.until(lambda: self._removed or self._link not in (None, link), patience)

    async def _call(self, link: Link, request: dict[str, Any], key: str) -> Any:
        kind = RELAYED[request["method"]]
        origin = record_versions.for_first_release(records.Origin, request["origin"])
        params = {**request, "origin": origin, "key": key, "tolerant": True}
        try:
            reply: Relayed = await link.call("bridge/call", params, Relayed)
        except CooeeError as error:
            told = _OWN_ID.sub(rf"\g<1>{self.name}/\2", str(error))
            raise CooeeError(f"{self.name}: {told}", error.code) from None
        try:
            result = self.mirror.naming.result(kind, record_versions.read(kind, reply.result))
        except (ValueError, msgspec.ValidationError) as error:
            raise CooeeError(f"{self.name}: {invalid(error)}") from None
        if key or request["method"] == "session/wait":  # so that the next list agrees
            await self.watch.until(lambda: self.mirror.cursor.seq >= reply.seq or not self._link, 2)
        return result
