"""Copilot's saved conversations, and who is writing to one."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from cooee.agents import transcripts
from cooee.agents.adapter import Conversation
from cooee.agents.copilot import saved
from cooee.core.model import Turn
from cooee.core.text import well_formed
from cooee.system import processes

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PREFIX = re.compile(r"[0-9a-f-]{7,36}")
_EVENTS = "events.jsonl"
_FIRST_LINE = 64 * 1024
_SEARCHED = 2000  # of the newest, since those of all folders lie together


def home(env: Mapping[str, str]) -> Path:
    default = Path(env.get("HOME") or os.path.expanduser("~"), ".copilot")
    return Path(env.get("COPILOT_HOME") or default)


def _folders(env: Mapping[str, str]) -> Path:
    return home(env) / "session-state"


def _cwd(path: Path) -> str | None:
    with contextlib.suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        match json.loads(file.readline(_FIRST_LINE)):
            case {"type": "session.start", "data": {"context": {"cwd": str(cwd)}}}:
                return cwd
    return None


def _read(path: Path) -> Conversation | None:
    for entry in transcripts.entries(path):
        match entry:
            case {"type": "user.message", "data": {"content": str(text)}} if cwd := _cwd(path):
                return Conversation(path.parent.name, cwd, well_formed(text), path.stat().st_mtime)
    return None


def _newest_first(env: Mapping[str, str]) -> Iterator[Path]:
    paths = filter(Path.is_file, _folders(env).glob(f"*/{_EVENTS}"))
    return itertools.islice(sorted(paths, key=lambda path: -path.stat().st_mtime), _SEARCHED)


def recent(cwd: str, env: Mapping[str, str]) -> list[Conversation]:
    real = os.path.realpath(cwd)
    here = (it for it in _newest_first(env) if (its := _cwd(it)) and os.path.realpath(its) == real)
    return [found for path in transcripts.newest(here) if (found := _read(path))]


def find(wanted: str, env: Mapping[str, str]) -> Conversation | None:
    name = os.path.basename(wanted.removesuffix(f"/{_EVENTS}"))
    return _read(_folders(env) / name / _EVENTS) if _ID.fullmatch(name) else None


def resumed_by(command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
    """For one that is resumed by its name, Copilot itself warns if it is in use."""
    if transcripts.value_of(command, "--continue") is not None:
        return next((each.id for each in recent(cwd, env)), None)
    wanted = transcripts.value_of(command, "--resume", "-r", "--session-id") or ""
    paths = list(_folders(env).glob(f"{wanted}*/{_EVENTS}")) if _PREFIX.fullmatch(wanted) else []
    return found.id if len(paths) == 1 and (found := _read(paths[0])) else None


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    """A Copilot that was killed leaves its files, but not its lock on them."""
    holds = (_folders(env) / conversation).glob("inuse.*.hold")
    return next(filter(None, (processes.lock_owner(str(it), "copilot") for it in holds)), None)


def turns(conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
    return saved.turns(str(_folders(env) / conversation / _EVENTS), since)


def resume_command(conversation: str, moved_to: str | None = None) -> list[str]:
    """Copilot goes back to the conversation's own folder, unless it is given another."""
    return ["copilot", *(["-C", moved_to] if moved_to else []), f"--resume={conversation}"]
