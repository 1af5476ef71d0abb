"""Runs a command while pausing the processes that it starts at random, to bring out races."""

import contextlib
import os
import random
import signal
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


def stopped_meanwhile(process):
    """By a test, which will wake it too. A stop that comes during a pause stays pending."""
    with open(f"/proc/{process.pid}/status") as file:
        pending = next(line.split()[1] for line in file if line.startswith("ShdPnd:"))
    return int(pending, 16) >> (signal.SIGSTOP - 1) & 1


def pause(process):
    with contextlib.suppress(psutil.Error, OSError):
        if may_pause(process):
            process.suspend()
            time.sleep(random.uniform(0.05, LONGEST))
            if not stopped_meanwhile(process):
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
