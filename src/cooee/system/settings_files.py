"""Reading a settings file, which may be anything that a cloned repository put there."""

import os

from cooee.core import limits

_LIMIT = 64 * limits.KIB


def contents(path: str) -> bytes:
    if not os.path.isfile(path):  # a pipe or a device would block the daemon
        raise OSError(0, "not a file")
    with open(path, "rb") as file:
        data = file.read(_LIMIT + 1)
    if len(data) > _LIMIT:
        raise OSError(0, f"over the limit of {limits.describe(_LIMIT)}")
    return data
