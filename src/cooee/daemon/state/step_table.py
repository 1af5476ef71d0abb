"""The store's table of steps, which keeps each session's latest.

A step has a `number`, given once, and a `version`, which rises within its session at each write. A
reader's cursor is a version, so a step that ends is read again.
"""

import sqlite3
from collections.abc import Collection, Iterator

from msgspec import Struct, json

from cooee.core import limits
from cooee.core.session.step_ledger import Step

_NEXT = "(SELECT coalesce(max({}), 0) + 1 FROM steps WHERE session = ?1)"
# No migration, so that an earlier version still opens the store. It has no need of this table, and
# the steps of a session that it removes go with that.
_SCHEMA = """
    CREATE {temporary} TABLE IF NOT EXISTS steps (
        session TEXT NOT NULL {reference},
        number INTEGER NOT NULL, version INTEGER NOT NULL, key TEXT NOT NULL,
        turn INTEGER NOT NULL, running INTEGER NOT NULL, data TEXT NOT NULL,
        UNIQUE (session, number), UNIQUE (session, version), UNIQUE (session, key)
    );
    CREATE INDEX IF NOT EXISTS steps_of_turn ON steps (session, turn, version);
    CREATE INDEX IF NOT EXISTS running_steps ON steps (session, running) WHERE running = 1;
"""
_OF_SESSION = "REFERENCES sessions (id) ON DELETE CASCADE"


class Stored(Struct, frozen=True):
    number: int
    version: int
    step: Step


class StepTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def create(self) -> None:
        """On a full disk the steps are kept in memory, until the next start."""
        try:
            schema = _SCHEMA.format(temporary="", reference=_OF_SESSION)
            self._db.executescript(f"BEGIN; {schema} COMMIT")
        except sqlite3.OperationalError:
            self._db.rollback()
            schema = _SCHEMA.format(temporary="TEMP", reference="")
            self._db.executescript(f"PRAGMA temp_store=MEMORY; {schema}")

    def _select(self, session_id: str, wanted: str, *values: object) -> list[Stored]:
        query = f"SELECT number, version, data FROM steps WHERE session = ? {wanted}"
        rows = self._db.execute(query, (session_id, *values))
        return [Stored(row[0], row[1], json.decode(row[2], type=Step)) for row in rows]

    def find(self, session_id: str, key: str) -> Step | None:
        return next((each.step for each in self._select(session_id, "AND key = ?", key)), None)

    def running(self, session_id: str) -> list[Step]:
        return [each.step for each in self._select(session_id, "AND running = 1")]

    def latest(self, session_id: str) -> Stored | None:
        """The one that was written last."""
        return next(iter(self._select(session_id, "ORDER BY version DESC LIMIT 1")), None)

    def after(self, session_id: str, version: int, turn: int, most: int) -> list[Stored]:
        """Those of `turn` that were written since, in that order."""
        wanted = "AND turn = ? AND version > ? ORDER BY version LIMIT ?"
        return self._select(session_id, wanted, turn, version, most)

    def of_turn(self, session_id: str, turn: int) -> list[Stored]:
        found = self._select(session_id, "AND turn = ?", turn)
        return sorted(found, key=lambda each: (each.step.started_at, each.number))

    def save(self, session_id: str, steps: Collection[Step]) -> None:
        for step in steps:
            self._write(session_id, step)
        if steps:
            self._trim(session_id)

    def _write(self, session_id: str, step: Step) -> None:
        self._db.execute(
            f"INSERT INTO steps VALUES (?1, {_NEXT.format('number')}, {_NEXT.format('version')}, "
            "?2, ?3, ?4, ?5) ON CONFLICT (session, key) "
            "DO UPDATE SET version = excluded.version, running = ?4, data = ?5",
            (session_id, step.key, step.turn, step.state == "running", json.encode(step).decode()),
        )

    def _trim(self, session_id: str) -> None:
        query = f"DELETE FROM steps WHERE session = ?1 AND number < {_NEXT.format('number')} - ?2"
        self._db.execute(query, (session_id, limits.KEPT_STEPS))

    def shed(self, session_id: str) -> Iterator[None]:
        """Deletes them all, a few at each step."""
        some = "SELECT rowid FROM steps WHERE session = ? LIMIT 50"
        while self._db.execute(
            f"DELETE FROM steps WHERE rowid IN ({some})", (session_id,)
        ).rowcount:
            yield
