"""What a client asks of its own terminal, and what it leaves there for the shell."""

import base64

import pytest

from cooee.client import tmux_clipboard
from cooee.holder.scanner import COPY_LIMIT
from cooee.system import last_colours
from tests.support import releases
from tests.support.tmux import in_tmux, tmux

LIGHT = b"\x1b]11;#fafafa\x07"
ASKS = """
import os, tty
tty.setraw(0)
os.write(1, b"ready")
os.read(0, 1)
os.write(1, b"\\x1b[5n\\x1b[cAsked.")
got = b""
while not got.endswith(b"c"):
    got += os.read(0, 99)
os.write(1, b" Got %r." % got)
os.read(0, 1)
"""


def detach_with_a_query_in_flight(cooee, session):
    cooee.shows(session, "ready")
    script = f'cooee attach {session}; read line; echo "the shell got <$line>"'
    terminal = cooee.terminal("-c", script, program="sh")
    terminal.shows("ready")
    terminal.withheld = bytearray()
    terminal.type("?")
    terminal.shows("Asked.")
    terminal.type("\x1c")
    terminal.until(lambda: b"\x1b[23;0t" in terminal.received)  # it has been given back
    terminal.type("\x1b[92;5:3u" + terminal.withheld.decode() + "ls\n")
    terminal.shows("the shell got <ls>")


def test_a_reply_in_flight_goes_to_the_program_and_not_to_the_shell(cooee):
    detach_with_a_query_in_flight(cooee, session := cooee.python(ASKS))
    cooee.shows(session, r"Got b'\x1b[0n\x1b[?62;22c'.")


@pytest.mark.slow
def test_nor_does_it_go_to_the_shell_from_a_holder_of_the_first_release(cooee):
    install = releases.Install(cooee, releases.from_git(releases.FIRST))
    session = install("run", "--", install.python, "-c", ASKS)
    detach_with_a_query_in_flight(cooee, session)


@pytest.mark.slow
def test_a_terminal_that_answers_nothing_can_start_attach_and_detach(cooee):
    script = "cooee attach $(cooee run -- sh -c 'echo ready; cat')"
    terminal = cooee.terminal("-c", script, program="sh", withheld=bytearray())
    terminal.shows("ready")
    terminal.type("\x1c")
    assert terminal.exit_status() == 0 and terminal.modes() == terminal.modes_before


@pytest.mark.parametrize(
    ("script", "asks"),
    [
        ("id=$(cooee run -- cat)", True),
        ("read _; cooee run -- cat", False),  # the next line has been typed ahead
        ("set -m; cooee run -- cat & wait", False),
        ("stty -icanon; cooee run -- cat; stty icanon", False),  # as beside a pager
    ],
)
@pytest.mark.slow
def test_a_detached_start_asks_for_colours_unless_that_could_take_keys(cooee, script, asks):
    cooee.start_daemon()
    script += '; echo started; read line; echo "<$line>"'
    terminal = cooee.terminal("-c", script, program="sh", before=LIGHT)
    if not script.startswith("read"):
        terminal.shows("started")
    terminal.type("\n" * script.startswith("read") + "ls\n")
    terminal.shows("<ls>")
    assert (last_colours.load(cooee.paths) or {}).get("11") == ((250, 250, 250) if asks else None)
    assert terminal.modes() == terminal.modes_before


@pytest.mark.slow
def test_tmux_still_keeps_a_plain_program_from_the_clipboard(cooee):
    session = cooee.sh(r"echo ready; read _; printf '\033]52;c;aGk=\007copied'; cat")
    terminal = in_tmux(cooee, f"cooee attach {session}; read _")
    terminal.shows("ready")
    terminal.type("\r")
    terminal.shows("copied")
    terminal.type("\x1c")
    terminal.shows("runs on")
    assert tmux(cooee, "list-buffers") == ""


@pytest.mark.slow
def test_what_is_copied_in_tmux(cooee, monkeypatch):
    terminal = in_tmux(cooee, "echo ready; read _")
    terminal.shows("ready")
    monkeypatch.setenv("TMUX", tmux(cooee, "display", "-p", "#{socket_path},#{pid},0").strip())
    for ignored in (b"52;c;?", b"52;c;", b"52;c;*", b"2;c;aGk=", b"52;c0;" + b"A" * COPY_LIMIT):
        tmux_clipboard.copy(ignored)
    for setting in ("on", "off", "external"):
        tmux(cooee, "set", "-s", "set-clipboard", setting)
        tmux_clipboard.copy(b"52;;" + base64.b64encode(setting.encode()))
    assert tmux(cooee, "list-buffers", "-F", "#{buffer_sample}").split() == ["external", "off"]
    terminal.until(lambda: base64.b64encode(b"external") in terminal.received)
    assert terminal.received.count(b"\x1b]52;") == 1


@pytest.mark.slow
def test_the_view_notes_the_terminals_colours(cooee):
    terminal = cooee.terminal(before=LIGHT)
    terminal.until(lambda: terminal.screen.alternate)
    assert last_colours.load(cooee.paths)["11"] == (250, 250, 250)
