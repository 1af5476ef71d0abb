"""Key echo and bulk output while attached."""

from pathlib import Path

from bench.report import Row, interleaved
from bench.rig import timed

KEYS = 1000
ECHO = "stty raw -echo; echo ready; exec cat"


def key_echo(terminal):
    """A measure of one key's round trip, in ms."""
    terminal.expect("ready")
    terminal.drain(0.3)
    # Each key is new to the screen, so that no redraw can pass for its echo.
    keys = map(chr, range(0x4E00, 0x9FA0))

    def measure():
        key = next(keys)
        seconds = timed(lambda: (terminal.type(key), terminal.expect(key)))
        terminal.drain(0.005)
        return seconds * 1000

    return measure


def echo(rig):
    with (
        rig.terminal(rig.command("cooee", ECHO)) as one,
        rig.terminal(rig.command("tmux", ECHO)) as other,
    ):
        ours, theirs = interleaved(KEYS, key_echo(one), key_echo(other))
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
