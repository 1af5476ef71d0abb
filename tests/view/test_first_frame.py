"""What is drawn before Textual has loaded, and the keys that are typed meanwhile, on a real PTY."""

import os
import re

import pytest

from cooee.holder import paint
from cooee.view.list_lines import LIST_PERCENT, SPLIT_FROM
from tests.support.terminal import screen

UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
_GATE = """
import os, sys

class Gate:
    def find_spec(self, name, *_):
        if name == "textual" and open(os.environ["GATE"]).read() == "fail":
            raise ImportError("no Textual")

sys.meta_path.insert(0, Gate())
"""


@pytest.fixture
def load(cooee):
    """Each command waits at its import of Textual until this is called."""
    (folder := cooee.folder / "gate").mkdir()
    (folder / "sitecustomize.py").write_text(_GATE)
    os.mkfifo(gate := folder / "gate")
    cooee.client.sessions()  # the daemon starts without it
    cooee.env |= {"PYTHONPATH": str(folder), "GATE": str(gate)}
    return lambda outcome="": gate.write_text(outcome)


def is_given_back(terminal):
    shown = terminal.screen
    return (paint.input_modes(shown), shown.alternate, terminal.modes()) == (
        b"",
        False,
        terminal.modes_before,
    )


def cells(data, size, columns):
    """The lines of the first columns, each word's style, and the background of the blanks."""
    shown = screen(data, *size)
    shown.feed(b"".join(b"\x1b[m\x1b[%d;%dH\x1b[K" % (y, columns + 1) for y in range(1, size[1])))
    found, style = [line.rstrip() for line in shown.text(False).split("\n")], ""
    for token in re.findall(r"\x1b\[[\d;:?]*.|[^\x1b ]+| ", paint.rows(shown, *size).decode()):
        if token[0] == "\x1b":
            style = token if token[-1] == "m" else style
        elif token != " ":
            found.append(f"{token} {style!r}")
        else:
            found += re.findall(r"48;(?:5;\d+|2(?:;\d+){3})", style)
    return [re.sub("now| ?1m", "age", each) for each in found]  # which may tick


@pytest.mark.parametrize(
    ("size", "background", "depth", "selected"),
    [
        ((40, 14), "ff/ff/ff", "", "last"),
        ((80, 24), "10/10/18", "truecolor", None),
        ((101, 12), "fa/f4/e8", "truecolor", "last"),
        ((190, 30), "00/00/00", "", None),
    ],
)
def test_no_frame_differs_from_the_first_in_its_rows(
    cooee, story, load, size, background, depth, selected
):
    story("rate limits")
    for name in ("last", "wide 漢字", "a name that is longer than most of them are", "b", "c"):
        cooee.start("cat", name=name)
    cooee.env |= {"COLORTERM": depth, "COLUMNS": "250", "LINES": "9"}  # as a stale export has them
    moved = ["--moved", cooee.client.session(selected)["id"]] if selected else []
    terminal = cooee.terminal(*moved, size=size, before=f"\x1b]11;rgb:{background}\a".encode())
    terminal.shows("? keys")
    terminal.until(lambda: terminal.received.endswith(b"  "))
    first = bytes(terminal.received)
    assert re.search(f"▌. {selected or 'rate limits'}", terminal.text())
    load()
    terminal.until(lambda: terminal.received.count(b" keys") > 1)
    terminal.type("q")
    assert terminal.exit_status() == 0 and is_given_back(terminal)

    whole = bytes(terminal.received).partition(b"\x1b[?1049l")[0]
    assert whole.count(b"\x1b[?1049h") == 1 and not re.search(rb"\x1b\[\d?J", whole)
    columns = (size[0] * LIST_PERCENT // 100 if size[0] >= SPLIT_FROM else size[0]) - 1  # its bar
    expected = cells(first, size, columns)
    moves = list(re.finditer(rb"\x1b\[\d+;\d+H", whole[len(first) :]))
    for line in moves[:: size[1] // 4]:  # several times in each frame
        assert cells(whole[: len(first) + line.start()], size, columns) == expected
    assert cells(whole, size, columns) == expected


def test_keys_act_in_order_on_the_rows_that_were_shown(cooee, load):
    for name in ("three", "two", "one"):
        cooee.start("cat", name=name)
    terminal = cooee.terminal(size=(120, 30))
    terminal.type("j")  # before any row is drawn
    terminal.shows("? keys")
    cooee.start("cat", name="newcomer")
    terminal.type(f"{DOWN}{UP}\tdéjà vu\r\x1bjr\x1b[200~pasted q\x1b[201~\r")
    load()
    terminal.shows("newcomer")
    cooee.until(lambda: "pasted q" in [each["name"] for each in cooee.client.sessions()])
    assert {each["name"] for each in cooee.client.sessions()} >= {"one", "two"}
    assert [turn["prompt"] for turn in cooee.client.turns("two")] == ["déjà vu"]


def test_early_keys_answer_nothing_unseen(cooee, story, load):
    session = story("rate limits")
    terminal = cooee.terminal(size=(120, 30))
    terminal.shows("? keys")
    terminal.type("1xy")
    load()
    terminal.shows("Remove rate limits?")
    terminal.shows("That key came before the ask was shown")
    assert cooee.client.session(session)["state"] == "waiting"


def test_an_ask_that_comes_meanwhile_is_alerted(cooee, story, load):
    terminal = cooee.terminal()
    terminal.shows("? keys")
    story("rate limits")
    load()
    terminal.until(lambda: b"rate limits needs you" in terminal.received)


def test_keys_after_an_early_attach_do_not_reach_a_dialog(cooee, load):
    session = cooee.sh(r"printf '\033]2;phux-ask:Go on?\007'; cat")
    cooee.open_asks()
    terminal = cooee.terminal()
    terminal.shows("? keys")
    terminal.type("\runseen")
    load()
    terminal.shows("detaches")
    terminal.type("seen")
    assert "unseen" not in cooee.shows(session, "seen")


def test_what_is_typed_after_going_straight_back_reaches_the_agent(cooee, story, load):
    command = cooee.client.session(story("chat"))["command"][:-2]
    terminal = cooee.terminal("run", "--attach", "--agent", "demo", "--", *command, "")
    terminal.shows("❯")
    terminal.type(LEFT)
    terminal.shows("Esc goes back to it")
    terminal.type("\x1bsorry, x")
    load()
    terminal.shows("❯ sorry, x")
    terminal.type("\x1c")
    terminal.shows("? keys")
    terminal.type("q")
    assert terminal.exit_status() == 0 and is_given_back(terminal)


@pytest.mark.parametrize(
    ("keys", "outcome", "status"), [("j\x03", None, 130), ("j", "fail", 1), ("jq", "", 0)]
)
def test_the_terminal_is_given_back_if_it_ends_before_it_has_loaded(
    cooee, load, keys, outcome, status
):
    terminal = cooee.terminal()
    terminal.shows("? keys")
    terminal.type(keys)
    if outcome is not None:
        terminal.holds_input()
        load(outcome)
    assert terminal.exit_status() == status and is_given_back(terminal)
    assert ("no Textual" in terminal.text()) == (outcome == "fail")
    assert "j" not in terminal.text().split()
