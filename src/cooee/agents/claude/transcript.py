"""What only Claude's transcript tells. Reading it is slow, so that is left to a sleep or a wake."""

import contextlib
import mmap
import os
import re

_TAIL = 1 << 20
# A quote inside a message is escaped, so no message's text can pass for these.
SESSION_GRANT = b'"grantScope":"session"'
SCHEDULING = b'"name":"CronCreate","input"', b'"name":"ScheduleWakeup","input"'
_ANSWER = b'"role":"assistant"'
_EFFORT = re.compile(
    rb'"role":"user","content":"<local-command-stdout>'
    rb"(?:Set effort level to|Effort level set to|"
    rb'Set model to [^"]*? with(?= `\w+` effort))\W+(\w+)'
)


def size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def holds(path: str, words: bytes, start: int = 0) -> bool:
    with (
        contextlib.suppress(OSError, ValueError),  # an empty file cannot be mapped
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole,
    ):
        return whole.find(words, start) >= 0
    return False


def effort_since_last_answer(path: str) -> str | None:
    """No hook tells of /effort until the next turn."""
    found = _EFFORT.findall(tail(path).rpartition(_ANSWER)[2])
    return str(found[-1].decode()) if found else None


def tail(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, size(path) - _TAIL))
        return file.read()
    return b""
