"""Key echo and bulk output while attached."""

from pathlib import Path
from statistics import median

from bench.report import Row, interleaved
from bench.rig import timed

KEYS = 300


def _echo(rig, host):
    with rig.terminal(rig.command(host, "stty raw -echo; echo ready; exec cat")) as terminal:
        terminal.expect("ready")
        terminal.drain(0.3)
        times = []
        # Each key is new to the screen, so that no redraw can pass for its echo.
        for key in map(chr, range(0x4E00, 0x4E00 + KEYS + 20)):
            times.append(timed(lambda key=key: (terminal.type(key), terminal.expect(key))))
            terminal.drain(0.005)
    rig.clear()
    return median(times[20:]) * 1000


def echo(rig):
    ours, theirs = interleaved(5, lambda: _echo(rig, "cooee"), lambda: _echo(rig, "tmux"))
    yield Row("Key echo while attached, median", ours, "tmux", theirs, "ms", 1.25)


def _bulk(rig, host):
    script = "echo ready; read _; cat big; echo 終; exec cat"
    with rig.terminal(rig.command(host, script)) as terminal:
        terminal.expect("ready")
        terminal.drain(0.3)
        seconds = timed(lambda: (terminal.type("\r"), terminal.expect("終")))
    rig.clear()
    return seconds


def bulk(rig):
    line = "%07d the quick brown fox jumps over the lazy dog, and then it does that again\n"
    Path(rig.folder, "big").write_text(
        "".join(line % n for n in range(50_000_000 // len(line % 0)))
    )
    ours, theirs = interleaved(3, lambda: _bulk(rig, "cooee"), lambda: _bulk(rig, "tmux"))
    yield Row("50 MB of output to an attached client", ours, "tmux", theirs, "s", 1.0)
