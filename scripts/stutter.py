"""Runs a command while pausing the processes that it starts at random, to bring out races.

A test that stops a process itself can fail here, when the end of a pause wakes that process.
"""

import contextlib
import os
import random
import subprocess
import sys
import threading
import time

import psutil

ROUND, CHANCE, LONGEST = 0.25, 0.12, 1.0


def may_pause(process):
    """Python and the browser's pages, but none on a terminal, whose shell would see it stop."""
    command = " ".join(process.cmdline())
    with open(f"/proc/{process.pid}/stat") as file:
        state, _, _, _, terminal, *_ = file.read().rpartition(")")[2].split()
    wanted = "python" in command.partition(" ")[0] or "--type=renderer" in command
    return wanted and state != "T" and terminal == "0"


def pause(process):
    with contextlib.suppress(psutil.Error, OSError):
        if may_pause(process):
            process.suspend()
            time.sleep(random.uniform(0.05, LONGEST))
            process.resume()


def main():
    # Daemons and holders are nobody's children, so only a process list of our own marks them out.
    if not os.environ.get("COOEE_TEST_ISOLATED"):
        sys.exit("this runs only under scripts/isolate, where namespaces can be had")
    child = subprocess.Popen(sys.argv[1:], start_new_session=True)  # off our own terminal
    while child.poll() is None:
        for process in psutil.process_iter():
            if process.pid not in (os.getpid(), child.pid) and random.random() < CHANCE:
                threading.Thread(target=pause, args=(process,)).start()
        time.sleep(ROUND)
    sys.exit(child.returncode)


if __name__ == "__main__":
    main()
