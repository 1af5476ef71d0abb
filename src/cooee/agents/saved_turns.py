"""The latest turns of a conversation that an agent has saved. The file may be huge, so it is read
from its end, a piece at a time, and only as far as the limits here."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct

from cooee.core import limits
from cooee.core.model import Turn
from cooee.core.records import Origin, Outcome
from cooee.core.text import shorten, well_formed
from cooee.system.threads import give_way

TURNS = 1000
SEARCHED = 256 * limits.MIB  # of the file
_TEXT = 4 * limits.MIB  # of all prompts and answers, since one commit stores them
_LINE = 8 * limits.MIB  # parsing one holds Python's lock, and so the daemon's loop
_PIECE = 256 * limits.KIB
_CUT = b"\0"


class Prompted(Struct):
    at: str
    text: str
    origin: Origin = "person"
    is_command: bool = False  # which is a turn only if the model went on to say something


class Replied(Struct):
    """The last of these in a turn says how it ended. `outcome` is None for a call of a tool."""

    at: str
    outcome: Outcome | None = None
    text: str | None = None


class Part(Struct):
    type: str = ""
    text: str = ""


class Node(Protocol):
    @property
    def own_id(self) -> str | None: ...

    @property
    def parent_id(self) -> str | None: ...


T = TypeVar("T")
N = TypeVar("N", bound=Node)


def text_of(content: str | list[Part]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content if part.type.lower() == "text")


def _lines_from_end(path: str) -> Iterator[bytes]:
    """One that is too long loses its end, and so is no JSON."""
    with contextlib.suppress(OSError), open(os.open(path, os.O_NONBLOCK), "rb") as file:
        at = end = file.seek(0, os.SEEK_END)
        rest: list[bytes] = []  # of a line whose beginning is yet to be read, last piece first
        while at > max(0, end - SEARCHED):
            size = min(at, _PIECE)
            at = file.seek(at - size)
            first, *others = file.read(size).split(b"\n")
            if others:
                others[-1] += b"".join(reversed(rest))
                yield from reversed(others)
                rest = []
            rest.append(first)
            if rest[0] == _CUT or len(rest) * _PIECE > _LINE:
                rest = [_CUT]
        if not at:
            yield b"".join(reversed(rest))


def entries_from_end(path: str, kind: type[T]) -> Iterator[T | None]:
    """None stands for a line that cannot be read."""
    decoder = msgspec.json.Decoder(kind)
    for line in filter(None, _lines_from_end(path)):
        give_way()
        entry = None
        with contextlib.suppress(ValueError, RecursionError):
            try:
                entry = decoder.decode(line)
            except msgspec.ValidationError:
                pass
            except msgspec.DecodeError:  # JavaScript can cut a string in the middle of a character
                mended = well_formed(json.dumps(json.loads(line), ensure_ascii=False))
                entry = decoder.decode(mended)
        yield entry


def last_branch(entries: Iterable[N | None]) -> Iterator[N]:
    """The newest entry and its ancestors. The rest were left behind by a rewind."""
    wanted = None
    for entry in entries:
        if entry is None:  # it may have been the parent, so go on from whatever is before it
            wanted = None
        elif entry.own_id and wanted in (None, entry.own_id):
            yield entry
            if not (wanted := entry.parent_id):
                return


def turns(newest_first: Iterable[Prompted | Replied | None], since: float) -> list[Turn]:
    """Those that began after `since`, oldest first, and not yet numbered."""
    found: list[Turn] = []
    reply, room = None, _TEXT
    for said in newest_first:
        if not isinstance(said, Prompted):
            reply = reply or said
            continue
        if said.is_command and not reply:
            continue
        began = _time(said.at)
        if len(found) >= TURNS or room <= 0 or (since and began <= since):
            break
        reply = reply or Replied(said.at)
        turn = Turn(
            number=0,
            prompt=shorten(said.text, limits.SHOWN_TURN),
            origin=said.origin,
            answer=shorten(reply.text, limits.SHOWN_TURN) if reply.text else None,
            outcome=reply.outcome or ("joined" if found else "unknown"),
            started_at=began,
            ended_at=_time(reply.at),
        )
        found.append(turn)
        reply, room = None, room - len(turn.prompt) - len(turn.answer or "")
    return found[::-1]


def _time(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        return 0
