"""Where alerts go: the user's Apprise URLs and the subscribed devices."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from cooee.core import records
from cooee.core.asks import buttons
from cooee.core.asks.alerts import Alert
from cooee.core.settings import Settings
from cooee.daemon import configuration
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.web.devices import Device, Devices
from cooee.daemon.web.switch import Web
from cooee.notify.message import Action, Batch, Message, Outcome
from cooee.system import processes
from cooee.system.paths import Paths

_DESKTOP = {"desktop", "dbus", "qt", "kde", "glib", "gio", "gnome", "macosx"}
_TOKEN_REUSED = 3600  # Apple asks for no new VAPID token more often than this


class Target(Struct, frozen=True, kw_only=True):
    id: str
    name: str  # never the URL, which is a secret
    place: str  # the same on any machine whose alerts would reach the same screen
    has_buttons: bool
    at_desk: bool = False
    url: str = ""
    device: Device | None = None


class LastSend(Struct, frozen=True):
    at: float
    error: str | None
    retry_after: float = 0


class _Token(Struct, frozen=True):
    made_at: float
    authorization: str


_UNTRIED = LastSend(0, None)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _name(device: Device) -> str:
    return f"{device.name} ({device.id})"


class Targets:
    def __init__(self, paths: Paths, store: Store, devices: Devices, web: Web) -> None:
        self._paths, self._secret, self._devices, self._web = paths, store.secret, devices, web
        self._last = StoredDict(store, "sends", LastSend)
        self._tokens: dict[tuple[str, str], _Token] = {}  # by push service and page

    def settings(self) -> Settings:
        return configuration.of_user(self._paths)

    def all(self, settings: Settings) -> dict[str, Target]:
        found, is_on = [], self._web.address.on
        for number, url in enumerate(settings.notify_urls, 1):
            scheme = (re.match(r"(\w{1,20})://", url := url.strip()) or ["", "no scheme"])[
                1
            ].lower()
            at_desk = scheme in _DESKTOP
            target = Target(
                id=_digest(url),
                name=f"notify.urls #{number} ({scheme})",
                place=_digest(url + self._secret.hex() * at_desk),
                has_buttons=is_on and settings.notify_ntfy_buttons and scheme in ("ntfy", "ntfys"),
                at_desk=at_desk,
                url=url,
            )
            found.append(target)
        found += (
            Target(
                id=each.id,
                name=_name(each),
                place=_digest(each.name),  # one phone has another subscription for each page
                has_buttons=not each.view_only,
                device=each,
            )
            for each in self._devices.all.values()
            if each.subscription and is_on
        )
        return {each.id: each for each in found}

    def served(self) -> list[str]:
        """The places that another machine need not alert for this one."""
        working = (it for it in self.all(self.settings()).values() if not self.failure(it.id))
        return [target.place for target in working]

    def wait_for(self, target_id: str, now: float) -> float:
        """How much longer its service wants to be left alone."""
        last = self._last.get(target_id, _UNTRIED)
        return (
            last.at + last.retry_after - now if last.at <= now else 0
        )  # the clock may be set back

    def failure(self, target_id: str) -> str | None:
        return self._last.get(target_id, _UNTRIED).error

    def forget_failure(self, target_id: str) -> None:
        if self.failure(target_id):
            self._last.drop(target_id)

    def report(self) -> list[records.Target]:
        """Also of a device whose subscription has been ended by its push service."""
        names = {key: each.name for key, each in self.all(self.settings()).items()}
        for device in self._devices.all.values():
            if self._web.address.on and (last := self._last.get(device.id)) and last.error:
                names[device.id] = _name(device)
        found: list[records.Target] = []
        for key, name in names.items():
            last = self._last.get(key)
            found.append(
                {
                    "target": name,
                    "error": last.error if last else None,
                    "tried_at": last.at if last else None,
                }
            )
        return found

    def message(self, target: Target, alert: Alert, show_text: bool, waiting: int) -> Message:
        """An option's label is text of the question too."""
        actions = [
            Action(each.label, buttons.sign(self._secret, alert.ask, each.option, target.id))
            for each in alert.buttons
            if target.has_buttons and show_text
        ]
        return Message(
            title=alert.title,
            body=alert.body if show_text else "Open cooee to see it.",
            tag=alert.link.partition("&")[0],  # one for each session, whichever tab it opens
            url=alert.link,
            waiting=waiting,
            actions=actions,
            urgent=alert.kind == "ask",
        )

    async def send(self, target: Target, messages: list[Message]) -> list[Outcome]:
        address = self._web.address
        batch = Batch(messages=messages, page=address.link if address.on else "", url=target.url)
        if subscription := target.device and target.device.subscription:
            batch.endpoint, batch.keys = subscription.endpoint, subscription.keys
            batch.secret, batch.authorization = self._secret, self._token(batch)
        try:
            lines = await _run_sender(msgspec.json.encode(batch))
            outcomes = [msgspec.json.decode(line, type=Outcome) for line in lines]
            unsent = "the service did not reply in time"
        except (OSError, msgspec.DecodeError) as error:
            outcomes, unsent = [], f"cannot run the sender: {error}"
        if subscription and outcomes:
            self._keep_token(batch, outcomes[-1].authorization)
        outcomes += [Outcome(unsent)] * (len(messages) - len(outcomes))
        if subscription and any(each.final for each in outcomes):
            device = self._devices.all.get(target.id)
            if device and device.subscription not in (None, subscription):  # renewed meanwhile
                return [Outcome(each.error) for each in outcomes]
            self._devices.subscribe(target.id, None)
        failure = next(filter(None, (each.error for each in outcomes)), None)
        wait = max((each.retry_after for each in outcomes), default=0)
        self._last.put(target.id, LastSend(time.time(), failure, wait))
        return outcomes

    def _token(self, batch: Batch) -> str:
        """Empty if the sender is to make one."""
        now = time.time()
        self._tokens = {
            key: each
            for key, each in self._tokens.items()
            if 0 <= now - each.made_at < _TOKEN_REUSED
        }
        return token.authorization if (token := self._tokens.get(_audience(batch))) else ""

    def _keep_token(self, batch: Batch, authorization: str) -> None:
        if not authorization:
            self._tokens.pop(_audience(batch), None)
        elif authorization != batch.authorization:
            self._tokens[_audience(batch)] = _Token(time.time(), authorization)


def _audience(batch: Batch) -> tuple[str, str]:
    """What a VAPID token names."""
    return urlsplit(batch.endpoint).netloc, batch.page


async def _run_sender(batch: bytes) -> list[bytes]:
    """It finishes its batch even if the daemon is stopped meanwhile."""
    with tempfile.TemporaryFile(buffering=0) as given, tempfile.TemporaryFile() as told:
        os.pwrite(given.fileno(), batch, 0)
        argv = [sys.executable, "-P", "-m", "cooee.notify"]
        sender = subprocess.Popen(argv, stdin=given, stdout=told, start_new_session=True)
        if process := processes.identify(sender.pid):
            await processes.wait_for_exit(process)
        sender.wait()
        told.seek(0)
        return told.read().splitlines()
