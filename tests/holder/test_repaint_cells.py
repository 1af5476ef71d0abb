"""Each cell of a repaint, in the library and in a real tmux, against what the program drew."""

import os
import re
import shutil
import subprocess
from random import Random

import pytest

from cooee.holder import paint
from tests.holder import sequences
from tests.support.terminal import screen
from tests.support.waiting import WAIT

SIZE = 24, 6
CODER, HEART = "👩\u200d💻", "❤\ufe0f"


def repaint(it):
    return paint.primary(it) + paint.over_primary(it, placed=True)


def looks(it, top=0):
    """A space looks like an empty cell with its background, unless something else shows on it."""

    def look(text, _width, style, protected):
        text = text.rstrip("\ufe0f")  # in the last column the library drops it, with autowrap off
        if text.strip() or (text and style):
            return text, style, protected
        background = re.search(r"\b(44|103|48;2;1;2;3)\b", style)
        return " ", background[0] if background else "", protected

    return [[look(*cell) for cell in it.cells(y)] for y in range(top, it.rows)], it.cursor


def letters(it):
    return re.sub(r"[\s\ufe0f]", "", it.text())


def protecting(random):
    if random.random() < 0.15:
        return random.choice(sequences.PROTECTION + sequences.DOUBTFUL[:5])
    return sequences.drawing(random)


def test_random_drawing_repaints_cell_for_cell_and_erases_alike_afterwards():
    for seed in range(150):
        original = screen(sequences.output(Random(seed), 50, protecting), *SIZE)
        copy, picture = screen(repaint(original), *SIZE), screen(paint.rows(original, *SIZE), *SIZE)
        assert looks(picture) == looks(copy) == looks(original), seed
        assert (letters(copy), copy.total_rows) == (letters(original), original.total_rows), seed
        for each in (original, copy):
            each.feed(b"\x1b[Hnew\x1b[m\x1b[2;1H\x1b[K\x1b[3;1H\x1b[?J")
        assert looks(copy) == looks(original), seed
        for each in (original, copy, picture):
            each.close()


@pytest.mark.parametrize("older", [0, 700])
def test_erases_keep_their_colours_in_the_scrollback(older):
    drawn = b"\x1b[44m\x1b[K\r\na\x1b[3Cb\x1b[0m\r\n\x1b[7mc\x1b[0m\x1b[2Cd"
    original = screen(b"older\r\n\r\n" * older + drawn + b"\r\n" * 9, *SIZE)
    copy = screen(repaint(original), *SIZE)
    assert looks(copy, -6) == looks(original, -6)
    assert (copy.text(), copy.total_rows) == (original.text(), original.total_rows)


@pytest.mark.parametrize(
    "before",
    [
        "\x1b[?69h\x1b[3;9s\x1b[2;4r\x1b[?6hin",
        "\x1b[?69h\x1b[3;9s\x1b[?6hin",
        "\x1b[2;4r\x1b[?6h" + "w" * 24,
        "w" * 30 + "\x1b[?7l",
        f"\x1b[?2027h{CODER}{HEART}|",
    ],
)
def test_margins_and_modes_that_place_later_text(before):
    original = screen(before.encode(), *SIZE)
    copy = screen(repaint(original), *SIZE)
    for each in (original, copy):
        each.feed(f"{HEART} and enough text to wrap".encode())
    assert (looks(copy), copy.clusters) == (looks(original), original.clusters)
    original.feed(paint.undo(original, used_kitty=False))
    assert not original.mode(69) and not original.clusters


@pytest.fixture
def tmux(tmp_path):
    """Shows each of the outputs in a pane of its own, and gives their rows with the scrollback."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    start = ["tmux", "-u", "-f", "/dev/null", "-S", "socket"]
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(tmp_path), "SHELL": "/bin/sh"}

    def run(*words):
        return subprocess.check_output([*start, *words], cwd=tmp_path, env=env, timeout=WAIT)

    def show(outputs):
        words = []
        for number, output in enumerate(outputs):
            # The reply to the query shows that tmux has taken in all before it.
            (tmp_path / str(number)).write_bytes(output + b"\x1b[5n")
            script = (
                f"stty raw -echo; cat {number}; head -c4 >/dev/null; tmux wait -S {number}; cat"
            )
            words += ["new", "-d", "-s", f"s{number}", "-x24", "-y6", script, ";"]
        for number in range(len(outputs)):
            words += ["wait", str(number), ";", "capture-pane", "-pS-", "-t", f"=s{number}:", ";"]
            words += ["display", "-p", "<end>", ";"]
        panes = run(*words).decode().split("<end>\n")[:-1]
        return [[row.rstrip() for row in pane.split("\n")[:-1]] for pane in panes]

    yield show
    run("kill-server")


def test_tmux_shows_a_repaint_as_it_shows_the_original(tmux):
    originals = [
        f"{CODER} ok\x1b[20G|".encode(),
        f"{CODER} ok\x1b[20G|".encode() + b"\r\n" * 9,
        f"\x1b[?1049h{' ' * 24}\r{CODER} ok\x1b[20G|\r\n{HEART}\x1b[3G🇩🇪 👍🏽\x1b[20G|".encode(),
        f"\x1b[44m\x1b[2Jab\x1b[0m\x1b[5Gc\x1b[2;1H{'w' * 30}\x1b[2;5H\x1b[3X".encode(),
    ]
    shown = tmux([*originals, *(repaint(screen(each, *SIZE)) for each in originals)])
    assert shown[len(originals) :] == shown[: len(originals)]
    assert shown[0][0].endswith("|")


def test_in_tmux_no_width_moves_a_row_or_loses_its_end(tmux):
    """Tmux draws some of these narrower than the library does, and some wider."""
    text = "".join(
        f"{'.' * before}{odd}".ljust(20, "x") + "end\r\n"
        for odd in sequences.DOUBTFUL
        for before in (0, 15)
    ) + "".join(
        f"{'.' * before}{odd}{'x' * 20}end\r\n" for odd in (CODER, "🇩🇪") for before in (1, 20)
    )
    original = screen(text.encode(), *SIZE)
    [shown] = tmux([repaint(original)])
    rows = (
        "".join(cell[0] for cell in original.cells(y)) for y in range(6 - original.total_rows, 6)
    )
    assert [re.sub("[^.a-z]", "", row) for row in shown] == [
        re.sub("[^.a-z]", "", row) for row in rows
    ]
