"""What passes between a program and terminals that differ: key modes, colours, sizes and replies."""

import base64

import pytest

from cooee.holder import probe
from cooee.system import last_colours
from cooee.system.paths import Paths
from tests.holder.rig import Rig

SHIFT_ENTER, XTERMS_SHIFT_ENTER = b"\x1b[13;2u", b"\x1b[27;2;13~"
LIGHT = {"10": (1, 2, 3), "11": (250, 251, 252), "4;1": (170, 0, 0)}


@pytest.fixture
def rig(tmp_path, monkeypatch):
    yield (made := Rig(tmp_path, monkeypatch))
    made.close()


def attach(rig, colours=None, kitty=True, **request):
    terminal = rig.attach(**request)
    if colours:
        terminal.replies()
        terminal.screen.set_colours(colours)
        terminal.screen.feed(probe.QUERY)
    return terminal.answer(kitty)


@pytest.mark.parametrize("size", [(40, 8), (30, 6)])
def test_each_terminal_is_put_in_the_key_mode_that_it_has(rig, size):
    rig.write(b"\x1b[>5u")
    kitty, xterm = attach(rig), attach(rig, kitty=False, size=size)
    assert (kitty.screen.kitty_flags, kitty.screen.other_keys) == (5, 0)
    assert xterm.screen.other_keys == 2
    for change, level in (
        (b"\x1b[>4;0m", 2),
        (b"\x1b[?1049h", 0),  # whose flags are its own
        (b"\x1b[>4;1m\x1b[=1;1u", 2),
        (b"\x1b[<u", 1),
        (b"\x1b[?1049l", 2),
        (b"\x1bc", 0),
        (b"\x1b[>1u", 2),
    ):
        for byte in change:
            rig.write(bytes([byte]))
        rig.wait(0.1)
        assert xterm.screen.other_keys == level, change
    kitty.type(SHIFT_ENTER + b"\x1b\r")
    xterm.type(XTERMS_SHIFT_ENTER + b"\x1b\r")
    assert rig.typed() == SHIFT_ENTER + b"\x1b\r" + SHIFT_ENTER + b"\x1b[13;3u"
    rig.write(b"\x1b[<u\x1b[>4;2m")
    xterm.type(XTERMS_SHIFT_ENTER)
    assert rig.typed() == XTERMS_SHIFT_ENTER


def test_a_key_mode_is_not_set_in_the_middle_of_a_sequence(rig):
    xterm = attach(rig, kitty=False)
    rig.write(b"\x1b[>1u\x1b[3")
    rig.write(b"Cx")
    assert (xterm.screen.other_keys, xterm.screen.text().split("\n")[-1]) == (2, "   x")


@pytest.mark.parametrize("kitty", [True, False, None])
def test_kittys_protocol_is_offered_once_whatever_is_attached(rig, kitty):
    terminal = kitty is not None and rig.attach()
    rig.write(b"\x1b[>7u\x1b[?u\x1b[c")  # before the terminal has answered the holder
    if terminal:
        terminal.answer(kitty)
    assert rig.typed() == b"\x1b[?7u\x1b[?62;22c"


def test_the_first_level_of_xterms_key_mode_is_restored(rig):
    rig.write(b"\x1b[>4;1m")
    assert attach(rig).screen.other_keys == 1


