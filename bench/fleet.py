"""What many sessions cost."""

import subprocess
import sys
import time
from statistics import mean

import psutil

from bench.report import Row, interleaved
from bench.rig import COOEE, timed

FULL_SCREEN = "seq -f 'line %g of a screen that is full' 39; exec cat"


def listing(rig):
    def run(*argv):
        return 1000 * timed(
            lambda: subprocess.run(argv, env=rig.env, stdout=subprocess.DEVNULL, check=True)
        )

    for _ in range(100):
        rig.start(FULL_SCREEN)
    time.sleep(1)
    ours, theirs = interleaved(
        31, lambda: run(COOEE, "ls"), lambda: run(sys.executable, "-c", "pass")
    )
    yield Row("`cooee ls`, 100 sessions", ours, "`python -c pass`", theirs, "ms", 5.0)


def memory(rig):
    holders = [rig.start(FULL_SCREEN)["holder_pid"] for _ in range(20)]
    time.sleep(1)
    pss = mean(psutil.Process(pid).memory_full_info().pss for pid in holders) / 2**20
    yield Row("Memory (PSS) of a holder, 20 sessions", pss, None, None, "MiB", 7.0)
