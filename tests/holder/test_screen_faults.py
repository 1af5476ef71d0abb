"""Output that is hard on the screen, and errors in its code, cost at most a repaint."""

import contextlib
import signal

import pytest

from cooee.holder import faults, paint
from cooee.holder.scanner import Scanner
from cooee.holder.screen import ScreenError
from tests.holder.rig import Rig
from tests.support.terminal import screen


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with contextlib.closing(Rig(tmp_path, monkeypatch, (100, 8))) as made:
        yield made


@contextlib.contextmanager
def failing(owner, *names):
    def fail(*_, **__):
        raise ScreenError("broken for a test")

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.setattr(owner, name, fail)
        yield


def unreadable(rig):
    return failing(rig.screen, "_format", "_ref", "_number", "mode")


@pytest.mark.parametrize("switch", [b"?40h\x1b[?3l", b"?40;3h", b"?40h\x1b[?7;03;25h"])
def test_a_switch_of_columns_clears_the_screen_and_keeps_its_size(switch):
    data = b"before\x1b[" + switch + b"w" * 100
    for cut in range(len(data) - 99):
        it = screen(data[:cut], 100)
        it.feed(data[cut:])
        assert (it.text(scrollback=False), it.size) == ("w" * 100, (100, 5))
        it.close()


def test_a_switch_of_columns_that_was_not_allowed_does_nothing():
    assert screen(b"\x1b[?40h\x1bcbefore\x1b[?3;4l", 100).text() == "before"


def test_a_switch_of_columns_in_a_spelling_that_the_filter_misses(rig):
    rig.write(b"\x1b[?40h\x1b[?\x003l")
    rig.write(b"w" * 100)
    assert rig.peek()["text"] == "w" * 100 and not faults._logged


def test_huge_repeat_counts_are_cut_to_the_same_last_row():
    assert screen(b"x\x1b[250b", 100).text() == "x" * 251
    it = screen(b"x", 100)
    it.feed(b"\x1b[65535b" * 99 + b"\x1b[" + b"9" * 5000 + b"b")
    assert it.cursor[0] == (1 + 100 * 65535) % 100 and it.total_rows < 1000


def test_a_cluster_that_widens_at_the_edge_below_the_scroll_region_crashes_nothing():
    it = screen("\x1b[?2027h\x1b[1;2r\x1b[5;20Hक्षि\r\nafter".encode())
    assert "after" in it.text()


@pytest.mark.parametrize("cover", [b"", b"\x1b[?1049h"])
def test_widening_a_long_narrow_scrollback_keeps_its_end_and_stays_small(cover):
    it = screen(b"\x1b[m" + b"a\r\n" * 50_000 + b"z" + cover, 2)
    it.resize(1000, 5)
    it.feed(cover.replace(b"h", b"l"))
    assert 1000 < it.total_rows < 5000 and it.text().endswith("a\nz")
    it.resize(20, 5)
    it.feed(b"\x1b[m" + b"b\r\n" * 10_000)
    assert it.total_rows > 10_000


def test_an_image_is_not_kept():
    assert b"OK" not in screen(b"\x1b_Ga=t,i=1,f=24,s=1,v=1;AAAA\x1b\\").replies


@pytest.mark.parametrize("guard", [{"draft": False}, {"draft": True}, {"screen": ">"}, {}])
def test_nothing_is_pasted_while_the_screen_cannot_be_read(rig, guard):
    rig.write(b"> draft" if guard.get("draft") else b"> ")
    with unreadable(rig):
        assert rig.order(guard=guard, pastes=["text"], keys="\r") == "unreadable"
    assert rig.typed() == b""
    assert rig.order(guard=guard, pastes=["text"], keys="\r") is None
    assert rig.typed() == b"text\r"


def test_a_session_can_be_interrupted_and_stopped_with_no_screen(rig):
    with unreadable(rig):
        assert rig.order(keys="\x03", urgent=True) is None and rig.typed() == b"\x03"
        assert rig.order(stop=True) == "unreadable"  # to hibernate, which might lose a draft
        assert rig.signalled == []
        assert rig.order(stop=True, urgent=True) is None
    assert signal.SIGTERM in rig.signalled


def test_a_prompt_that_waits_for_a_draft_is_not_left_waiting(rig):
    rig.write(b"> draft")
    assert rig.order(guard={"draft": False}, keys="x") == "draft"
    with unreadable(rig):
        rig.wait(1)
    assert rig.daemon.last("ready")


def test_output_that_the_screen_missed_is_asked_for_again_and_nothing_is_typed_meanwhile(rig):
    rig.write(b"> ")
    viewer = rig.attach()
    rig.wait(5)  # for the hint to go
    with failing(rig.screen, "feed"):
        rig.write(b"Allow it?")
        rig.write(b"\x1b]7501;state=blocked\x07")
    assert rig.daemon.last("status")["body"] == "state=blocked"
    assert "> Allow it?" in viewer.screen.text()
    assert rig.signalled == [signal.SIGWINCH]
    assert rig.order(guard={"draft": False}, keys="y") == "unreadable"
    rig.write(b"\r> ")
    assert rig.order(guard={"draft": False}, keys="y") is None


def test_an_error_in_finding_signals_costs_no_output_and_no_reply(rig):
    with failing(Scanner, "feed"):
        rig.write(b"shown\x1b[6n")
    assert (rig.peek()["text"], rig.typed()) == ("shown", b"\x1b[1;6R")


def test_with_no_screen_a_terminal_still_attaches_types_resizes_and_leaves(rig):
    rig.write(b"\x1b[?2004hearlier")
    with failing(rig.screen, "_format", "_ref"):
        assert rig.peek()["type"] == "error"
        viewer = rig.attach()
        viewer.resize((50, 6))
        rig.write(b"later")
        viewer.type(b"\x1b[Dkey")
        rig.wait(5)
        assert viewer.screen.text(False) == "cooee: cannot repaint this screen\nlater"
        assert viewer.screen.mode(2004) and rig.typed() == b"\x1b[Dkey"
        viewer.type(b"\x1c")
        viewer.screen.feed(viewer.last("bye")["rest"].encode("latin-1"))
    assert paint.input_modes(viewer.screen) == b""
    assert rig.peek()["text"] == "earlierlater"


def test_a_resize_that_fails_leaves_the_terminal_with_pictures(rig):
    with failing(rig.screen, "resize"):
        viewer = rig.attach((50, 6))
    rig.write(b"shown")
    rig.wait(5)
    assert viewer.screen.text(False) == "shown"


def test_the_exit_is_recorded_with_no_screen(rig):
    viewer = rig.attach()
    with unreadable(rig):
        assert rig.finish(3) == (3, "")
    viewer.read()
    assert viewer.last("bye")["code"] == 3


def test_the_log_has_an_error_once_and_stays_short(rig, capfd):
    with unreadable(rig):
        for _ in range(50):
            rig.peek()
    [line] = capfd.readouterr().err.splitlines()
    assert "broken for a test" in line and "screen.py" in line
    for number in range(100):
        faults.log(type(f"Error{number}", (Exception,), {})("long" * 1000))
    assert len(capfd.readouterr().err) < 10_000
