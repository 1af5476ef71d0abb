"""Where cooee keeps things. No `platformdirs` or `pathlib`: every command pays for this import."""

from __future__ import annotations

import json
import os
import socket
import stat
import sys

from cooee.core import sandbox
from cooee.core.errors import CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A socket's path holds 103 bytes on macOS, and its file name takes up to 20 of them.
_SOCKET_FOLDER_LIMIT = 82


class Paths:
    def __init__(self, home: str | None = None, env: dict[str, str] | None = None) -> None:
        """`env` is another process's, to find where that one keeps things."""
        env = dict(os.environ) if env is None else env
        home = home or env.get("COOEE_HOME")
        self.home = os.path.realpath(os.path.expanduser(home)) if home else None
        self.config = os.path.join(
            self.home or _user_folder(env, "CONFIG", ".config"), "config.toml"
        )
        self.state = self.home or _user_folder(env, "STATE", ".local/state")
        self.store = os.path.join(self.state, "cooee.db")
        self.log = os.path.join(self.state, "daemon.log")
        self.lock = os.path.join(self.state, "daemon.lock")
        self.info = os.path.join(self.state, "daemon.json")
        self.stopped = os.path.join(self.state, "daemon.stopped")
        self.bell = os.path.join(self.state, "daemon.bell")
        self.shared = os.path.join(self.state, "shared")
        # Not the state folder on macOS: the space in its path breaks many builds.
        self.worktrees = os.path.join(
            self.home or _user_folder(env, "DATA", ".local/share"), "worktrees"
        )
        # While this exists, holders start a dead daemon even with no news: a phone relies on it.
        self.wanted = os.path.join(self.state, "daemon.wanted")
        # Not XDG_RUNTIME_DIR: it differs between logins, and sessions outlive it.
        self.sockets = os.path.join(self.state, "run")
        if len(os.fsencode(self.sockets)) > _SOCKET_FOLDER_LIMIT:
            import zlib

            self.sockets = f"/tmp/cooee-{os.getuid()}-{zlib.crc32(os.fsencode(self.state)):08x}"
        self.api_socket = os.path.join(self.sockets, "api.sock")
        self.wire_socket = os.path.join(self.sockets, "wire.sock")

    def session(self, session_id: str) -> str:
        return os.path.join(self.state, "sessions", session_id)

    def holder_socket(self, session_id: str) -> str:
        return os.path.join(self.sockets, session_id + ".sock")

    def prepare(self) -> None:
        try:
            for folder in (self.state, os.path.join(self.state, "sessions"), self.sockets):
                os.makedirs(folder, 0o700, exist_ok=True)
        except OSError as error:
            sandbox.blame(error, os.environ)
            raise CooeeError(
                f"cannot create {error.filename}: {error.strerror}; "
                "set COOEE_HOME to a folder of yours"
            ) from None
        self.check_sockets()

    def check_sockets(self) -> None:
        """Under /tmp, another user could have made the folder first."""
        try:
            found = os.lstat(self.sockets)
        except OSError:
            return
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise CooeeError(f"{self.sockets} is not a private folder of yours; remove it")


def daemon_info(paths: Paths) -> dict[str, Any]:
    """What the latest daemon has said of itself. It may have died since."""
    try:
        with open(paths.info, "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}


def _user_folder(env: dict[str, str], kind: str, default: str) -> str:
    base = env.get(f"XDG_{kind}_HOME", "")
    if not os.path.isabs(base):
        if sys.platform == "darwin" and kind != "DATA":
            default = "Library/Application Support"
        base = os.path.join(env.get("HOME") or os.path.expanduser("~"), default)
    return os.path.join(base, "cooee")


def private(path: str, flags: int) -> int:
    """An `opener` for files that only the user may read."""
    return os.open(path, flags, 0o600)


def write_private(path: str, data: bytes) -> None:
    """Readers see all of the file or none of it."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(path + ".new", "wb", opener=private) as file:
        file.write(data)
    os.replace(path + ".new", path)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def listen(path: str) -> socket.socket:
    remove(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(512)
    return listener
