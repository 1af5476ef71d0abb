"""Which processes listen on a port, and since when they have run."""

import contextlib
import os
import sys
import time

import psutil

from cooee.core.model import Process
from cooee.system import processes
from cooee.system.threads import give_way


def listens(process: Process) -> bool:
    """On a TCP port. It reads the kernel's tables, so call it in a thread."""
    give_way()
    try:
        sockets = psutil.Process(process.pid).net_connections("tcp")
    except (psutil.Error, OSError, SystemError):
        return False
    return any(each.status == psutil.CONN_LISTEN for each in sockets)


def leader_age(process: Process) -> float | None:
    """Seconds since the start of the process that leads its session, in the kernel's sense."""
    with contextlib.suppress(OSError):
        if leader := processes.identify(os.getsid(process.pid)):
            if sys.platform == "linux":
                ticks = os.sysconf("SC_CLK_TCK")
                return time.clock_gettime(time.CLOCK_BOOTTIME) - leader.started / ticks
            return time.time() - leader.started
    return None
