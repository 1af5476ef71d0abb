"""Telling the notifier what stands in this machine's rows, after each change to one."""

import asyncio
import logging
import sqlite3

from cooee.core.asks import alerts
from cooee.daemon import rows
from cooee.daemon.alerts.notifier import Notifier
from cooee.daemon.asks.registry import Asks
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession

log = logging.getLogger(__name__)
_GATHER = 0.05  # keeps this work off the path from an ask to its answer
_STORE_RETRY = 5.0


class AlertWatcher:
    def __init__(self, sessions: Sessions, asks: Asks, notifier: Notifier) -> None:
        self._sessions, self._asks, self._notifier = sessions, asks, notifier
        self._changed: set[LiveSession] = set()
        self._scripts = {row for row in notifier.rows() if row.startswith("ask:")}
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
                else:
                    self._notifier.update(live.id, self._standing(live))
                self._changed.remove(live)
            scripts = {row["key"]: row for row in rows.of_scripts(self._asks)}
            for key in self._scripts - scripts.keys():
                self._notifier.forget(key)
            self._scripts = set(scripts)
            for key, row in scripts.items():
                self._notifier.update(key, alerts.standing(row, [row["ask"]] if row["ask"] else []))
        except sqlite3.Error as error:
            log.warning("alerts wait, since the store cannot be written: %s", error)
            self._look_soon(_STORE_RETRY)

    def _standing(self, live: LiveSession) -> list[alerts.Alert]:
        if not (live.asks.live or rows.news(live)):
            return []
        shown = [self._asks.show(ask) for ask in live.asks.live.values()]
        return list(alerts.standing(rows.of_session(self._asks, live), shown))
