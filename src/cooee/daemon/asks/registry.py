"""All the asks: finding one and its owner, and showing it."""

from collections.abc import Iterator

from cooee.core import records
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.model import Ask, Turn
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.live import AskOwner, ScriptAsks
from cooee.daemon.state.store import Store

_AMBIGUOUS = 6


class Asks:
    def __init__(self, store: Store, sessions: Sessions, of_scripts: ScriptAsks) -> None:
        self.of_scripts = of_scripts
        self._store, self._sessions = store, sessions

    def live(self) -> list[Ask]:
        """Next steps last, and oldest first."""
        owners: list[AskOwner] = [self.of_scripts, *self._sessions.by_id.values()]
        asks = [ask for owner in owners for ask in owner.asks.shown()]
        return sorted(asks, key=lambda ask: (ask.kind == "next_step", ask.created_at))

    def owner_of(self, ask: Ask) -> AskOwner:
        return self._sessions.by_id.get(ask.session or "", self.of_scripts)

    def find(self, wanted: str) -> Ask:
        """By its id, or a beginning that no other shares."""
        found = self._store.asks_beginning(wanted, _AMBIGUOUS) if wanted else []
        if not found:
            named = (
                it for it in self._sessions.by_id.values() if wanted in (it.id, it.session.name)
            )
            if ids := [ask for live in named for ask in live.asks.live]:
                told = f"{wanted!r} is a session; give the id of its ask: {', '.join(ids)}"
                raise CooeeError(told, NOT_FOUND)
            raise CooeeError(f"no ask {wanted[:80]!r}; `cooee asks` lists the open ones", NOT_FOUND)
        if len(found) > 1:
            raise CooeeError(
                f"{wanted!r} could be {', '.join(ask.id for ask in found)}; give more of the id"
            )
        return self.owner_of(found[0]).current(found[0])

    def stored(self, ask_id: str) -> Ask | None:
        return self._store.ask(ask_id)

    def settled(self, limit: int) -> Iterator[Ask]:
        """The newest, newest first. Each is read only when it is wanted, since it may be large."""
        return filter(None, map(self._store.ask, self._store.settled_asks(limit)))

    def outside_sessions(self) -> list[Ask]:
        """The open asks of scripts that run in no session."""
        return list(self.of_scripts.asks.live.values())

    def show(self, ask: Ask, whole: bool = False) -> records.Ask:
        live = self._sessions.by_id.get(ask.session or "")
        return show.ask(
            ask, live.session.name if live else None, self._sessions.clock.time(), whole
        )

    def show_turn(self, turn: Turn) -> records.Turn:
        card = self._store.ask(turn.ask) if turn.ask else None
        return show.turn(turn, self.show(card) if card else None)
