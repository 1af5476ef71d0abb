"""Marks that every descendant of a session or a job inherits, so that a stop can find them all.

Each is a variable. On Linux it is also a resource limit that nothing reaches, set to a number of
its own, since that survives `env -i`. For macOS see `orphans`.
"""

import contextlib
import os
import resource
import sys
from collections.abc import Mapping

SESSION, JOB = "COOEE_SESSION", "COOEE_JOB"
SHELL = "COOEE_SHELL"  # the pid of one of the agent's own shells

# File locks have had no limit since Linux 2.4, and the other only binds real-time tasks.
_LOCKS, _RTTIME = 10, 15
_LIMITS = {
    SESSION: (_RTTIME, 1 << 50, 16),
    JOB: (_LOCKS, 1 << 32, 16),
    SHELL: (_LOCKS, 1 << 30, 10),
}


def _in_a_shell(number: str) -> str:
    if sys.platform != "linux":
        return ":"
    return f"{{ ulimit -S -x {number} || ulimit -S -w {number}; }} 2>/dev/null || :"  # dash has -w


MARK_SHELL = f"export {SHELL}=$$; " + _in_a_shell(f"$(({_LIMITS[SHELL][1]} + $$))")
MARK_JOB = _in_a_shell(f"$(({_LIMITS[JOB][1]} + 0x${JOB}))")


def _limit(mark: str, value: str) -> tuple[int, int]:
    kind, base, radix = _LIMITS[mark]
    return kind, base + int(value, radix)


def take(env: Mapping[str, str]) -> None:
    """Give this process the limits that go with `env`, in place of any that it inherited."""
    for mark in (SESSION, JOB) if sys.platform == "linux" else ():
        with contextlib.suppress(ValueError, OSError):
            hard = resource.getrlimit(kind := _LIMITS[mark][0])[1]
            resource.setrlimit(kind, (_limit(mark, env[mark])[1] if mark in env else hard, hard))


def has(pid: int, mark: str, value: str) -> bool:
    """Whatever its environment shows."""
    try:
        if sys.platform != "linux":  # an agent's shell leads a POSIX session
            return mark == SHELL and os.getsid(pid) == int(value)
        if mark not in _LIMITS:
            return False
        kind, number = _limit(mark, value)
        return resource.prlimit(pid, kind)[0] == number
    except OSError:
        return False
