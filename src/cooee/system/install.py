"""Which install of cooee a daemon runs from, so that a client can tell when that has changed."""

import os
import sys

import cooee


def stamps() -> dict[str, list[int] | None]:
    """An installer writes every file anew, so one file of the package stands for all."""
    return {path: _stamp(path) for path in (sys.executable, cooee.__file__)}


def has_changed(recorded: dict[str, list[int] | None]) -> bool:
    """A daemon whose install is gone cannot start a holder, nor import what it has not yet."""
    return any(_stamp(path) != stamp for path, stamp in recorded.items())


def _stamp(path: str) -> list[int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return [found.st_ino, found.st_mtime_ns]
