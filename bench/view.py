"""The agent view."""

import itertools
from pathlib import Path

import psutil

from bench.report import Row, interleaved
from bench.rig import COOEE, rig, timed


def _mover(terminal):
    """A measure of ↓ or ↑ until the peek's heading shows the new session, in ms."""
    terminal.expect("screen")
    terminal.drain(1)
    moves = itertools.cycle([("\x1b[B", "second"), ("\x1b[A", "first")])

    def measure():
        key, folder = next(moves)
        seconds = timed(
            lambda: (terminal.type(key), terminal.expect(f"unknown · plain · {folder}"))
        )
        terminal.drain(0.15)
        return seconds * 1000

    return measure


def _fill(home, sessions):
    for folder in (*["others"] * (sessions - 2), "second", "first"):
        Path(home.folder, folder).mkdir(exist_ok=True)
        home.start("echo ready; exec cat", cwd=f"{home.folder}/{folder}")


def view(many):
    with rig() as few:
        _fill(many, 200)
        _fill(few, 5)
        with many.terminal([COOEE]) as full, few.terminal([COOEE]) as sparse:
            ours, theirs = interleaved(60, _mover(full), _mover(sparse))
            yield Row(
                "A key is drawn in the view, 200 sessions", ours, "5 sessions", theirs, "ms", 2.0
            )
            full.drain(2)
            process = psutil.Process(full.pid)
            before = sum(process.cpu_times()[:2])
            full.drain(30)
            share = (sum(process.cpu_times()[:2]) - before) / 30 * 100
            yield Row("CPU of an idle view, 200 sessions", share, None, None, "% of a core", 0.5)
            full.type("\r")
            full.expect("detaches")
            before = set(psutil.pids())
            full.type("\x1c")
            full.expect("Working")
            started = [each for each in process.children(recursive=True) if each.pid not in before]
            yield Row(
                "Processes started by coming back from an attach", len(started), None, None, "", 0
            )
