"""The index of turns: an FTS5 table in a file of its own, which holds nothing that the store lacks.

So a version that does not know of it can change the store freely, and a damaged one is deleted. The
store gives a turn a new rowid at each save, which shows what has to be indexed again.

Everything here blocks, and is for one thread.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import DecodeError, Struct, json

from cooee.core import search
from cooee.system.paths import private, remove
from cooee.system.threads import give_way

_VERSION = 2  # of the tables and of `search.terms`. An index of any other is made anew
_SCHEMA = f"""
    CREATE TABLE source (identity BLOB);
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY, session TEXT, number INTEGER, saved INTEGER,
        UNIQUE (session, number)
    );
    CREATE VIRTUAL TABLE terms USING fts5 (
        text, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0
    );
    PRAGMA user_version = {_VERSION};
"""
_TURN = "SELECT data FROM turns WHERE session = ? AND number = ?"
_SAMPLE, _COMMON = 400, 0.04  # the newest turns, and the share of them that a common word is in
_STRETCH = 0.05  # seconds of indexing, after which a search gets its turn


class _Turn(Struct):
    prompt: str = ""
    answer: str | None = None
    started_at: float = 0


class Found(Struct):
    session: str
    turn: int
    in_answer: bool
    line: str
    started_at: float


class Index:
    def __init__(self, store: str, identity: bytes) -> None:
        self.path = f"{store}.search"
        self._store, self._identity = store, identity
        self._db: sqlite3.Connection | None = None

    def open(self) -> set[str]:
        """The sessions that it has turns of."""
        self.close()
        os.close(private(self.path, os.O_RDWR | os.O_CREAT))
        self._db = db = sqlite3.connect(self.path)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not (version := db.execute("PRAGMA user_version").fetchone()[0]):
            source = f"INSERT INTO source VALUES (x'{self._identity.hex()}')"
            db.executescript(f"BEGIN; {_SCHEMA} {source}; COMMIT")
        elif version != _VERSION or db.execute("SELECT * FROM source").fetchall() != [
            (self._identity,)
        ]:
            self.delete()
            return self.open()
        return {row[0] for row in db.execute("SELECT DISTINCT session FROM turns")}

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def delete(self) -> None:
        self.close()
        for ending in ("-wal", "-shm", ""):
            remove(self.path + ending)

    @contextmanager
    def _both(self) -> Iterator[tuple[sqlite3.Connection, sqlite3.Connection]]:
        """Its own connection, in a transaction, and one to the store."""
        if not self._db:
            raise sqlite3.OperationalError("it is closed")
        address = f"{Path(self._store).absolute().as_uri()}?mode=ro"
        with self._db, closing(sqlite3.connect(address, uri=True)) as store:
            store.text_factory = lambda data: data.decode(errors="replace")
            yield self._db, store

    def catch_up(self, sessions: list[str]) -> list[str]:
        """Brings them in line with the store, for a short while. Gives those that are left."""
        deadline = time.monotonic() + _STRETCH
        with self._both() as (db, store):
            for at, session in enumerate(sessions):
                for _ in _update(db, store, session):
                    give_way()
                    if time.monotonic() > deadline:
                        return sessions[at:]
                if time.monotonic() > deadline:
                    return sessions[at + 1 :]
        return []

    def find(self, query: search.Query, limit: int, each_session: bool) -> list[Found]:
        """Newest first. With `each_session`, only the newest of each."""
        found: list[Found] = []
        full: set[str] = set()
        with self._both() as (db, store):
            candidates = _candidates(db, query.beginnings)
            for session, number in candidates:
                if session in full:
                    continue
                give_way()
                turn = _read(store, session, number)
                if shown := query.line(turn.prompt, turn.answer or ""):
                    found.append(Found(session, number, shown[0] == 1, shown[1], turn.started_at))
                    full.update([session] if each_session else [])
                if len(found) == limit:
                    break
            candidates.close()
        return found


def _candidates(db: sqlite3.Connection, beginnings: set[str]) -> sqlite3.Cursor:
    """The turns that have a term for each, newest first.

    For a beginning, FTS5 collects every turn before it gives the first. So it is asked only for
    the rare ones, and if they are all common, the newest turns are simply read until enough match.
    """
    wanted = [f" {each}" for each in beginnings]
    sample = db.execute("SELECT text FROM terms ORDER BY rowid DESC LIMIT ?", (_SAMPLE,)).fetchall()
    having = {it: {at for at, (text,) in enumerate(sample) if it in text} for it in wanted}
    checks, few = ["instr(text, ?)"] * len(wanted), _COMMON * _SAMPLE
    if len(set.intersection(*having.values())) < few:
        most = max(few, min(map(len, having.values())))
        rare = (each[1:] for each, turns in having.items() if len(turns) <= most)
        checks.append("terms MATCH ?")
        wanted.append(" ".join(f'"{each}"*' for each in rare))  # none holds a quote
    return db.execute(
        "SELECT session, number FROM terms CROSS JOIN turns ON id = terms.rowid "
        f"WHERE {' AND '.join(checks)} ORDER BY terms.rowid DESC",
        wanted,
    )


def _read(store: sqlite3.Connection, session: str, number: int) -> _Turn:
    """Empty if it is gone or damaged."""
    try:
        rows = store.execute(_TURN, (session, number)).fetchall()
        return json.decode(rows[0][0], type=_Turn) if rows else _Turn()
    except DecodeError:
        return _Turn()


def _update(db: sqlite3.Connection, store: sqlite3.Connection, session: str) -> Iterator[None]:
    """A turn at a time, oldest first: FTS5 writes a segment whenever an id falls."""
    saved = dict(store.execute("SELECT number, rowid FROM turns WHERE session = ?", (session,)))
    query = "SELECT id, number, saved FROM turns WHERE session = ? ORDER BY number"
    for key, number, rowid in db.execute(query, (session,)).fetchall():
        if saved.get(number) == rowid:
            del saved[number]
            continue
        db.execute("DELETE FROM terms WHERE rowid = ?", (key,))
        db.execute("DELETE FROM turns WHERE id = ?", (key,))
        yield
    for number, rowid in sorted(saved.items()):
        turn, terms = _read(store, session, number), set[str]()
        for piece in search.terms(f"{turn.prompt}\n{turn.answer or ''}"):
            terms |= piece
            give_way()
        key = _free_id(db, turn.started_at)
        db.execute("INSERT INTO turns VALUES (?, ?, ?, ?)", (key, session, number, rowid))
        db.execute("INSERT INTO terms (rowid, text) VALUES (?, ?)", (key, " ".join(["", *terms])))
        yield


def _free_id(db: sqlite3.Connection, started_at: float) -> int:
    """Ids are in the order of time, so that FTS5 gives the newest first with no sorting."""
    first = int(min(max(started_at, 0), 1e11) * 1000) << 16
    query = "SELECT max(id) FROM turns WHERE id BETWEEN ?1 AND ?1 + 65535"
    while (last := db.execute(query, (first,)).fetchone()[0]) == first + 65535:
        first += 65536
    return first if last is None else int(last) + 1
