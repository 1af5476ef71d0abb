"""A holder that has been stopped keeps nobody's terminal, then or when it is continued."""

import contextlib
import os
import signal
import time

import psutil
import pytest

from cooee import CooeeError
from cooee.client import holder_link
from cooee.system.paths import listen
from tests.holder.rig import Rig
from tests.support import releases, waiting

PROGRAM = r"printf '\033[?1049h\033[?2004hready'; read _ < gate; echo later; cat"
# The shell leaves its input unread until the second gate, where a holder could take it.
SHELL = 'cooee attach %s; echo status $?; read _ < shell; read line; echo "shell got $line"; cat'


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(
    ("release", "when"), [(None, "before"), (None, "during"), ("old", "during")]
)
def test_attach_can_be_left(cooee, release, when):
    print_more, shell_reads = cooee.gate(), cooee.gate("shell")
    if release:
        install = releases.Install(cooee, releases.from_git(releases.FIRST))
        session = install("run", "--", "sh", "-c", PROGRAM)
    else:
        session = cooee.sh(PROGRAM)
    cooee.shows(session, "ready")
    holder = cooee.client.session(session)["holder_pid"]
    descriptors = psutil.Process(holder).num_fds()
    message = f"cooee: the session's holder is stopped; `kill -CONT {holder}` continues it"
    if when == "during":
        terminal = cooee.terminal("-c", SHELL % session, program="sh")
        terminal.shows("detaches")
    with stopped(holder):
        print_more()
        if when == "before":
            terminal = cooee.terminal("-c", SHELL % session, program="sh")
            assert cooee.fails("peek", session) == message + "\n"
        else:
            terminal.type("typed blind\r\x1c")
        terminal.shows("status 1")
        assert terminal.text().strip() == f"{message}\nstatus 1"
        assert terminal.modes() == terminal.modes_before
        assert not terminal.screen.alternate and not terminal.screen.mode(2004)
        assert psutil.Process(holder).status() == psutil.STATUS_STOPPED
        written = len(terminal.received)
        terminal.type("mine\r")
    assert "blind" not in cooee.shows(session, "later")
    cooee.until(lambda: psutil.Process(holder).num_fds() <= descriptors)
    shell_reads()
    terminal.shows("shell got mine")
    assert terminal.received[written:] == b"mine\r\nshell got mine\r\n"


def test_a_terminal_that_was_taken_back_before_the_request_was_read_is_left_alone(
    tmp_path, monkeypatch
):
    with contextlib.closing(Rig(tmp_path, monkeypatch)) as rig:
        rig.write(b"text")
        viewer = rig.attach(revocable=True)  # its descriptor is blocking
        viewer.type(b"key")
        assert (viewer.screen.text(), rig.typed()) == ("", b"")


def test_a_holder_that_runs_but_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("_LOOK", "_PATIENCE"):
        monkeypatch.setattr(holder_link, name, 0.01)
    link = holder_link.HolderLink(os.getpid())
    with listen("mute"), link.socket:
        assert link.connect("mute")
        with pytest.raises(CooeeError, match="does not answer"):
            waiting.until(link.check, lambda _: time.sleep(link.next_check))
        with pytest.raises(CooeeError, match="does not answer"):  # rather than block
            link.tell({"op": "aside", "text": "x" * (1 << 22)})
