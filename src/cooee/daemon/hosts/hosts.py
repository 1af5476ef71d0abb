"""All the hosts: adding and removing them, and finding the one that a call is for."""

import asyncio
import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from cooee.core import limits
from cooee.core.errors import NOT_FOUND, TOO_LARGE, UNAVAILABLE, CooeeError
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.hosts.host import CONNECT_WAIT, Address, Host, Unsure
from cooee.daemon.hosts.link import Link, LinkError
from cooee.daemon.hosts.mirror import Mirror
from cooee.daemon.hosts.protocol import Update
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.tasks import Tasks

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}")
_BORROWED = "PATH", "SSH_AUTH_SOCK"


class Hosts:
    def __init__(self, store: Store, event_log: EventLog, notifier: Notifier, tasks: Tasks) -> None:
        self.all: dict[str, Host] = {}
        self._store, self._event_log, self._notifier, self._tasks = (
            store,
            event_log,
            notifier,
            tasks,
        )
        self._addresses = StoredDict(store, "hosts", Address)
        self._borrowed = StoredDict(store, "ssh", str)
        self._unsure = StoredDict(store, "unsure", Unsure)
        self._runs: dict[str, asyncio.Task[None]] = {}
        self._adding = asyncio.Lock()
        notifier.on_desk.append(self._mention_input)

    def recover(self) -> None:
        for name, address in self._addresses.items():
            self._start(self._host(name, address), None)

    def mirrors(self) -> Iterator[Mirror]:
        return (host.mirror for host in self.all.values())

    def borrow(self, env: Mapping[str, str]) -> None:
        """The daemon outlives the login whose ssh agent it inherited, or began before any."""
        for name in _BORROWED:
            if (value := env.get(name, "")) and value.isprintable():
                self._borrowed.put(name, value)

    def _environment(self) -> dict[str, str]:
        env = {**os.environ, **self._borrowed}
        if not os.path.exists(env.get("SSH_AUTH_SOCK", "")) and "SSH_AUTH_SOCK" in os.environ:
            env["SSH_AUTH_SOCK"] = os.environ["SSH_AUTH_SOCK"]
        return env

    def _host(self, name: str, address: Address) -> Host:
        mirror = Mirror(name, self._store, self._event_log, self._notifier)
        return Host(
            address,
            mirror,
            self._environment,
            lambda: self._notifier.saw_input(False),
            self._unsure,
        )

    def _start(self, host: Host, first: tuple[Link, Update] | None) -> None:
        self.all[host.name], self._runs[host.name] = host, self._tasks.start(host.run(first))

    def _mention_input(self) -> None:
        for host in self.all.values():
            self._tasks.start(host.mention_input())

    async def add(self, name: str, address: Address) -> Host:
        """Only one that can be reached now is added."""
        if not _NAME.fullmatch(name):
            raise CooeeError(
                f"{name[:80]!r} cannot name a host; use up to 32 letters, digits or -._"
            )
        async with self._adding:
            if known := self.all.get(name):
                if (known.address.ssh, known.address.command) == (address.ssh, address.command):
                    return known
                raise CooeeError(f"there is a host {name} already; `cooee host rm {name}` first")
            if len(self.all) >= limits.HOSTS:
                raise CooeeError(
                    f"the limit of {limits.HOSTS} hosts is reached; remove one", TOO_LARGE
                )
            host = self._host(name, address)
            try:
                link, update = await host.connect()
            except LinkError as error:
                raise CooeeError(f"cannot add {name}: {error}", UNAVAILABLE) from None
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(link.close)
                self._check_new(name, update.cursor.identity)
                self._addresses.put(name, address)
                on_failure.pop_all()
            self._start(host, (link, update))
        await host.watch.until(lambda: host.mirror.reachable or host.error, CONNECT_WAIT)
        if reason := host.error:
            await self.remove(name)
            raise CooeeError(f"cannot add {name}: {reason}", UNAVAILABLE)
        return host

    def _check_new(self, name: str, identity: str) -> None:
        if identity == self._store.identity.hex():
            raise CooeeError(f"{name} is this very cooee; its sessions are listed already")
        for other in self.all.values():
            if other.mirror.cursor.identity == identity:
                raise CooeeError(f"{name} is the host {other.name} already")

    def find(self, name: str) -> Host:
        if name not in self.all:
            raise CooeeError(f"no host {name[:80]!r}; `cooee host ls` lists them", NOT_FOUND)
        return self.all[name]

    async def remove(self, name: str) -> None:
        host = self.find(name)
        self._addresses.drop(name)
        del self.all[name]
        (run := self._runs.pop(name)).cancel()
        await asyncio.wait([run])
        host.close()
        host.mirror.clear()

    def owner(self, wanted: str) -> tuple[Host, str] | None:
        """The host that `box/S` names, and S."""
        name, slash, rest = wanted.partition("/")
        return (self.all[name], rest) if slash and name in self.all else None

    async def ask_each(
        self, method: str, params: dict[str, Any], patience: float
    ) -> dict[Mirror, Any]:
        """Each one's result, or None if it does not come within `patience` seconds."""

        async def ask(host: Host) -> Any:
            with contextlib.suppress(CooeeError, TimeoutError):
                if host.mirror.reachable:
                    async with asyncio.timeout(patience):
                        return await host.call(method, params, "agent")
            return None

        hosts = list(self.all.values())
        results = await asyncio.gather(*map(ask, hosts))
        return {host.mirror: result for host, result in zip(hosts, results, strict=True)}
