"""Sessions that keep asking while something else loads the daemon, and how late their asks come."""

import contextlib
import itertools
import multiprocessing
import os
import sys
import time
from statistics import median

from bench.report import Row
from cooee.client import connection
from cooee.wire import events, frames

# Its question is the moment at which it wrote the marker. The clock is the system's.
ASKER = r"""
import os, sys, time
go = os.open(sys.argv[1], os.O_RDWR)
while os.read(go, 1):
    os.write(1, b"\x1b]2;phux-ask:%f\x07" % time.monotonic())
"""
ASKERS = 6  # which take turns, since one alone would pass the limit on markers
REST = 0.002
QUIET_ASKS = 30
AIM = 5


class Bystanders:
    def __init__(self, rig, stack):
        self._wire = stack.enter_context(connection.dial(rig.paths.wire_socket))
        self._wire.settimeout(60)
        self._decoder, pipes = frames.Decoder(), []
        for number in range(ASKERS):
            os.mkfifo(path := f"{rig.folder}/bystander{number}")
            argv = [sys.executable, "-c", ASKER, path]
            terminal = rig.client.start(argv, cwd=rig.folder, env=rig.env)["terminal"]
            self._wire.sendall(frames.encode(frames.Subscribe(terminal)))
            pipes.append(stack.enter_context(open(path, "wb", buffering=0)))  # noqa: SIM115
        self._pipes = itertools.cycle(pipes)

    def _ask(self):
        """Milliseconds from a marker to its Asked."""
        time.sleep(REST)
        next(self._pipes).write(b".")
        while True:
            data, received = self._wire.recv(1 << 16), time.monotonic()
            assert data, "the daemon went away"
            for frame in list(self._decoder.feed(data)):
                if isinstance(frame.event, events.Asked):
                    return 1000 * (received - float(frame.event.question))

    def _slowest_during(self, load):
        """The load has a process of its own, so that it does not hold this one's interpreter. It is
        in another login session too, as Linux shares the cores among those first."""
        context = multiprocessing.get_context("fork")
        go = context.Event()
        worker = context.Process(target=lambda: (os.setsid(), go.wait(), load()))
        worker.start()
        for _ in range(ASKERS):  # the fork has made this process's memory slow to write
            self._ask()
        go.set()
        latencies = [self._ask()]
        while worker.is_alive():
            latencies.append(self._ask())
        assert worker.exitcode == 0, "the load failed"
        return max(*latencies, *(self._ask() for _ in range(ASKERS)))  # what its end sets off

    def row(self, what, scene, rounds=9, aim=AIM):
        """`scene()` is a context that sets a round up, and gives its load."""
        quiet, slowest = [], []
        for _ in range(rounds):
            with scene() as load:
                quiet += (self._ask() for _ in range(QUIET_ASKS))
                slowest.append(self._slowest_during(load))
        return Row(what, median(slowest), "quiet", median(quiet), "ms", aim)


def just(load):
    """A scene that needs no setting up."""
    return lambda: contextlib.nullcontext(load)
