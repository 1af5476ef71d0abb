"""A shell for the person in a session's folder, on this machine or another."""

import os
import signal
import subprocess

from cooee.client import connection
from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.system import ssh
from cooee.system.paths import Paths


def open_in(paths: Paths, session: str) -> int:
    """Returns its exit status."""
    target = connection.call(paths, "view/shell", {"session": session})
    argv, folder = target["ssh"] or [os.environ.get("SHELL") or "/bin/sh"], target["cwd"]
    if not target["ssh"]:
        if not os.path.isdir(folder):
            raise CooeeError(f"its folder {folder} is gone")
        print(f"A shell in {one_line(folder)}. `exit` leaves it.", flush=True)
    # Keys that signal the shell reach us too. A handler, unlike ignoring, is not inherited.
    keys = signal.SIGINT, signal.SIGQUIT
    before = {number: signal.signal(number, lambda *_: None) for number in keys}
    try:
        status = subprocess.call(argv, cwd=folder, env={**os.environ, "PWD": folder})
    except OSError as error:
        raise CooeeError(f"cannot run {argv[0]}: {error.strerror}") from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if target["ssh"] and status == ssh.FAILED:
        raise CooeeError("ssh could not reach its machine, or the link dropped")
    return status
