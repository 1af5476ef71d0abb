"""Keeping the machine from idle sleep. A closed lid, or sleep that is asked for, still works."""

import contextlib
import os
import shutil
import subprocess
import sys

_WHY = "An agent is working"


def inhibitors() -> list[list[str]]:
    """Each holds for as long as the command after it runs."""
    if sys.platform == "darwin":
        return [["caffeinate", "-i"]]
    wanted = [["systemd-inhibit", "--what=idle", "--who=cooee", f"--why={_WHY}"]]
    desktop = os.environ.get("XDG_CURRENT_DESKTOP", "")  # these two time sleep by themselves
    if "GNOME" in desktop:
        wanted.append(["gnome-session-inhibit", "--inhibit", "suspend", "--reason", _WHY])
    if "KDE" in desktop:
        wanted.append(["kde-inhibit", "--power"])
    return [each for each in wanted if shutil.which(each[0])]


class Hold:
    """It lasts until its pipe closes, which the death of this process does too."""

    def __init__(self) -> None:
        self._children: list[subprocess.Popen[bytes]] = []
        null = subprocess.DEVNULL
        for argv in inhibitors():
            with contextlib.suppress(OSError):
                self._children.append(
                    subprocess.Popen(
                        [*argv, "cat"], stdin=subprocess.PIPE, stdout=null, stderr=null
                    )
                )

    def release(self) -> None:
        for child in self._children:
            try:
                child.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
