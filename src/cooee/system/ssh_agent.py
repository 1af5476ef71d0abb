"""A session's SSH_AUTH_SOCK is a link, so that it can follow the person from login to login."""

import contextlib
import os
from collections.abc import Mapping

from cooee.system.paths import Paths, remove

VARIABLE = "SSH_AUTH_SOCK"


def of(paths: Paths, env: Mapping[str, str]) -> str | None:
    """The socket that `env` names. Another session's link may be gone by the time it is needed."""
    named = env.get(VARIABLE, "")
    if os.path.dirname(named) == paths.sockets:
        with contextlib.suppress(OSError):
            named = os.readlink(named)
    return named if os.path.isabs(named) and named.isprintable() else None


def link(paths: Paths, session_id: str, target: str) -> str:
    path = _path(paths, session_id)
    remove(path + "~")
    os.symlink(target, path + "~")
    os.replace(path + "~", path)
    return path


def unlink(paths: Paths, session_id: str) -> None:
    remove(_path(paths, session_id))


def _path(paths: Paths, session_id: str) -> str:
    return os.path.join(paths.sockets, session_id + ".ssh")
