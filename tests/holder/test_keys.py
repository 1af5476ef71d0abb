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


def kinds(text, detach_key="\\"):
    return [kind for kind, _ in keys.Keys(detach_key).feed(text.encode())]


@pytest.mark.parametrize(
    ("detach_key", "code", "detaches"),
    [
        ("\\", "35::92;5u", True),  # German has # in that place
        ("\\", "249::92;5u", True),  # Italian
        ("\\", "52;5u", True),  # Ctrl+4, which gives the same byte without a key mode
        ("\\", "27;6;92~", True),  # a layout that needs Shift for it
        ("\\", "47:92;6u", True),
        ("\\", "92:124;6u", False),
        ("\\", "92;6u", False),
        ("\\", "27;6;124~", False),
        ("]", "1098::93;5u", True),  # Russian
        ("]", "27;5;1098~", True),
        ("]", "119::93;5u", False),  # Bépo has a letter there
        ("q", "1081::113;5u", True),
        ("q", "1081;5u", True),  # the program did not ask for alternate keys
        ("q", "27;5;1081~", True),
        ("q", "27;5;81~", True),  # Caps Lock
        ("q", "113;69u", True),
        ("q", "113::120;5u", True),  # Dvorak goes by the letter
        ("q", "39::113;5u", False),
        ("q", "113:81;6u", False),
        ("g", "947;5u", True),  # Greek
        ("g", "1506;5u", True),  # Hebrew
        ("^", "54:94;6u", True),
        ("^", "54;6u", True),
        ("^", "94;6u", True),
        ("^", "27;6;94~", True),
        ("^", "54:38;6u", False),  # German has & over the 6
        ("_", "45:95;6u", True),
        ("_", "27;5;95~", True),
        ("_", "47;5u", True),
        ("_", "99999999999;5u", False),
    ],
)
def test_the_detach_key_in_other_layouts(detach_key, code, detaches):
    assert kinds("\x1b[" + code, detach_key) == [keys.DETACH if detaches else keys.KEY]


def test_ctrl_c_and_ctrl_z_are_known_in_other_layouts():
    assert kinds("\x1b[1089::99;5u\x1b[27;5;1103~") == [keys.CANCEL, keys.SUSPEND]


@pytest.mark.parametrize(
    ("sent", "flags", "wanted"),
    [
        ("\x1b[27;2;13~", 1, "\x1b[13;2u"),
        ("\x1b[13;2u", 1, "\x1b[13;2u"),
        ("\x1b[27;5;99~", 5, "\x1b[99;5u"),
        ("\x1b[27;2;65~\x1b[27;2;32~\x1b[27;2;63~\x1b[201;2u", 5, "A ?É"),
        ("\x1b[27;6;65~", 1, "\x1b[97;6u"),
        ("\x1b[27;6;65~", 5, "\x1b[97:65;6u"),
        ("\x1b[27;3;65~", 5, "\x1b[97:65;4u"),  # tmux leaves Shift out
        ("\x1b[27;5;1089~", 5, "\x1b[1089::99;5u"),
        ("\x1b[27;5;8~", 1, "\x1b[127;5u"),
        ("\x1b[27;5;95~", 1, "\x1f"),
        ("\x1bb", 1, "\x1b[98;3u"),
        ("\x1béand more", 1, "\x1b[233;3uand more"),
        ("\x1bB", 5, "\x1b[98:66;4u"),
        ("\x1b\r\x1b\x7f", 1, "\x1b[13;3u\x1b[127;3u"),
        ("\x1b\x01", 1, "\x1b[97;7u"),
        *(
            (same, 7, same)
            for same in (
                "a\r\x03\t\x1b[A\x1bOP\x1b[1;5D\x1b[3~\x1b[Z",
                "\x1b\x1b[A",
                "\x1b\x1c",
                "\x1b[200~\x1bb\x1b[27;2;13~\x1b[201~",
            )
        ),
        ("\x1b[27;2;13~\x1bb", 0, "\x1b[27;2;13~\x1bb"),
    ],
)
def test_keys_are_rewritten_for_a_program_that_uses_kittys_protocol(sent, flags, wanted):
    reader = keys.Keys("\\")
    reader.kitty_flags = flags
    assert b"".join(data for _, data in reader.feed(sent.encode())) == wanted.encode()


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
