"""The device of the terminal that this process reads."""

import os
import sys


def path() -> str:
    """On macOS a descriptor of /dev/tty, as `xargs -o` and fzf give, means the terminal of whoever
    uses it. It would be of no use to a holder, which has none."""
    name = os.ttyname(0)
    if sys.platform != "darwin" or name != "/dev/tty":
        return name
    import subprocess

    argv = ["/bin/ps", "-o", "tty=", "-p", str(os.getpid())]
    return "/dev/" + subprocess.run(argv, capture_output=True, text=True).stdout.strip()
