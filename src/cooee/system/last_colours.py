"""The colours of the person's last terminal, with which a holder answers when none is attached."""

import contextlib
import json
import os

from cooee.core.terminal import colours
from cooee.system.paths import Paths, write_private


def _path(paths: Paths) -> str:
    return os.path.join(paths.state, "colours.json")


def load(paths: Paths) -> colours.Colours | None:
    """None if no terminal has been asked. Empty if those that were do not give their colours."""
    try:
        with open(_path(paths), "rb") as file:
            return checked(json.load(file))
    except (OSError, ValueError):
        return None


def checked(given: object) -> colours.Colours | None:
    """From JSON. None unless all of it is colours."""
    if not isinstance(given, dict):
        return None
    try:
        parts = {name: bytes(list(given[name])) for name in colours.NAMES if name in given}
        return {name: (red, green, blue) for name, (red, green, blue) in parts.items()}
    except (ValueError, TypeError):
        return None


def keep(paths: Paths, found: colours.Colours | None) -> None:
    """A terminal that does not give its background leaves those of the one before."""
    if found is None:
        return
    known = load(paths)
    if (new := found if colours.BACKGROUND in found else known or {}) != known:
        with contextlib.suppress(OSError):  # a full disk must not fail an attach or a start
            write_private(_path(paths), json.dumps(new).encode())
