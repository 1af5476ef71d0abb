"""What the daemon hands to a sender, and what comes back."""

from msgspec import Struct


class Action(Struct):
    title: str
    token: str


class Message(Struct, kw_only=True):
    """As JSON, this is the payload that the page's service worker gets."""

    title: str
    body: str
    tag: str
    url: str = ""  # relative to the page
    waiting: int = 0
    actions: list[Action] = []
    urgent: bool = False


class Batch(Struct, kw_only=True):
    """For an Apprise `url`, or else a push subscription's `endpoint` and `keys`."""

    messages: list[Message]
    page: str = ""  # empty while it is off
    url: str = ""
    endpoint: str = ""
    keys: dict[str, str] = {}
    secret: bytes = b""
    authorization: str = ""  # a VAPID token to use again


class Outcome(Struct):
    error: str | None = None
    final: bool = False  # no retry can help: the URL is wrong, or the subscription has ended
    retry_after: float = 0  # the service wants nothing more for so many seconds
    authorization: str = ""  # the VAPID token, unless that was refused
