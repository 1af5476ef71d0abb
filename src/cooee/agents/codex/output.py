"""The beginning of a command's output. Codex streams only what comes after its first moments."""

import contextlib
import os

from cooee.system import job_files
from cooee.system.paths import write_private

_COMPARED = 256


def add_head_so_far(path: str, so_far: str) -> None:
    """`so_far` is all output up to some moment, perhaps without its middle. The stream at `path`
    begins inside that, or after it."""
    known, streamed = so_far.encode(errors="replace"), _streamed(path, _COMPARED)
    starts = (at for at in range(len(known)) if _agree(known[at : at + _COMPARED], streamed))
    _keep(path, known[: next(starts, None)] if streamed else known)


def add_exact_head(path: str, whole: str) -> None:
    """Output that repeats itself can mislead `add_head_so_far`. The whole of it cannot."""
    known = whole.encode(errors="replace")
    if known.endswith(streamed := _streamed(path, len(known) + 1)):
        _keep(path, known[: len(known) - len(streamed)])


def _agree(one: bytes, other: bytes) -> bool:
    return one.startswith(other) or other.startswith(one)


def _streamed(path: str, limit: int) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(limit)
    return b""


def _keep(path: str, head: bytes) -> None:
    """In a file of its own, since the relay may be adding to the stream."""
    if head:
        with contextlib.suppress(OSError):  # on a full disk the job matters more than its output
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            write_private(path + job_files.HEAD, head)
