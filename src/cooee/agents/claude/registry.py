"""Claude's own file about a live process: the only place where it tells of a menu."""

import os

import msgspec
from msgspec import Struct


class Entry(Struct, rename="camel"):
    session_id: str | None = None
    status: str | None = None


def folder(env: dict[str, str]) -> str:
    home = env.get("HOME") or os.path.expanduser("~")
    return os.path.join(env.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude"), "sessions")


def read(registry: str, pid: int) -> Entry:
    try:
        with open(os.path.join(registry, f"{pid}.json"), "rb") as file:
            return msgspec.json.decode(file.read(), type=Entry)
    except (OSError, msgspec.DecodeError):
        return Entry()
