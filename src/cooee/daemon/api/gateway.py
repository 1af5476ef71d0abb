"""The daemon as the web server sees it: the method table and the wire, for paired devices."""

import asyncio
import contextlib
import sqlite3

from cooee.core.asks import alerts, buttons, groups
from cooee.core.errors import CooeeError
from cooee.core.records import Ask
from cooee.daemon.api import rpc
from cooee.daemon.api.methods.table import Caller, Services
from cooee.daemon.api.subscribers import Subscriber


class Gateway:
    def __init__(self, services: Services, dispatcher: rpc.Dispatcher) -> None:
        self._services, self._dispatcher = services, dispatcher

    def identify(self, token: str) -> str | None:
        if not (device := self._services.devices.identify(token)):
            return None
        with contextlib.suppress(sqlite3.Error):  # a full disk must not lock the person out
            self._services.devices.saw(device)
        return device.id

    def pair(self, code: str, name: str, attempt: str | None, keep_rights_of: str | None) -> str:
        return self._services.devices.pair(code, name, attempt, keep_rights_of)

    async def respond(self, message: bytes, device: str) -> bytes | None:
        caller = Caller(0, self._services.sessions, self._services.devices.all[device])
        reply = await self._dispatcher.respond(message, caller)
        return None if reply is None else rpc.encode(reply)

    async def act(self, token: str) -> dict[str, object]:
        services = self._services
        ask_ids, option, target_id = buttons.read(services.store.secret, token)
        targets = services.notifier.targets
        target = targets.all(targets.settings()).get(target_id)
        if not (target and target.has_buttons):
            raise buttons.invalid()
        via = "push" if target.device else "ntfy"
        ids = ask_ids.split(",")
        outcomes = await asyncio.gather(*(self._answer(each, option, via) for each in ids))
        errors = [it for _, it in outcomes if isinstance(it, CooeeError)]
        if not (taken := [it for _, it in outcomes if not isinstance(it, CooeeError)]):
            raise errors[0]
        least = next((ask for ask in taken if ask["state"] != "answered"), taken[0])
        reply: dict[str, object] = {"state": least["state"], "answer": least["answer"]}
        if errors:
            told = [(name, str(it) if isinstance(it, CooeeError) else it) for name, it in outcomes]
            reply["partly"] = groups.report(told)[1]
        return reply

    async def _answer(self, ask_id: str, option: str, via: str) -> tuple[str, Ask | CooeeError]:
        """Who asked, and what came of it."""
        caller, name = Caller(0, self._services.sessions), ask_id
        try:
            ask = await self._dispatcher.call("ask/get", {"ask": ask_id}, caller)
            name, named = groups.who(ask), {each: each for each in ask["options"]}
            named |= {alerts.by_effect(it): label for it, label in groups.effects_of(ask).items()}
            if not (chosen := [it for key, it in named.items() if buttons.name_of(key) == option]):
                raise buttons.invalid()
            answer = {"ask": ask_id, "answers": [chosen[:1]], "via": via}
            return name, await self._dispatcher.call("ask/answer", answer, caller)
        except CooeeError as error:
            return name, error

    def subscriber(self) -> asyncio.Protocol:
        return Subscriber(self._services)
