"""Claude's own file about each live process: its conversation, and whether a menu is open."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from cooee.system import processes, start_times


class Entry(Struct, rename="camel"):
    session_id: str | None = None
    status: str | None = None
    proc_start: str | None = None


def folder(env: Mapping[str, str]) -> str:
    home = env.get("HOME") or os.path.expanduser("~")
    return os.path.join(env.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude"), "sessions")


def read(registry: str, pid: int) -> Entry:
    try:
        with open(os.path.join(registry, f"{pid}.json"), "rb") as file:
            return msgspec.json.decode(file.read(), type=Entry)
    except (OSError, msgspec.DecodeError):
        return Entry()


def of_program(registry: str, pid: int) -> Entry:
    """A wrapper such as npx stays, with Claude below it."""
    if (own := read(registry, pid)).session_id:
        return own
    below = (read(registry, each.pid) for each in processes.descendants(pid))
    return next((each for each in below if each.session_id), own)


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    """A file outlives a process that was killed, and its pid may be another's by now."""
    for path in Path(registry := folder(env)).glob("*.json"):
        if path.stem.isdecimal() and (process := processes.identify(int(path.stem))):
            entry = read(registry, process.pid)
            started = entry.proc_start or ""
            if entry.session_id == conversation and start_times.agrees(process, started, env):
                return process.pid
    return None
