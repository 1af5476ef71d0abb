"""Messages to a helper inside a session, which keeps a request to the mailbox waiting for them.

The reply to that request is a JSON array. Each message is in exactly one reply, whatever
happens to the daemon, since the holder carries out each order once.
"""

import json
from typing import Any

from msgspec import Struct

from cooee.agents.adapter import HOLD_SECONDS, Route
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Result

PURPOSE = "line"
ROUTES = {"/news": Route(), "/next": Route(hold=HOLD_SECONDS, default="[]")}


class Outbox(Struct):
    request: int | None = None  # set this to the `seq` of each post to /next
    waiting: list[Any] = []
    sent: list[Any] = []  # in a reply that has no result yet

    def send(self, message: Any) -> None:
        self.waiting.append(message)

    def advance(self, ledger: Ledger) -> None:
        if self.waiting and self.request and not self.sent:
            ledger.order(PURPOSE, Order(request=self.request, body=json.dumps(self.waiting)))
            self.request, self.sent, self.waiting = None, self.waiting, []

    def on_result(self, result: Result) -> None:
        if result.refused:
            self.waiting = self.sent + self.waiting
        self.sent = []
