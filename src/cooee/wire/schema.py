"""Records whose bytes are tagged fields, each described by one table."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from msgspec import Struct

from cooee.wire.fields import Fields, Reader, WireError, pack, string, text, unpack


class Kind(Struct, frozen=True):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    repeated: bool = False


class Remote(Struct, frozen=True):
    """A terminal on another machine."""

    host: str
    number: int


Terminal = int | Remote


def _integer(size: int) -> Kind:
    return Kind(lambda value: value.to_bytes(size), lambda data: Reader(data).integer(size))


def _encode_terminal(terminal: Terminal) -> bytes:
    if isinstance(terminal, Remote):
        return b"\x01" + string(terminal.host) + terminal.number.to_bytes(4)
    return b"\x00" + terminal.to_bytes(4)


def _decode_terminal(data: bytes) -> Terminal:
    reader = Reader(data)
    form = reader.integer(1)
    if form > 1:
        raise WireError(f"a terminal id starts with {form:#04x}")
    return Remote(reader.string(), reader.integer(4)) if form else reader.integer(4)


U8, U16, U64 = _integer(1), _integer(2), _integer(8)
BYTES = Kind(bytes, bytes)
TEXT = Kind(str.encode, text)
TEXTS = Kind(str.encode, text, repeated=True)
TERMINAL = Kind(_encode_terminal, _decode_terminal)


class Record(Struct, kw_only=True):
    FIELDS: ClassVar[Mapping[int, tuple[str, Kind]]] = {}

    extra: Fields = []  # fields from a later version, kept so that they can be passed on

    def encode(self) -> bytes:
        fields: Fields = []
        for key, (name, kind) in self.FIELDS.items():
            if (value := getattr(self, name)) is not None:
                fields += (
                    (key, kind.encode(each)) for each in (value if kind.repeated else [value])
                )
        return pack(sorted(fields + self.extra, key=lambda field: field[0]))

    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        values: dict[str, Any] = {"extra": []}
        for key, value in unpack(data):
            if key not in cls.FIELDS:
                values["extra"].append((key, value))
                continue
            name, kind = cls.FIELDS[key]
            if kind.repeated:
                values.setdefault(name, []).append(kind.decode(value))
            else:
                values[name] = kind.decode(value)
        try:
            return cls(**values)
        except TypeError:
            raise WireError(f"{cls.__name__} lacks a field that it needs") from None
