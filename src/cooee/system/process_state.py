"""Whether a process runs, for clients and holders, which cannot afford to import psutil."""

import sys


def is_suspended(pid: int) -> bool:
    """As by SIGSTOP or a debugger."""
    return _letter(pid) in (b"T", b"t")


def has_ended(pid: int) -> bool:
    return _letter(pid) in (b"Z", b"X", b"")


def _letter(pid: int) -> bytes:
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb") as file:
                state = file.read().rpartition(b")")[2]
        else:
            import subprocess

            argv = ["ps", "-o", "stat=", "-p", str(pid)]
            state = subprocess.run(argv, capture_output=True).stdout
    except OSError:
        return b""
    return state.strip()[:1]
