from hypothesis import given
from hypothesis import strategies as st

from cooee.holder.scanner import LIMIT, Scanner

STREAM = b"a\x1b]0;one\x07\x1b[1m]\x1b]2;two\x1b\\\x1b]9;cancelled\x18\x1b\x1b]7501;?\x1b]2;\xe7\x95\x8c\x07"
FOUND = [b"0;one", b"2;two", b"7501;?", "2;界".encode()]


def scan(chunks):
    scanner = Scanner()
    return [body for chunk in chunks for body in scanner.feed(chunk)]


def test_every_split():
    for first in range(len(STREAM) + 1):
        for second in range(first, len(STREAM) + 1):
            assert scan([STREAM[:first], STREAM[first:second], STREAM[second:]]) == FOUND


@given(
    st.lists(
        st.sampled_from([b"\x1b", b"]", b"\x07", b"\\", b"\x18", b"\x1b]"]) | st.binary(max_size=4)
    )
)
def test_random_bytes_read_the_same_however_they_are_split(chunks):
    whole = b"".join(chunks)
    assert scan(chunks) == scan([whole]) == scan(bytes([byte]) for byte in whole)


def test_a_sequence_without_end_is_bounded():
    assert scan([b"\x1b]2;", *[b"x" * 60_000] * 10, b"\x07\x1b]2;next\x07"]) == [
        b"2;" + b"x" * (LIMIT - 2),
        b"2;next",
    ]
