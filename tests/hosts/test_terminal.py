"""A session on another machine, seen from this one's terminal."""

import sys

from cooee.system import last_colours
from tests.support.tmux import in_tmux, tmux

# Stands for an agent: it shows the background that it is told, and copies the key that it gets.
PROGRAM = """
import base64, os, tty
tty.setraw(0)
os.write(1, b"\\x1b[>1u\\x1b]11;?\\x07")
os.write(1, b"background " + os.read(0, 99)[9:-1])
while key := os.read(0, 99):
    os.write(1, b"\\x1b]52;c;%s\\x07\\r\\ngot %r" % (base64.b64encode(key[1:]), key))
    os.write(1, b" at %dx%d" % os.get_terminal_size(0))
"""


def test_colours_keys_and_copying_cross_to_a_host_from_tmux(cooee, joined):
    last_colours.keep(cooee.paths, {"11": (250, 250, 250)})
    (script := joined.project / "agent").write_text(f"#!{sys.executable}{PROGRAM}")
    script.chmod(0o755)
    session = cooee("run", "--host", "box", "--agent", "pi", "--", script)
    more = "set -s extended-keys on\n"
    watch = f"tmux pipe-pane 'cat > {(log := cooee.folder / 'pane')}'"
    terminal = in_tmux(cooee, f"{watch}; cooee attach {session}; read _", more=more)
    terminal.shows("background fafa/fafa/fafa")
    terminal.until(lambda: log.exists() and b"\x1b[>4;2m" in log.read_bytes())
    terminal.type("\x1b[13;2u")
    terminal.shows(r"got b'\x1b[13;2u' at 120x36")
    terminal.until(lambda: tmux(cooee, "show-buffer") == "[13;2u")
    terminal.resize(100, 30)
    cooee.until(lambda: terminal.type("x") or "at 100x30" in terminal.text())
    terminal.type("\x1b[92;5u")
    terminal.shows("runs on")
