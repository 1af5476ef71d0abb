import asyncio
import os

import pytest

from cooee.core.model import Process
from cooee.core.session import lifecycle
from cooee.daemon import main
from cooee.daemon.api.methods.table import Caller
from cooee.daemon.state import salvage
from cooee.daemon.tasks import Tasks
from cooee.system.paths import Paths
from tests.replay.player import FakeClock
from tests.support import records


class Daemon:
    """The daemon's parts in this process, with no sockets and no holders. It counts the bytes that
    go to the store and to files, and those that come from the store."""

    def __init__(self, folder):
        self.paths, self.clock = Paths(str(folder)), FakeClock(1000.0)
        self.written = self.read = 0
        self.statements = []
        self.start()

    def start(self):
        self.store, self.tasks = salvage.open_store(self.paths), Tasks()
        self.services, self.dispatcher = main.assemble(self.paths, self.store, self.tasks)
        self.sessions = self.services.sessions
        self.sessions.clock, self.sessions.after_change = self.clock, []
        self.caller = Caller(0, self.sessions)
        self.store._db.set_trace_callback(self._note_statement)  # which has its values spelled out
        self.store._db.row_factory = self._note_row
        return [self.sessions._load(each) for each in self.store.session_ids()]

    def lose_store(self):
        """The sessions, as they are salvaged."""
        self.store.close()
        os.unlink(self.paths.store)
        return self.start()

    def add(self, name="s"):
        os.makedirs(self.paths.session(name))
        session = records.session(id=name, name=name, command=["cat"])
        with (live := self.sessions.add(session, {}, None)).change():
            lifecycle.connect(live.session, Process(1, 0), None)
        return live

    def call(self, method, **params):
        return asyncio.run(self.dispatcher.call(method, params, self.caller))

    def reset(self):
        self.written, self.read, self.statements = 0, 0, []

    def _note_statement(self, text):
        self.written += len(text)
        self.statements.append(text[:500])

    def _note_row(self, _, row):
        self.read += sum(len(each) for each in row if isinstance(each, str | bytes))
        return row


@pytest.fixture
def daemon(tmp_path, monkeypatch):
    made, write = Daemon(tmp_path), os.write

    def counted(fd, data):
        made.written += len(data)
        return write(fd, data)

    monkeypatch.setattr(os, "write", counted)
    yield made
    made.store.close()
