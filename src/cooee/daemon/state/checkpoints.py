"""Moving SQLite's log into the store in a thread.

SQLite would do that in whichever commit fills the log, and the daemon's loop would then wait while
megabytes are copied and flushed.
"""

import os
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

_DUE = 2 << 20  # bytes
# The log is cut to the size limit when it begins anew, so only one that is due is larger. It cannot
# begin anew while writes never pause, and SQLite then steps in by itself.
PRAGMAS = f"PRAGMA journal_size_limit={_DUE}; PRAGMA wal_autocheckpoint=8000"


class Checkpoints:
    def __init__(self, path: str) -> None:
        self._path = path
        self._thread: threading.Thread | None = None

    def after_write(self) -> None:
        if self._thread and self._thread.is_alive():
            return
        with suppress(OSError, RuntimeError):  # the state folder is gone, or no thread is left
            if os.path.getsize(f"{self._path}-wal") > _DUE:
                self._thread = threading.Thread(target=self._checkpoint)
                self._thread.start()

    def finish(self) -> None:
        if self._thread and self._thread.is_alive():
            self._thread.join()

    def _checkpoint(self) -> None:
        address = f"{Path(self._path).absolute().as_uri()}?mode=rw"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # which blocks no writer
