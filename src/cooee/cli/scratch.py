"""A cooee of its own, for the demo and the self-test."""

import contextlib
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator

from cooee.client.api import Client
from cooee.client.connection import stop_daemon
from cooee.system.paths import Paths


@contextlib.contextmanager
def throwaway_home(prefix: str) -> Iterator[str]:
    home = tempfile.mkdtemp(prefix=prefix)
    for number in (signal.SIGTERM, signal.SIGHUP):  # leave through the clean-up below
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield home
    finally:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        client, paths = Client(home), Paths(home)
        for session in client.sessions(all=True):
            client.remove(session["id"])
        stop_daemon(paths)
        for folder in (paths.sockets, home):
            shutil.rmtree(folder, ignore_errors=True)
