"""The daemon as the web server sees it: the method table and the wire, for paired devices."""

import asyncio
import contextlib
import sqlite3

from cooee.core.asks import buttons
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
        answers = (self._answer(each, option, via) for each in ask_ids.split(","))
        outcomes = await asyncio.gather(*answers, return_exceptions=True)
        first = next((it for it in outcomes if not isinstance(it, BaseException)), outcomes[0])
        if isinstance(first, BaseException):
            raise first
        return first

    async def _answer(self, ask_id: str, option: str, via: str) -> dict[str, object]:
        caller = Caller(0, self._services.sessions)
        ask = await self._dispatcher.call("ask/get", {"ask": ask_id}, caller)
        if not (chosen := [each for each in ask["options"] if buttons.name_of(each) == option]):
            raise buttons.invalid()
        answer = {"ask": ask_id, "answers": [chosen[:1]], "via": via}
        ask = await self._dispatcher.call("ask/answer", answer, caller)
        return {"state": ask["state"], "answer": ask["answer"]}

    def subscriber(self) -> asyncio.Protocol:
        return Subscriber(self._services)
