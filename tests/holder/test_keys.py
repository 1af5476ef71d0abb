import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee.holder import keys

KINDS = {
    keys.DETACH: ["\x1c", "\x1b[92;5u", "\x1b[92;5:1u", "\x1b[92:124;133u", "\x1b[27;5;92~"],
    keys.LEFT: ["\x1b[D", "\x1bOD", "\x1b[1;1:1D", "\x1b[1;129D"],
    keys.ENTER: ["\r", "\x1b[13u"],
    keys.CANCEL: ["\x03", "\x15", "\x1b[99;5u"],
    keys.SUSPEND: ["\x1a", "\x1b[122;5u", "\x1b[27;5;122~"],
    keys.KEY: ["a", "\x1b[13;2u", "\x1b[1;5D", "\x1b[1;1:2D", "\x1b[92;7u", "\x1b[92u", "\x1b[A"],
    keys.PASSIVE: ["\x1b[I", "\x1b[<35;4;5M", "\x1b[<64;1;1M", "\x1b[92;5:3u", "\x1b[57442;5u"],
    keys.CLICK: ["\x1b[<0;4;5M", "\x1b[M !!"],
    keys.REPLY: [
        "\x1b[?62;22c",
        "\x1b[3;4R",
        "\x1b]11;rgb:0/0/0\x07",
        "\x1bP>|x\x1b\\",
        "\x1b[?1u",
        "\x1b[?2026;2$y",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in KINDS for text in KINDS[kind]])
def test_each_encoding_whole_and_a_byte_at_a_time(kind, text):
    data, bytewise = text.encode(), keys.Keys("\\")
    assert keys.Keys("\\").feed(data) == [(kind, data)]
    assert [token for byte in data for token in bytewise.feed(bytes([byte]))] == [(kind, data)]


def test_nothing_in_a_paste_is_a_key_of_ours_at_any_split():
    paste = b"\x1b[200~a\x1c\r\x1b[D\x1b[92;5u\x1b[201~"
    for cut in range(len(paste) + 1):
        reader = keys.Keys("\\")
        *pasted, last = reader.feed(paste[:cut]) + reader.feed(paste[cut:] + b"\x1c")
        assert {kind for kind, _ in pasted} == {keys.KEY}
        assert (b"".join(data for _, data in pasted), last[0]) == (paste, keys.DETACH)


def test_a_lone_escape_is_a_key_once_nothing_follows():
    reader = keys.Keys("\\")
    assert reader.feed(b"\x1b") == [] and 0 < reader.patience < 0.1
    assert reader.flush() == [(keys.KEY, b"\x1b")]


PIECES = st.sampled_from(
    [b"\x1b", b"[", b"]", b"M", b";", b":", b"200~", b"201~", b"u", b"\x1b\\", b"9"]
)


@given(st.lists(st.lists(PIECES | st.binary(max_size=3)).map(b"".join)))
def test_no_byte_is_lost_or_changed(chunks):
    reader = keys.Keys("\\")
    tokens = [token for chunk in chunks for token in reader.feed(chunk)] + reader.flush()
    assert b"".join(data for _, data in tokens) == b"".join(chunks)
