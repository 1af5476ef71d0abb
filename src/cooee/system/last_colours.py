"""The colours of the person's last terminal, with which a holder answers when none is attached."""

import contextlib
import json
import os

from cooee.core.terminal import colours
from cooee.system.paths import Paths, write_private


def _path(paths: Paths) -> str:
    return os.path.join(paths.state, "colours.json")


def load(paths: Paths) -> colours.Colours:
    """Empty if none are known, or the file is damaged."""
    try:
        with open(_path(paths), "rb") as file:
            return checked(json.load(file))
    except (OSError, ValueError):
        return {}


def checked(given: object) -> colours.Colours:
    """From JSON. Empty unless all of it is colours."""
    if not isinstance(given, dict):
        return {}
    try:
        parts = {name: bytes(list(given[name])) for name in colours.NAMES if name in given}
        return {name: (red, green, blue) for name, (red, green, blue) in parts.items()}
    except (ValueError, TypeError):
        return {}


def keep(paths: Paths, found: colours.Colours) -> None:
    """A terminal that does not give its background leaves those of the one before."""
    if colours.BACKGROUND in found and found != load(paths):
        with contextlib.suppress(OSError):  # a full disk must not fail an attach or a start
            write_private(_path(paths), json.dumps(found).encode())
