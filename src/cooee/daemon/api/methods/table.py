"""What a method is, and what it is given."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any, TypedDict, TypeVar

from msgspec import Meta, Struct

from cooee.core.actor import Actor
from cooee.core.records import Origin
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.asks.registry import Asks
from cooee.daemon.asks.rules import Rules
from cooee.daemon.asks.scripts import Scripts
from cooee.daemon.hosts.hosts import Hosts
from cooee.daemon.hosts.mirror import Mirror
from cooee.daemon.merging.merges import Merges
from cooee.daemon.review.reviews import Reviews
from cooee.daemon.search.searcher import Searcher
from cooee.daemon.sessions import children
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.sessions.start_queue import StartQueue
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.web.devices import Device, Devices
from cooee.daemon.web.switch import Web
from cooee.system import inherited, login, processes
from cooee.system.paths import Paths

Seconds = Annotated[float, Meta(ge=0, le=10**9)]
Via = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,31}$")]  # a caller's program


class Inherited(TypedDict, total=False):
    """What `system/inherited.py` gives, with the checks that a caller's word needs."""

    umask: Annotated[int, Meta(ge=0, le=0o777)]
    nice: Annotated[int, Meta(ge=-20, le=20)]
    limits: dict[str, tuple[int, int]]


class Params(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class One(Params):
    session: str


class Services(Struct):
    """What handlers pass on to operations. Nothing below `api/` gets this."""

    paths: Paths
    store: Store
    sessions: Sessions
    starts: StartQueue
    asks: Asks
    rules: Rules
    scripts: Scripts
    devices: Devices
    web: Web
    merges: Merges
    reviews: Reviews
    searcher: Searcher
    notifier: Notifier
    hosts: Hosts
    event_log: EventLog
    shutdown: asyncio.Event
    dispatch: Callable[[str, Any, "Caller"], Awaitable[Any]]  # calls a method
    offered: dict[str, list[str]] = {}  # agents for the composer, in place of those installed


class Caller:
    """Who is at the other end of a connection, by the system's word rather than their own."""

    def __init__(
        self, pid: int, sessions: Sessions, device: Device | None = None, relayed: bool = False
    ) -> None:
        """`relayed`: it is on another machine, and sees only this one's own sessions."""
        self.pid, self.device, self.relayed = pid, device, relayed
        self._sessions = sessions
        self._logins: dict[str, tuple[dict[str, str], dict[str, Any]]] = {}

    @cached_property
    def inside(self) -> LiveSession | None:
        return self._sessions.membership.around(self.pid) if self.pid else None

    @cached_property
    def origin(self) -> Origin:
        # A process that has exited cannot be traced to a session, so it must not pass for a person.
        return (
            "agent" if self.inside or (self.pid and not processes.identify(self.pid)) else "person"
        )

    def folder(self, given: str | None) -> str:
        """By default the caller's own, or else the user's home."""
        if given is None:
            given = processes.folder(self.pid) if self.pid else "~"
        given = os.path.expanduser(given)
        return given if self.pid else os.path.normpath(os.path.join(os.path.expanduser("~"), given))

    async def environment(self, given: dict[str, str] | None, folder: str) -> dict[str, str]:
        """By default the caller's own, or else that of the user's login shell."""
        if given is not None:
            return given
        if self.pid and not (processes.hides_environment(self.pid) and self.origin == "person"):
            return processes.environment(self.pid)
        return (await self._login(folder))[0]

    async def inherited(self, given: Inherited | None, folder: str) -> dict[str, Any]:
        """Its umask, niceness and limits, found in the same way."""
        if given is not None:
            return dict(given)
        return inherited.of_process(self.pid) if self.pid else (await self._login(folder))[1]

    async def _login(self, folder: str) -> tuple[dict[str, str], dict[str, Any]]:
        if folder not in self._logins:
            self._logins[folder] = await login.look(folder if os.path.isdir(folder) else "/")
        return self._logins[folder]


class Call(Struct):
    services: Services
    caller: Caller
    # The same for a repeat of the request. What the call creates is named by it, so a repeat
    # finds its work even if the daemon died before it could store the result.
    key: str
    inherited: Inherited | None = None  # as the caller has sent it

    @property
    def actor(self) -> Actor:
        return Actor(self.caller.origin, on_device=self.caller.device is not None)

    def session(self, wanted: str) -> LiveSession:
        return self.services.sessions.find(wanted)

    def note_end_seen(self, live: LiveSession) -> None:
        """A parent that learns from this call that its child has finished needs no notice."""
        if children.is_owed(live) and children.has_finished(live):
            children.note_known(self.caller.inside, live)

    def lend_ssh_agent(self) -> None:
        """Only a person's, since its PATH picks the ssh that the daemon runs."""
        if self.caller.pid and self.caller.origin == "person":
            self.services.hosts.borrow(processes.environment(self.caller.pid))

    @property
    def mirrors(self) -> list[Mirror]:
        return [] if self.caller.relayed else list(self.services.hosts.mirrors())


Handler = TypeVar("Handler", bound=Callable[[Call, Any], Awaitable[object]])


class Method(Struct):
    run: Callable[[Call, Any], Awaitable[object]]
    params: type[Params]
    changes: bool
    public: bool


METHODS: dict[str, Method] = {}


def method(
    name: str, *, changes: bool = False, public: bool = True
) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        params = list(inspect.signature(handler).parameters.values())[1].annotation
        METHODS[name] = Method(handler, params, changes, public)
        return handler

    return register
