"""The bodies of EVENT frames. Tags below 0xC0 are phux's; the rest are cooee's own."""

from typing import ClassVar, Self

from cooee.wire.fields import Reader, optional, string
from cooee.wire.schema import TEXT, TEXTS, U64, Kind, Record


class Event(Record):
    TAG: ClassVar[int]
    NAME: ClassVar[str]


class Unknown(Event):
    NAME = "unknown"
    tag: int
    body: bytes

    def encode(self) -> bytes:
        return self.body


class _Empty(Event):
    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        return cls()


class _Ending(Event):
    exit_code: int | None = None

    def encode(self) -> bytes:
        return optional(self.exit_code, 4, signed=True)

    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        return cls(Reader(data).optional(4, signed=True))


class CommandStarted(_Empty):
    TAG, NAME = 0x00, "command_started"


class CommandFinished(_Ending):
    TAG, NAME = 0x01, "command_finished"


class Title(Event):
    TAG, NAME = 0x02, "title"
    title: str

    def encode(self) -> bytes:
        return string(self.title)

    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        return cls(Reader(data).string())


class Bell(_Empty):
    TAG, NAME = 0x03, "bell"


class Spawned(_Empty):
    TAG, NAME = 0x04, "spawned"


class Closed(_Ending):
    TAG, NAME = 0x05, "closed"


class Dirty(_Empty):
    TAG, NAME = 0x06, "dirty"


class Idle(_Empty):
    TAG, NAME = 0x07, "idle"


class Control(Event):
    TAG, NAME = 0x08, "control"
    lifecycle: int
    exit_code: int | None
    input_holder: int | None
    action: int
    actor: int | None

    def encode(self) -> bytes:
        return (
            self.lifecycle.to_bytes(1)
            + optional(self.exit_code, 4, signed=True)
            + optional(self.input_holder, 4)
            + self.action.to_bytes(1)
            + optional(self.actor, 4)
        )

    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        reader = Reader(data)
        lifecycle, exit_code = reader.integer(1), reader.optional(4, signed=True)
        return cls(lifecycle, exit_code, reader.optional(4), reader.integer(1), reader.optional(4))


class Asked(Event):
    TAG, NAME = 0x09, "asked"
    FIELDS = {
        1: ("id", TEXT),
        2: ("question", TEXT),
        3: ("suggestions", TEXTS),
        4: ("elapsed_seconds", U64),
        16: ("ask_id", TEXT),
        17: ("cause", TEXT),
    }
    id: str = ""
    question: str = ""
    suggestions: list[str] = []
    elapsed_seconds: int | None = None
    ask_id: str | None = None
    cause: str | None = None


class Gap(Event):
    TAG, NAME = 0x0B, "gap"
    FIELDS = {1: ("first", U64), 2: ("last", U64)}
    first: int
    last: int


class SessionChanged(Event):
    TAG, NAME = 0xC0, "session_changed"
    FIELDS = {1: ("session", TEXT), 2: ("name", TEXT), 3: ("state", TEXT)}
    session: str
    name: str
    state: str


class SessionRemoved(Event):
    TAG, NAME = 0xC1, "session_removed"
    FIELDS = {1: ("session", TEXT)}
    session: str


class _AskNews(Event):
    FIELDS = {
        1: ("ask_id", TEXT),
        2: ("state", TEXT),
        3: ("answer", TEXT),
        4: ("answered_by", TEXT),
    }
    ask_id: str
    state: str
    answer: str | None = None
    answered_by: str | None = None


class AskSettled(_AskNews):
    TAG, NAME = 0xC2, "ask_settled"


class AskChanged(_AskNews):
    TAG, NAME = 0xC3, "ask_changed"


class Notification(Event):
    TAG, NAME = 0xC4, "notification"
    FIELDS = {1: ("title", TEXT), 2: ("body", TEXT)}
    title: str = ""
    body: str = ""


class HostChanged(Event):
    TAG, NAME = 0xC5, "host_changed"
    FIELDS = {1: ("name", TEXT), 2: ("state", TEXT)}
    name: str
    state: str


class Stepped(Event):
    """It has no number, so that a busy agent cannot push an ask's events out of the journal."""

    TAG, NAME = 0xC6, "stepped"
    FIELDS = {1: ("session", TEXT)}
    session: str


_KNOWN: tuple[type[Event], ...] = (
    *(CommandStarted, CommandFinished, Title, Bell, Spawned, Closed, Dirty, Idle, Control),
    *(
        Asked,
        Gap,
        SessionChanged,
        SessionRemoved,
        AskSettled,
        AskChanged,
        Notification,
        HostChanged,
        Stepped,
    ),
)
BY_TAG = {event.TAG: event for event in _KNOWN}


def _encode(event: Event) -> bytes:
    tag, body = event.tag if isinstance(event, Unknown) else event.TAG, event.encode()
    return tag.to_bytes(1) + len(body).to_bytes(4) + body


def _decode(data: bytes) -> Event:
    reader = Reader(data)
    tag, body = reader.integer(1), reader.take(reader.integer(4))
    return BY_TAG[tag].decode(body) if tag in BY_TAG else Unknown(tag, body)


EVENT = Kind(_encode, _decode)
