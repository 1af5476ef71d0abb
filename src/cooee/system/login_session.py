"""Which login a process descends from, on macOS.

`setsid` does not leave it, so each session has the daemon's. An ssh login cannot read the
keychain, where Claude, git and gh keep their logins, and nor can a desktop login that has ended.
What launchd starts also lacks a terminal's leave to reach the local network.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Login = dict[str, Any]  # {"id": N, "desktop": bool, "service": bool}

SERVICE_LABEL = "cooee.daemon"
# launchd names its job in XPC_SERVICE_NAME, but a child may not keep that.
SERVICE_VARIABLE = "COOEE_SERVICE"
_HAS_GRAPHIC_ACCESS = 0x10
_RESTART = "run `cooee daemon restart` in a terminal at the Mac itself"


def own() -> Login | None:
    """None on Linux, where it does not matter."""
    if sys.platform != "darwin":
        return None
    from cooee.system import darwin

    number, flags = darwin.audit_session()
    service = SERVICE_LABEL in map(os.environ.get, (SERVICE_VARIABLE, "XPC_SERVICE_NAME"))
    if not number:
        return None
    return {"id": number, "desktop": bool(flags & _HAS_GRAPHIC_ACCESS), "service": service}


def is_better(ours: Login | None, theirs: Login | None) -> bool:
    """Ids rise, so a tmux from before a logout cannot take the daemon back to its dead login."""

    def rank(login: Login) -> tuple[bool, int, bool]:
        return login["desktop"], login["id"], not login["service"]

    return bool(ours and ours["desktop"] and (not theirs or rank(ours) > rank(theirs)))


def lack(login: Login) -> str | None:
    """What the sessions of a daemon in this login cannot do, and the cure."""
    if not login["desktop"]:
        return (
            "the daemon was started outside the desktop, as by ssh, so agents cannot read the "
            f"keychain and may not be logged in; {_RESTART}"
        )
    if login["service"]:
        return f"launchd started the daemon, so agents may not reach the local network; {_RESTART}"
    return None
