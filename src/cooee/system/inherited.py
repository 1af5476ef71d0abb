"""What a process passes to its children beside the environment: umask, niceness, resource limits.

The daemon has those of whichever command started it, so a session is given its own caller's.
They travel as JSON: {"umask": N, "nice": N, "limits": {NAME: [soft, hard]}}, with -1 for no limit.
"""

from __future__ import annotations

import contextlib
import os
import resource
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Inherited = dict[str, Any]

USUAL_UMASK = 0o022
# Not RTTIME and LOCKS, which `process_tags` uses.
_NAMES = "AS CORE CPU DATA FSIZE MEMLOCK MSGQUEUE NICE NOFILE NPROC RSS RTPRIO SIGPENDING STACK"
_KINDS = {
    name: kind
    for name in _NAMES.split()
    if (kind := getattr(resource, f"RLIMIT_{name}", None)) is not None
}


def own() -> Inherited:
    if (umask := _umask_of("self")) is None:
        os.umask(umask := os.umask(0o077))  # another thread's file is at worst too private
    limits = {name: _portable(resource.getrlimit(kind)) for name, kind in _KINDS.items()}
    return {"umask": umask, "nice": os.getpriority(os.PRIO_PROCESS, 0), "limits": limits}


def of_process(pid: int) -> Inherited:
    """For a caller that has sent none. Only Linux shows another process's umask and limits."""
    found: Inherited = {}
    with contextlib.suppress(OSError):
        found["nice"] = os.getpriority(os.PRIO_PROCESS, pid)
        if sys.platform == "linux" and (umask := _umask_of(pid)) is not None:
            found["umask"] = umask
            found["limits"] = {
                name: _portable(resource.prlimit(pid, kind)) for name, kind in _KINDS.items()
            }
    return found


def _umask_of(process: int | str) -> int | None:
    with contextlib.suppress(OSError, ValueError), open(f"/proc/{process}/status", "rb") as file:
        return int(file.read().partition(b"\nUmask:")[2][:5], 8)
    return None


def _portable(pair: tuple[int, int]) -> list[int]:
    return [-1 if each == resource.RLIM_INFINITY else each for each in pair]


def _size(limit: int) -> float:
    return float("inf") if limit < 0 or limit == resource.RLIM_INFINITY else limit


def beyond(wanted: Inherited, held: Inherited) -> list[str]:
    """What a process that has `held` cannot give a child. Only root can lower a niceness or raise
    a hard limit."""
    found = ["niceness"] if wanted.get("nice", 20) < held.get("nice", -20) else []
    limits = held.get("limits", {})
    return found + [
        f"{name} limit"
        for name, (_, hard) in wanted.get("limits", {}).items()
        if name in limits and _size(hard) > _size(limits[name][1])
    ]


def take(wanted: Inherited) -> None:
    """Call in the child, before its exec. What is `beyond` it gets as near as it may."""
    if "umask" in wanted:
        os.umask(wanted["umask"])
    for name, pair in wanted.get("limits", {}).items():
        if (kind := _KINDS.get(name)) is not None:
            ceiling = resource.getrlimit(kind)[1]
            exact = [resource.RLIM_INFINITY if each < 0 else each for each in pair]
            for soft, hard in (exact, [min(each, ceiling, key=_size) for each in exact]):
                with contextlib.suppress(OSError, ValueError, OverflowError):
                    resource.setrlimit(kind, (soft, hard))
                    break
    with contextlib.suppress(OSError, KeyError):
        os.setpriority(os.PRIO_PROCESS, 0, wanted["nice"])


def shed(descriptors: int) -> None:
    """For the daemon, which serves every session: drop what it can of its starter's."""
    os.umask(USUAL_UMASK)
    for name in ("AS", "CPU", "DATA", "FSIZE", "NOFILE", "NPROC"):
        soft, hard = resource.getrlimit(_KINDS[name])
        wanted = min(descriptors, hard, key=_size) if name == "NOFILE" else hard
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(_KINDS[name], (max(soft, wanted, key=_size), hard))
