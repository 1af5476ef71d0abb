"""Tagged fields and positional values."""

from collections.abc import Iterable

_LENGTH_DELIMITED = b"\x04"
_VARINT_BYTES = 10
MAX_FIELDS = 1024  # of one record; 16 MiB could hold five million

Fields = list[tuple[int, bytes]]

VERSION = 1
UNKNOWN_TYPE = 2
MALFORMED = 3
TOO_LARGE = 4
NO_SUCH_TERMINAL = 104


class WireError(ValueError):
    """Bytes that break the protocol. `code` is the one for the ERROR frame."""

    def __init__(self, message: str, code: int = MALFORMED) -> None:
        super().__init__(message)
        self.code = code


class Reader:
    def __init__(self, data: bytes | memoryview) -> None:
        self._data = data
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise WireError("a length runs past the end")
        return bytes(self._data[start : self._at])

    def integer(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), signed=signed)

    def varint(self) -> int:
        value = 0
        for index in range(_VARINT_BYTES):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << (7 * index)
            if byte < 0x80:
                return value
        raise WireError(f"a varint is longer than {_VARINT_BYTES} bytes")

    def string(self) -> str:
        return text(self.take(self.integer(4)))

    def optional(self, size: int, signed: bool = False) -> int | None:
        present = self.integer(1)
        if present > 1:
            raise WireError(f"an optional value starts with {present:#04x}")
        return self.integer(size, signed) if present else None


def text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise WireError("a string is not UTF-8") from None


def string(value: str) -> bytes:
    data = value.encode()
    return len(data).to_bytes(4) + data


def optional(value: int | None, size: int, signed: bool = False) -> bytes:
    return b"\x00" if value is None else b"\x01" + value.to_bytes(size, signed=signed)


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def pack(fields: Iterable[tuple[int, bytes]]) -> bytes:
    return b"".join(
        varint(key) + _LENGTH_DELIMITED + varint(len(value)) + value for key, value in fields
    )


def unpack(data: bytes | memoryview) -> Fields:
    reader = Reader(data)
    fields: Fields = []
    while reader:
        if len(fields) == MAX_FIELDS:
            raise WireError(f"a frame is over the limit of {MAX_FIELDS} fields", TOO_LARGE)
        key = reader.varint()
        reader.take(1)
        fields.append((key, reader.take(reader.varint())))
    return fields