def test_colour_queries_get_the_colours_of_the_last_terminal(rig):
    def ask():
        rig.write(b"\x1b]10;?\x07\x1b]11;?\x07\x1b]4;1;?\x07\x1b[?996n")
        return rig.typed()

    assert b"11;rgb:0000/0000/0000" in (first := ask()) and first.endswith(b"\x1b[?997;1n")
    attach(rig, LIGHT).type(b"\x1c")
    attach(rig, {"11": (9, 9, 9)}, read_only=True).type(b"\x1c")
    silent = rig.attach()
    silent.type(b"\x1b[?1;2c\x1c")
    assert ask() == (
        b"\x1b]10;rgb:0101/0202/0303\x07\x1b]11;rgb:fafa/fbfb/fcfc\x07"
        b"\x1b]4;1;rgb:aaaa/0000/0000\x07\x1b[?997;2n"
    )
    last_colours.keep(Paths(), {"11": (0, 43, 54)})  # by an attach to another session
    assert b"11;rgb:0000/2b2b/3636" in (later := ask()) and b"aaaa/0000" not in later
    rig.write(b"\x1b]11;#123456\x07")
    assert b"11;rgb:1212/3434/5656" in ask()


def test_colours_are_not_made_up_for_a_person_whose_terminal_gives_none(rig):
    rig.attach().type(b"\x1b[?1;2c\x1c")
    rig.write(b"\x1b]11;?\x07\x1b]4;1;?\x1b\\\x1b[?996n\x1b[c")
    assert rig.typed() == b"\x1b[?62;22c"


@pytest.mark.parametrize("text", ["", "[]", '{"11": [1, 2]}', '{"11": [1, 2, 300]}', '{"11": 3}'])
def test_a_damaged_file_of_colours_is_ignored(rig, text):
    (rig.folder / "colours.json").write_text(text)
    rig.write(b"\x1b]11;?\x07")
    assert rig.typed() == b"\x1b]11;rgb:0000/0000/0000\x07"


def test_a_program_that_follows_the_colour_scheme_is_told_of_another(rig):
    rig.write(b"\x1b[?2031h")
    for told in (b"\x1b[?997;2n", b""):
        attach(rig, LIGHT).type(b"\x1c")
        assert rig.typed() == told


def test_a_reply_to_the_holder_that_a_slow_link_splits_is_not_typed(rig):
    replies = (terminal := rig.attach()).replies()
    terminal.type(replies[:1])
    rig.wait(0.2)
    terminal.type(replies[1:] + b"a")
    assert rig.typed() == b"a"


def test_only_a_key_takes_the_size_from_another_terminal(rig):
    first = attach(rig, size=(100, 30))
    second, third = attach(rig, size=(60, 20)), attach(rig, size=(40, 10))
    third.type(b"\x1b[I\x1b[<35;4;5M")
    third.resize((44, 11))
    assert rig.screen.size == (100, 30)
    second.type(b"a")
    assert rig.screen.size == (60, 20)
    first.type(b"a")
    first.type(b"\x1c")
    assert rig.screen.size == (60, 20)  # not that of the newest, where nobody has typed


@pytest.mark.parametrize("cut", [0, 3, 99])
def test_a_reply_that_follows_the_detach_key_reaches_the_program(rig, cut):
    terminal = rig.attach()
    rig.write(b"\x1b[c")
    ours, reply = terminal.replies().removesuffix(b"\x1b[?62;22c"), b"\x1b[?62;22c"
    terminal.type(b"\x1c" + ours + reply[:cut])
    terminal.tell(op="late", input=(reply[cut:] + b"rm\r\x1b[92;5:3u").decode())
    assert rig.typed() == reply


@pytest.mark.parametrize("answers", [True, False, None])
def test_the_client_is_told_whether_to_wait_for_its_terminal(rig, answers):
    terminal = attach(rig) if answers else rig.attach()
    rig.wait(0 if answers is None else 10)
    terminal.type(b"\x1c")
    assert terminal.last("bye")["answers"] is answers


def test_a_copy_goes_whole_to_the_client_of_whoever_typed_last(rig):
    first, second = attach(rig, copies=True), attach(rig, copies=True)
    second.type(b"a")
    sequence = b"52;c;" + base64.b64encode(b"long " * 5000)
    rig.write(b"\x1b]" + sequence + b"\x07")
    assert second.last("copy")["sequence"] == sequence.decode()
    assert first.last("hello", "copy")["type"] == "hello"
