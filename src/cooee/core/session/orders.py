"""The part of a ledger that the daemon has yet to carry out: orders to the holder, and timers."""

import secrets

from cooee.core.asks.ledger import AskLedger
from cooee.core.clock import Clock
from cooee.core.model import Session
from cooee.core.signals import Guard, Order


class OrdersAndTimers:
    def __init__(self, session: Session, asks: AskLedger, clock: Clock) -> None:
        self.session, self.asks, self._clock = session, asks, clock
        self.fired_timer: str | None = None  # the timer that this change is for

    @property
    def now(self) -> float:
        """When what is being recorded happened. For a signal, that is when the holder saw it."""
        return self.asks.now

    @property
    def delay(self) -> float:
        """How long ago that was. It is large for a signal that came while no daemon ran."""
        return self._clock.time() - self.now

    def guard(
        self,
        still: bool = False,
        draft: bool | None = None,
        screen: str | None = None,
        group: int | None = None,
    ) -> Guard:
        """One that also fails if the holder has news that this ledger has not seen."""
        return Guard(
            since=self.session.cursor, still=still, draft=draft, screen=screen, group=group
        )

    def order(self, purpose: str, order: Order) -> None:
        """`purpose` comes back, before the "#", in the `op` of the order's result."""
        self.session.orders[f"{purpose}#{secrets.token_hex(6)}"] = order

    def ordered(self, purpose: str) -> bool:
        return any(op.startswith(purpose + "#") for op in self.session.orders)

    def set_timer(self, name: str, seconds: float) -> None:
        """A timer that is already running keeps its time."""
        self.session.timers.setdefault(name, self.now + seconds)

    def cancel_timer(self, name: str) -> None:
        self.session.timers.pop(name, None)

    def has_timer(self, name: str) -> bool:
        return name in self.session.timers

    def timers_named(self, prefix: str) -> list[str]:
        return [name for name in self.session.timers if name.startswith(prefix)]
