"""Whether a process is suspended, as by SIGSTOP or a debugger. It imports little, for clients."""

import sys


def is_suspended(pid: int) -> bool:
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb") as file:
                state = file.read().rpartition(b")")[2]
        else:
            import subprocess

            state = subprocess.run(
                ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True
            ).stdout
    except OSError:
        return False
    return state.strip()[:1] in (b"T", b"t")
