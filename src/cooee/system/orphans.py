"""The processes that a session or a job has left behind on macOS.

Linux hands an orphan to its holder or keeper, and shows the marks that it inherited. macOS hands
it to launchd, and hides the environment of Apple's own programs, such as `sh` and `sleep`. So the
holder or keeper follows each fork while it can, and writes each orphan in a file for the daemon.
"""

from __future__ import annotations

import contextlib
import os
import sys

from cooee.system import job_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Watch(Protocol):
        def fileno(self) -> int: ...

        def look(self) -> None:
            """Call when it is readable, and once the root has exited."""


_FILE = "orphans"  # a line for each: its pid, and when it started


def watch(folder: str, root: int) -> Watch | None:
    """Records `root`, and from now on its orphans. None where there is no need."""
    if sys.platform == "darwin":
        from cooee.system.fork_watch import ForkWatch

        return ForkWatch(os.path.join(folder, _FILE), root)
    return None


def recorded(folder: str) -> set[tuple[int, float]]:
    """A session's take in its jobs'. Many will have ended, and their pids may be others' by now."""
    found = set()
    with contextlib.suppress(OSError), open(os.path.join(folder, _FILE), "rb") as file:
        for line in file:
            with contextlib.suppress(ValueError):  # cut short by a full disk
                pid, started = line.split()
                found.add((int(pid), float(started)))
    with contextlib.suppress(OSError):
        for job in os.listdir(job_files.folder(folder, "")) if sys.platform == "darwin" else ():
            found |= recorded(job_files.folder(folder, job))
    return found
