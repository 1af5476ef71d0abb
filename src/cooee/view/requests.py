"""What the view asks of the daemon. No call holds up the screen, and each failure is told."""

import asyncio
import contextlib
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from cooee.client import connection
from cooee.core.asks import groups
from cooee.core.errors import CooeeError
from cooee.core.records import Ask
from cooee.system.paths import Paths


class Requests:
    def __init__(
        self,
        paths: Paths,
        read_only: bool,
        start: Callable[[Awaitable[None]], object],
        say: Callable[[str], None],
        complain: Callable[[str], None],
    ) -> None:
        self.read_only, self.say, self.complain = read_only, say, complain
        self._paths, self._start = paths, start
        self._sending = defaultdict[object, asyncio.Lock](asyncio.Lock)

    async def call(self, method: str, **params: object) -> Any:
        return await self._call(method, params, unasked=False)

    async def fetch(self, method: str, **params: object) -> Any:
        """A call that the view makes by itself."""
        return await self._call(method, params, unasked=True)

    def _call(
        self, method: str, params: dict[str, object], unasked: bool, seen: str | None = None
    ) -> asyncio.Future[Any]:
        """On a thread of its own, so that calls which hang hold up no other, nor our exit.

        The session `seen` is marked so first. Any later, that could hide what the call led to."""
        outcome: Future[Any] = Future()

        def run() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    if seen:
                        with contextlib.suppress(CooeeError):
                            connection.call(self._paths, "view/seen", {"session": seen}, unasked)
                    outcome.set_result(connection.call(self._paths, method, params, unasked))
                except Exception as error:  # noqa: BLE001 (the caller gets it)
                    outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return asyncio.wrap_future(outcome)

    def may_write(self) -> bool:
        if self.read_only:
            self.say("This view is read-only.")
        return not self.read_only

    def change(
        self,
        method: str,
        params: dict[str, object],
        done: Callable[[Any], None] = lambda _: None,
        failed: Callable[[], None] = lambda: None,
        seen: str | None = None,
    ) -> None:
        async def run() -> None:
            try:
                # Prompts must reach the daemon in the order in which they were typed.
                is_prompt = method == "session/send"
                async with (
                    self._sending[params["session"]] if is_prompt else contextlib.nullcontext()
                ):
                    result = await self._call(method, params, unasked=False, seen=seen)
            except CooeeError as error:
                self.complain(str(error))
                failed()
            else:
                done(result)

        if self.may_write():
            self._start(run())

    def answer(
        self, members: list[Ask], answers: list[list[str]], typed: str, failed: Callable[[], None]
    ) -> None:
        """What is `typed` at a permission is a reason to deny, whatever it says."""
        ask = members[0]
        denies = typed and ask["kind"] == "permission" and ask["options"]
        given = {"reason": typed} if denies else {"answers": answers}

        if len(members) > 1:
            labels = None if typed else groups.choices(members)[answers[0][0]]
            each = [{"answers": [[it]]} for it in labels] if labels else [given] * len(members)
            self._settle_each("ask/answer", members, [{**it, "via": "view"} for it in each], failed)
            return

        def done(settled: Ask) -> None:
            words = {"answered": "Answered", "delivering": "Queued"}
            self.say(f"{words.get(settled['state'], 'Sent, not confirmed')}: {settled['answer']}")

        params: dict[str, object] = {"ask": ask["id"], **given, "via": "view"}
        self.change("ask/answer", params, done, failed, seen=ask["session"])

    def dismiss(self, members: list[Ask]) -> None:
        if len(members) > 1:
            self._settle_each("ask/dismiss", members, [{}] * len(members), lambda: None)
        else:
            self.change("ask/dismiss", {"ask": members[0]["id"]})

    def _settle_each(
        self,
        method: str,
        members: list[Ask],
        given: list[dict[str, Any]],
        failed: Callable[[], None],
    ) -> None:
        async def settle(ask: Ask, params: dict[str, Any]) -> tuple[str, Ask | str]:
            try:
                return groups.who(ask), await self.call(method, ask=ask["id"], **params)
            except CooeeError as error:
                return groups.who(ask), str(error)

        async def run() -> None:
            all_took, told = groups.report(await asyncio.gather(*map(settle, members, given)))
            (self.say if all_took else self.complain)(told)
            if not all_took:
                failed()

        if self.may_write():
            self._start(run())

    def send(self, session: str, text: str, raw: bool, failed: Callable[[], None]) -> None:
        params = {"session": session, "text": text, "raw": raw}
        self.change("session/send", params, self.tell_sent, failed, seen=session)

    def tell_sent(self, sent: dict[str, str]) -> None:
        self.say(": ".join(filter(None, (sent["status"].capitalize(), sent["note"]))))

    def seen(self, session: str | None) -> None:
        if session and not self.read_only:
            self.tell("view/seen", session=session)

    def tell(self, method: str, **params: object) -> None:
        self._start(self.mention(method, **params))

    async def mention(self, method: str, **params: object) -> None:
        """A call whose failure is of no interest, such as about a session that has been removed."""
        with contextlib.suppress(CooeeError):
            await self.fetch(method, **params)
