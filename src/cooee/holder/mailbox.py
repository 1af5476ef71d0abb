"""A token-guarded loopback port for agents that call out by HTTP. Requests are opaque."""

from __future__ import annotations

import re
import socket
from collections.abc import Callable

from cooee.holder.journal import Journal
from cooee.holder.loop import Loop, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.holder.link import Message

_HEAD_LIMIT = 16 * 1024
_BODY_LIMIT = 64 << 20
# Any user of this machine can connect, so those without the token get little room or time.
_STRANGERS = 64
_STRANGER_SECONDS = 10


class Mailbox:
    def __init__(
        self,
        loop: Loop,
        journal: Journal,
        listener: socket.socket,
        spec: Message,
        before_post: Callable[[], None],
    ) -> None:
        self.loop, self.journal, self.before_post = loop, journal, before_post
        self.credential = f"Bearer {spec['token']}".encode()
        self.routes: dict[str, Message] = spec["routes"]
        self.held: dict[int, _Request] = {}
        self.strangers: list[_Request] = []
        self._listener = listener
        listener.setblocking(False)
        loop.watch(listener.fileno(), self._accept)

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except OSError:
            return
        if len(self.strangers) >= _STRANGERS:
            self.strangers[0].close()
        _Request(self, connection.detach())

    def waits(self, seq: int) -> bool:
        if request := self.held.get(seq):
            request.stream.read()  # its caller may have hung up this instant
        return seq in self.held

    def reply(self, seq: int, body: str) -> None:
        self.held.pop(seq).respond(200 if body else 202, body)


class _Request:
    def __init__(self, mailbox: Mailbox, fd: int) -> None:
        self.stream = Stream(mailbox.loop, fd, self._receive, self.close)
        self._mailbox = mailbox
        self._data = bytearray()
        self._route = ""
        self._length: int | None = None
        self._complete = False
        self._seq = 0  # once it is held
        self._tells_hangup = False
        mailbox.strangers.append(self)
        mailbox.loop.later(_STRANGER_SECONDS, self.close)

    def respond(self, status: int, body: str = "{}") -> None:
        """The caller closes the connection, which shows that it has read the reply."""
        self._complete = True
        self._mailbox.loop.cancel(self._expire)
        data = body.encode()
        head = (
            f"HTTP/1.1 {status} {'OK' if status < 300 else 'Refused'}\r\nConnection: close\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        self.stream.write(head.encode() + data)

    def close(self) -> None:
        self.stream.close()
        self._trust()
        self._mailbox.loop.cancel(self._expire)
        self._mailbox.held.pop(self._seq, None)
        if self._tells_hangup:
            self._mailbox.journal.add("dropped", request=self._seq)

    def _trust(self) -> None:
        self._mailbox.loop.cancel(self.close)
        if self in self._mailbox.strangers:
            self._mailbox.strangers.remove(self)

    def _receive(self, data: bytes) -> None:
        if self._complete:
            return
        self._data += data
        if self._length is None:
            head, found, rest = self._data.partition(b"\r\n\r\n")
            if len(head) > _HEAD_LIMIT:
                self.respond(431)
            elif found and (refusal := self._read_head(bytes(head))):
                self.respond(refusal)
            elif found:
                self._data = rest
        if self._length is not None and len(self._data) >= self._length:
            self._post(self._data[: self._length].decode(errors="replace"))

    def _read_head(self, head: bytes) -> int | None:
        first, *lines = head.split(b"\r\n")
        pairs = (line.partition(b":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in pairs}
        if not _same(headers.get(b"authorization", b""), self._mailbox.credential):
            return 401
        method, _, target = first.decode("latin-1").partition(" ")
        self._route = target.partition(" ")[0]
        if self._route not in self._mailbox.routes:
            return 404
        if method != "POST":
            return 405
        length = headers.get(b"content-length", b"")
        if not length.isdigit():
            return 411
        if len(length) > 12 or int(length) > _BODY_LIMIT:
            return 413
        self._length = int(length)
        self._trust()
        return None

    def _post(self, body: str) -> None:
        mailbox, route = self._mailbox, self._mailbox.routes[self._route]
        self._complete, self._data = True, bytearray()
        mailbox.before_post()
        journal = mailbox.journal
        held = bool(
            route["hold"]
            and not journal.full
            and (journal.daemon or not route["brief"])
            and re.search(route["only"], body)
        )
        if not held:
            self.respond(200, route["default"])
        if journal.full:
            return
        seq = journal.add("post", route=self._route, body=body, held=held)
        if held:
            self._seq, mailbox.held[seq] = seq, self
            self._tells_hangup = not route["brief"]
            mailbox.loop.later(route["hold"], self._expire)

    def _expire(self) -> None:
        self._mailbox.reply(self._seq, self._mailbox.routes[self._route]["default"])


def _same(given: bytes, wanted: bytes) -> bool:
    """In constant time. `hmac` would load OpenSSL into every holder."""
    return len(given) == len(wanted) and not sum(a ^ b for a, b in zip(given, wanted, strict=True))
