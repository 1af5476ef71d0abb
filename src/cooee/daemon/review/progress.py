"""How far a session's review has got. It is kept in the session's folder, and goes with that."""

import os

from msgspec import DecodeError, Struct, json

from cooee.core.errors import CooeeError
from cooee.core.records import Note
from cooee.daemon.state.live import LiveSession
from cooee.system.paths import write_private


class Reviewed(Struct):
    base: str
    tree: str


class Progress(Struct):
    seen: list[str] = []  # ids of files
    notes: list[Note] = []
    shown: Reviewed | None = None  # what the person last marked or wrote a note on
    reviewed: Reviewed | None = None  # as it was when notes were sent, or every file was seen


def load(live: LiveSession) -> Progress:
    try:
        with open(_file(live), "rb") as file:
            return json.decode(file.read(), type=Progress)
    except (FileNotFoundError, DecodeError):
        return Progress()


def save(live: LiveSession, progress: Progress) -> None:
    """With no await since `load`, or another caller's note would be lost."""
    if live.removed:
        raise CooeeError("the session has been removed")
    try:
        write_private(_file(live), json.encode(progress))
    except OSError as error:
        raise CooeeError(f"cannot keep the review: {error.strerror}") from None


def _file(live: LiveSession) -> str:
    return os.path.join(live.folder, "review.json")
