"""Knowing that the launcher's relay has died, which nothing in the session can go on without."""

import os
import re
import shutil
import signal

from msgspec import Struct

from cooee.agents.adapter import HOLD_SECONDS, Route
from cooee.agents.outbox import Outbox
from cooee.core.session import endings
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Dropped, Post
from cooee.system import process_tags, processes
from cooee.system.paths import remove

# The relay never closes this request, even once it has a reply. So a hang-up is its death.
ALIVE = "/alive"
ROUTES = {ALIVE: Route(hold=HOLD_SECONDS)}
SILENT = "relay"  # a timer
_SILENCE = 10.0  # a live relay asks for more orders within a second
_LISTENS = re.compile(r"unix://(/.*/cooee-\w+/s)")


class Memory(Struct):
    watched: bool = False  # false for the launcher of 0.1.0, which makes no request to ALIVE
    request: int | None = None


class Relay:
    def __init__(self, ledger: Ledger, outbox: Outbox, memory: Memory) -> None:
        self._ledger, self._outbox, self._memory = ledger, outbox, memory

    def on_alive(self, post: Post) -> None:
        self._memory.request = post.seq

    def on_dropped(self, dropped: Dropped) -> None:
        if dropped.request == self._memory.request:
            endings.abort(self._ledger)
        elif dropped.request == self._outbox.request:
            self._outbox.request = None

    # The launcher of 0.1.0

    def advance(self, expected: bool) -> None:
        """It shows its death only by asking for no more orders."""
        if expected and not (self._memory.watched or self._outbox.request):
            self._ledger.set_timer(SILENT, _SILENCE)
        else:
            self._ledger.cancel_timer(SILENT)

    def on_silence(self) -> None:
        """It has no watchdog either, so its app-server would stay, and keep the thread locked."""
        endings.abort(self._ledger)
        for process in processes.marked(process_tags.SESSION, self._ledger.facts.id):
            match processes.arguments(process.pid):
                case [*_, "--listen", address] if found := _LISTENS.fullmatch(address):
                    processes.send(process, signal.SIGKILL)
                    remove(os.path.realpath(found[1]))
                    shutil.rmtree(os.path.dirname(found[1]), ignore_errors=True)
