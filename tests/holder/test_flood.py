"""A screen that skips what would scroll away ends up as one that parses it all."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cooee.holder import paint
from tests.support.terminal import screen

PARTS = [
    b"\x1b[31m",
    b"\x1b[?1049h",
    b"\x1b[?1049l",
    b"\x1b[?2004h",
    b"\x1b[6n",
    b"\x07",
    b"\x1b]2;",
    b"\x1b[2;4r",
    b"half",
]


def lines(count):
    return "".join(f"{number} 界\tline\r\n" for number in range(count)).encode()


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(PARTS) | st.integers(0, 6000).map(lines), max_size=6),
    st.integers(1024, 9000),
)
def test_it_looks_the_same(parts, size):
    data = b"".join(parts)
    lazy, eager = screen(columns=500), screen(columns=500)
    for at in range(0, len(data), size):
        lazy.feed(data[at : at + size])
    for at in range(0, len(data), 1000):  # too little at a time for a flood
        eager.feed(data[at : at + 1000])

    def looks(it):
        history = it.text(scrollback=True).split("\n")[-2000:]
        return history, paint.rows(it, *it.size), paint.input_modes(it), it.replies, it.rang

    assert looks(lazy) == looks(eager)
    for each in (lazy, eager):
        each.close()


def test_most_of_a_flood_is_never_parsed(monkeypatch):
    it, parsed, data = screen(columns=120), [], lines(500_000)
    monkeypatch.setattr(it, "_parse", parsed.append)
    for at in range(0, len(data), 4096):
        it.feed(data[at : at + 4096])
    it.text(scrollback=False)
    assert len(b"".join(parsed)) < len(data) / 20 and parsed[-1].endswith(data[-150_000:])
