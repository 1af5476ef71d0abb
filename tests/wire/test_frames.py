import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee.client.events import to_json
from cooee.wire import events, fields, frames
from cooee.wire.schema import Remote
from tests.support import cases

CASES = cases.load("wire_frames")
U8, U32, U64 = (st.integers(0, 2**bits - 1) for bits in (8, 32, 64))
CODE, TEXT = st.none() | st.integers(-(2**31), 2**31 - 1), st.text()
EXTRA = st.lists(st.tuples(st.integers(17, 2**60), st.binary()), max_size=2).map(
    lambda pairs: sorted(pairs)
)
TERMINAL = st.none() | U32 | st.builds(Remote, TEXT, U32)
EVENT = st.one_of(
    *map(
        st.just,
        (events.Bell(), events.Spawned(), events.Dirty(), events.Idle(), events.CommandStarted()),
    ),
    st.builds(events.Title, TEXT),
    st.builds(events.Closed, CODE),
    st.builds(events.CommandFinished, CODE),
    st.builds(events.Control, U8, CODE, st.none() | U32, U8, st.none() | U32),
    st.builds(
        events.Asked, TEXT, TEXT, st.lists(TEXT), st.none() | U64, st.none() | TEXT, extra=EXTRA
    ),
    st.builds(events.Gap, U64, U64),
    st.builds(events.AskSettled, TEXT, TEXT, st.none() | TEXT, st.none() | TEXT),
    st.builds(events.SessionChanged, TEXT, TEXT, TEXT),
    st.builds(events.Unknown, U8.filter(lambda tag: tag not in events.BY_TAG), st.binary()),
)
FRAME = st.one_of(
    st.builds(frames.EventFrame, EVENT, TERMINAL, st.none() | U64, extra=EXTRA),
    st.builds(frames.Subscribe, TERMINAL, st.none() | U64),
    st.builds(frames.Ping, U64),
    st.builds(frames.Error, U8, TEXT),
    st.builds(frames.UnknownFrame, st.just(0x55), st.binary()),
)


def decode(*chunks):
    decoder = frames.Decoder()
    return [frame for chunk in chunks for frame in decoder.feed(chunk)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases_byte_for_byte_at_every_split(case):
    data = bytes.fromhex(case["hex"])
    [frame] = decode(data)
    for cut in range(len(data)):
        assert decode(data[:cut], data[cut:] + data) == [frame, frame]
    if "json" in case:
        assert to_json(frame) == case["json"]
    if "decode only" not in case["name"]:
        assert frames.encode(frame) == data


@given(st.lists(FRAME, max_size=4))
def test_round_trip_whole_and_a_byte_at_a_time(sent):
    data = b"".join(map(frames.encode, sent))
    assert decode(data) == decode(*(bytes([byte]) for byte in data)) == sent


@given(FRAME, st.lists(st.tuples(st.integers(0, 999), U8)), st.binary())
def test_damaged_and_random_bytes_raise_only_wire_errors(frame, damage, noise):
    data = bytearray(frames.encode(frame))
    for place, byte in damage:
        data[4 + place % (len(data) - 4)] = byte
    for attempt in (bytes(data), noise, (len(noise) + 1).to_bytes(4) + b"\xb3" + noise):
        with contextlib.suppress(fields.WireError):
            for decoded in decode(attempt):
                [again] = decode(frames.encode(decoded))
                assert frames.encode(again) == frames.encode(decoded)


def frame(kind, body):
    return (len(body) + 1).to_bytes(4) + bytes([kind]) + body


def test_the_last_of_a_repeat_wins_and_spare_bytes_and_the_wire_type_are_ignored():
    assert decode(
        frame(0x7F, b"\x01\x04\x08" + bytes(8) + b"\x01\x00\x09" + (7).to_bytes(8) + b"!")
    ) == [frames.Ping(7)]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (bytes(4), fields.MALFORMED),
        ((2**24 + 1).to_bytes(4), fields.TOO_LARGE),
        (frame(0x01, b"\x01\x04\x05ab"), fields.MALFORMED),
        (frame(0x01, b"\x01\x04\x01\xff"), fields.MALFORMED),
        (frame(0x01, b"\x80" * 10 + b"\x01\x04\x00"), fields.MALFORMED),
        (frame(0xB3, b""), fields.MALFORMED),
    ],
)
def test_malformed(data, code):
    with pytest.raises(fields.WireError) as raised:
        decode(data)
    assert raised.value.code == code


def test_a_decoder_that_predates_an_event_reads_on_and_passes_it_on(monkeypatch):
    data = b"".join(
        frames.encode(frames.EventFrame(event, 1))
        for event in (events.Asked("a", "Go?"), events.AskSettled("a", "answered"), events.Bell())
    )
    monkeypatch.setattr(
        events, "BY_TAG", {tag: kind for tag, kind in events.BY_TAG.items() if tag < 9}
    )
    decoded = decode(data)
    assert [each.event.NAME for each in decoded] == ["unknown", "unknown", "bell"]
    assert b"".join(map(frames.encode, decoded)) == data
