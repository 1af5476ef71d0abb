"""Reading the wire, from our daemon or from any socket that speaks it."""

import contextlib
import socket
from collections.abc import Iterator

import msgspec

from cooee import __version__
from cooee.client import connection
from cooee.core.errors import UNAVAILABLE, CooeeError
from cooee.system.paths import Paths
from cooee.wire import events, frames
from cooee.wire.fields import WireError
from cooee.wire.frames import EventFrame
from cooee.wire.schema import Remote


def greeting(after: int | None = None) -> bytes:
    hello = frames.Hello(f"cooee {__version__}", capabilities=bytes.fromhex("000100000000"))
    return frames.encode(hello) + frames.encode(frames.Subscribe(after=after))


def read(server: socket.socket, after: int | None = None) -> Iterator[EventFrame]:
    """Subscribe, and give each event until the server hangs up."""
    decoder = frames.Decoder()
    try:
        with contextlib.suppress(BrokenPipeError):  # what it said before it left still counts
            server.sendall(greeting(after))
        while data := server.recv(1 << 16):
            for frame in decoder.feed(data):
                if isinstance(frame, EventFrame):
                    yield frame
                elif isinstance(frame, frames.Error):
                    raise CooeeError(f"the server refused: {frame.message} (code {frame.code})")
                elif isinstance(frame, frames.Ping):
                    server.sendall(frames.encode(frames.Pong(frame.nonce)))
    except ConnectionError:
        return
    except WireError as error:
        raise CooeeError(f"that socket does not speak the wire: {error}") from None


def follow_socket(path: str, after: int | None = None) -> Iterator[EventFrame]:
    if not (server := connection.dial(path)):
        raise CooeeError(f"nothing listens on {path}; check the path", UNAVAILABLE)
    with server:
        yield from read(server, after)


def follow_daemon(paths: Paths, after: int | None = None) -> Iterator[EventFrame]:
    """Goes on through restarts, with no event lost or repeated."""
    began_at, revive = connection.call(paths, "daemon/status", {})["seq"], True
    while True:
        with connection.reach(paths, paths.wire_socket, revive) as server:
            for frame in read(server, after):
                after = frame.seq or after
                yield frame
        revive, after = False, began_at if after is None else after


def to_json(frame: EventFrame) -> dict[str, object]:
    event, terminal = frame.event, frame.terminal
    fields = msgspec.structs.asdict(event)
    del fields["extra"]
    if isinstance(event, events.Unknown):
        fields["body"] = event.body.hex()
    for name in ("ask_id", "cause") if isinstance(event, events.Asked) else ():
        if fields[name] is None:  # which other senders on this wire do not have
            del fields[name]
    place: dict[str, object] = {"terminal": terminal}
    if isinstance(terminal, Remote):
        place = {"terminal": terminal.number, "host": terminal.host}
    return {
        "event": event.NAME,
        **place,
        **fields,
        **({} if frame.seq is None else {"seq": frame.seq}),
    }
