"""A job's folder: what to run, its keeper's pid, its output and its exit status.

Output is kept in numbered pieces, so that the oldest can be dropped and an offset still holds.
"""

import contextlib
import json
import os

from cooee.system import process_tags
from cooee.system.paths import private, write_private

PIECE = 1 << 20
HEAD = ".head"  # beside an agent's output, with a beginning that the output lacks
KEPT = 8 << 20


def folder(session_folder: str, job: str) -> str:
    return os.path.join(session_folder, "jobs", job)


def prepare(
    job_folder: str, argv: list[str], cwd: str, env: dict[str, str], inherited: object
) -> None:
    spec = {
        "format": 1,
        "argv": argv,
        "cwd": cwd,
        "inherited": inherited,
        "env": {**env, process_tags.JOB: os.path.basename(job_folder)},
    }
    write_private(os.path.join(job_folder, "launch.json"), json.dumps(spec).encode())


def read_number(job_folder: str, name: str) -> int | None:
    """`name` is "pid" or "exit"."""
    try:
        with open(os.path.join(job_folder, name)) as file:
            return int(file.read())
    except (OSError, ValueError):
        return None


def _piece(job_folder: str, number: int) -> str:
    return os.path.join(job_folder, f"output.{number}")


def pieces(job_folder: str) -> list[int]:
    try:
        return sorted(
            int(name[7:]) for name in os.listdir(job_folder) if name.startswith("output.")
        )
    except OSError:
        return []


def newest_piece(job_folder: str) -> str:
    return _piece(job_folder, max(pieces(job_folder), default=0))


class Writer:
    def __init__(self, job_folder: str) -> None:
        self._folder, self._number = job_folder, 0
        self._fd = private(_piece(job_folder, 0), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._size = os.fstat(self._fd).st_size

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):  # on a full disk the output is lost, and the job goes on
            while data:
                if self._size >= PIECE:
                    self._turn()
                written = os.write(self._fd, data[: PIECE - self._size])
                self._size, data = self._size + written, data[written:]

    def _turn(self) -> None:
        fresh = private(_piece(self._folder, self._number + 1), os.O_WRONLY | os.O_CREAT)
        os.close(self._fd)
        self._fd, self._number, self._size = fresh, self._number + 1, 0
        if (oldest := self._number - KEPT // PIECE - 1) >= 0:
            os.unlink(_piece(self._folder, oldest))


def read(job_folder: str, start: int | None, limit: int) -> tuple[bytes, int]:
    """Up to `limit` bytes from offset `start`, or else the last so many; and the next offset."""
    numbers = pieces(job_folder)
    if not numbers:
        return b"", start or 0
    end = numbers[-1] * PIECE
    with contextlib.suppress(OSError):
        end += os.path.getsize(_piece(job_folder, numbers[-1]))
    at = max(0, end - KEPT, end - limit if start is None else start)
    data = b""
    while at < end and len(data) < limit:
        part, offset = read_file(_piece(job_folder, at // PIECE), at % PIECE, limit - len(data))
        data, at = data + part, at // PIECE * PIECE + (offset if part else PIECE)
    return data, min(at, end) if not data else at


def read_file(path: str, start: int | None, limit: int) -> tuple[bytes, int]:
    """The same, for output that an agent keeps in one file."""
    try:
        with open(path, "rb") as file:
            end = file.seek(0, os.SEEK_END)
            at = file.seek(max(0, end - KEPT, end - limit if start is None else start))
            data = file.read(limit)
            return data, at + len(data)
    except OSError:
        return b"", start or 0


def read_with_head(path: str, start: int | None, limit: int) -> tuple[bytes, int]:
    """The same, as if the file began with its `HEAD`."""
    head = read_file(path + HEAD, 0, KEPT)[0] if path else b""
    if start is None:
        data, end = read_file(path, None, limit)
        room = limit - len(data) if len(data) == end else 0
        return head[max(0, len(head) - room) :] + data, len(head) + end
    if start + limit <= len(head):
        return head[start : start + limit], start + limit
    part = head[start:]
    data, end = read_file(path, max(0, start - len(head)), limit - len(part))
    return part + data, len(head) + end
