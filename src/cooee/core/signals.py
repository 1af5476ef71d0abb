"""The daemon's side of holder protocol 1: signals from a holder, and orders to it.

The holder builds the same messages as plain JSON, to stay small. Both sides ignore unknown
fields, and the daemon skips signals that it does not know.
"""

from msgspec import Struct


class Signal(Struct, tag_field="type", tag=str.lower, kw_only=True):
    seq: int = 0  # its place in the journal; 0 for one that is not kept
    at: float = 0


class Status(Signal):
    """An OSC 7501 report, and the foreground process group when it was read."""

    body: str
    group: int = 0


class Marker(Signal):
    """A title that may be an ask, or None for the title that replaces one."""

    title: str | None
    group: int = 0


class Foreground(Signal):
    """The process group that raised the last marker or status has lost the terminal."""


class Post(Signal):
    """A request to the mailbox. On a held route, its `seq` names it in a reply."""

    route: str
    body: str
    held: bool = True


class Dropped(Signal):
    """The caller of a held request has hung up, before its reply or after reading it."""

    request: int


class Result(Signal):
    """An order was carried out, or refused for the reason given."""

    op: str
    refused: str | None = None
    had_draft: bool = False


class Ready(Signal):
    """The typing or the draft that an order was refused for is gone."""


class Typed(Signal):
    """A person pressed a key: the first since the last signal."""


class Entered(Signal):
    """A person pressed Enter while a marker or a `blocked` report stood."""


class Clients(Signal):
    typing: int


class Exit(Signal):
    code: int
    shutdown: bool = False  # the holder itself was told to end


class Quiet(Signal):
    """A burst of output has ended."""

    blank: bool = False
    prompt_empty: bool = False


class Dirty(Signal):
    pass


class Title(Signal):
    title: str


class Bell(Signal):
    pass


class Notify(Signal):
    title: str
    body: str


class Guard(Struct, kw_only=True, omit_defaults=True, frozen=True):
    """What must hold for an order to be carried out. Each field names its refusal."""

    since: int | None = None  # "stale": there is news after this signal
    still: bool = False  # "typing": a key was pressed a moment ago
    draft: bool | None = None  # "draft": the prompt is not empty (False), or is (True)
    screen: str | None = None  # "screen": this pattern is not on it
    group: int | None = None  # "foreground": another process group has the terminal


class Order(Struct, kw_only=True, omit_defaults=True):
    """Something for the holder to do, once: type, or reply to a held request."""

    guard: Guard = Guard()
    pastes: list[str] = []  # each bracketed, if the program asked for that
    keys: str = ""  # typed after the pastes
    # Succeeds only if the program reads it promptly. Otherwise it is taken back: "unread".
    must_read: bool = False
    by_key: bool = False  # ...and a program that takes single keys gets one at a time
    urgent: bool = False  # input that the program has not read is dropped first
    pressed: bool = False  # `keys` is one key, which a person pressed
    stop: bool = False  # end the program. "in_use", unless urgent: it has a viewer or a draft
    request: int | None = None  # "gone": its caller has hung up
    body: str = ""


AnySignal = (
    Status
    | Marker
    | Foreground
    | Post
    | Dropped
    | Result
    | Ready
    | Typed
    | Entered
    | Clients
    | Exit
    | Quiet
    | Dirty
    | Title
    | Bell
    | Notify
)
