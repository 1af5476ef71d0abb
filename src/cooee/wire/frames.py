"""Frames: the event subset of the phux protocol, version 0.5.0."""

from collections.abc import Iterator
from typing import ClassVar

from cooee.wire.events import EVENT, Event
from cooee.wire.fields import TOO_LARGE, WireError
from cooee.wire.schema import BYTES, TERMINAL, TEXT, U8, U16, U64, Record, Terminal

MAJOR, MINOR, PATCH = 0, 5, 0
MAX_FRAME = 16 * 1024 * 1024


class Frame(Record):
    TYPE: ClassVar[int]


class UnknownFrame(Frame):
    type: int
    body: bytes

    def encode(self) -> bytes:
        return self.body


class Hello(Frame):
    TYPE = 0x01
    FIELDS = {
        1: ("client", TEXT),
        2: ("major", U16),
        3: ("minor", U16),
        4: ("patch", U16),
        5: ("capabilities", BYTES),
    }
    client: str = ""
    major: int = MAJOR
    minor: int = MINOR
    patch: int = PATCH
    capabilities: bytes | None = None


class HelloOk(Frame):
    TYPE = 0x80
    FIELDS = {
        1: ("major", U16),
        2: ("minor", U16),
        3: ("patch", U16),
        4: ("layers", U8),
        5: ("server_id", BYTES),
    }
    major: int = MAJOR
    minor: int = MINOR
    patch: int = PATCH
    layers: int = 1
    server_id: bytes = b""


class Subscribe(Frame):
    TYPE = 0x41
    FIELDS = {1: ("terminal", TERMINAL), 2: ("after", U64)}
    terminal: Terminal | None = None
    after: int | None = None


class EventFrame(Frame):
    TYPE = 0xB3
    FIELDS = {1: ("terminal", TERMINAL), 2: ("event", EVENT), 3: ("seq", U64)}
    event: Event
    terminal: Terminal | None = None
    seq: int | None = None


class Ping(Frame):
    TYPE = 0x7F
    FIELDS = {1: ("nonce", U64)}
    nonce: int = 0


class Pong(Frame):
    TYPE = 0xFF
    FIELDS = {1: ("nonce", U64)}
    nonce: int = 0


class Error(Frame):
    TYPE = 0xC1
    FIELDS = {2: ("code", U16), 3: ("message", TEXT)}
    code: int = 0
    message: str = ""


_KNOWN: tuple[type[Frame], ...] = (Hello, HelloOk, Subscribe, EventFrame, Ping, Pong, Error)
_BY_TYPE = {frame.TYPE: frame for frame in _KNOWN}


def encode(frame: Frame) -> bytes:
    kind, body = frame.type if isinstance(frame, UnknownFrame) else frame.TYPE, frame.encode()
    _check_length(1 + len(body))
    return (1 + len(body)).to_bytes(4) + kind.to_bytes(1) + body


def _check_length(length: int) -> None:
    if length == 0:
        raise WireError("a frame is empty")
    if length > MAX_FRAME:
        raise WireError("a frame is over the limit of 16 MiB", TOO_LARGE)


class Decoder:
    """Bytes in, frames out. After a `WireError` the stream cannot be read further."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        self._buffer += data
        return self._frames()

    def _frames(self) -> Iterator[Frame]:
        while len(self._buffer) >= 4:
            length = int.from_bytes(self._buffer[:4])
            _check_length(length)
            if len(self._buffer) < 4 + length:
                return
            kind = self._buffer[4]
            # A view, so that a large frame can be refused without a copy of it.
            with memoryview(self._buffer)[5 : 4 + length] as body:
                known = _BY_TYPE.get(kind)
                frame = known.decode(body) if known else UnknownFrame(kind, bytes(body))
            del self._buffer[: 4 + length]
            yield frame
