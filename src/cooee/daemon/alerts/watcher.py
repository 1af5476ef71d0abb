"""Telling the notifier what stands in this machine's rows, after each change to one."""

import asyncio
import logging
import sqlite3

from cooee.core.asks import alerts
from cooee.core.model import Ask
from cooee.daemon import rows
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.asks.registry import Asks
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession

log = logging.getLogger(__name__)
_GATHER = 0.05  # keeps this work off the path from an ask to its answer
_STORE_RETRY = 5.0
_AT_ONCE = 8  # new asks of scripts. Each costs a commit and a look at the settings


class AlertWatcher:
    def __init__(self, sessions: Sessions, asks: Asks, notifier: Notifier) -> None:
        self._sessions, self._asks, self._notifier = sessions, asks, notifier
        self._changed: set[LiveSession] = set()
        # Each ask as it was at the last look, so that only those that change cost anything.
        self._scripts: dict[str, Ask | None] = {
            row.removeprefix("ask:"): None for row in notifier.rows() if row.startswith("ask:")
        }
        self._of_sessions: dict[str, dict[str, tuple[Ask, str, alerts.Alert]]] = {}
        self._timer: asyncio.TimerHandle | None = None
        sessions.after_change.append(self._note)
        asks.of_scripts.after_change.append(self._look_soon)
        self._changed.update(sessions.by_id.values())
        self._look_soon()

    def _note(self, live: LiveSession) -> None:
        self._changed.add(live)
        self._look_soon()

    def _look_soon(self, wait: float = _GATHER) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(wait, self._look)

    def _look(self) -> None:
        self._timer = None
        try:
            for live in list(self._changed):
                if live.removed:
                    self._notifier.forget(live.id)
                    self._of_sessions.pop(live.id, None)
                else:
                    waits = rows.group(live) == "needs_input"
                    self._notifier.update(live.id, self._standing(live), waits=waits)
                self._changed.remove(live)
            self._look_at_scripts()
        except sqlite3.Error as error:
            log.warning("alerts wait, since the store cannot be written: %s", error)
            self._look_soon(_STORE_RETRY)

    def _look_at_scripts(self) -> None:
        asks = self._asks.of_scripts.committed_asks
        for ask_id in self._scripts.keys() - asks.keys():
            self._notifier.forget(f"ask:{ask_id}")
            del self._scripts[ask_id]
        changed = [ask for ask in asks.values() if self._scripts.get(ask.id) is not ask]
        for ask in changed[_AT_ONCE:]:
            self._notifier.count(f"ask:{ask.id}", waits=True)
            self._scripts.setdefault(ask.id, None)
        for ask in changed[:_AT_ONCE]:
            self._notifier.update(
                f"ask:{ask.id}", [alerts.of_ask(self._asks.show(ask))], waits=True
            )
            self._scripts[ask.id] = ask
        if changed[_AT_ONCE:]:
            self._look_soon(0.001)

    def _standing(self, live: LiveSession) -> list[alerts.Alert]:
        before, name = self._of_sessions.pop(live.id, {}), live.session.name
        now = {}
        for ask in (each for each in live.committed_asks.values() if not each.quiet):
            if not (known := before.get(ask.id)) or known[0] is not ask or known[1] != name:
                known = ask, name, alerts.of_ask(self._asks.show(ask))
            now[ask.id] = known
        if now:
            self._of_sessions[live.id] = now
        has_more = rows.news(live) or show.stalls(live.ledger)
        ends = alerts.standing(rows.of_session(self._asks, live), []) if has_more else ()
        return [*(alert for _, _, alert in now.values()), *ends]
