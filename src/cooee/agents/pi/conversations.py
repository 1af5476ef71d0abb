"""pi's saved conversations, and the lock beside each. The extension's lock.ts takes it."""

import glob
import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from cooee.agents import transcripts
from cooee.agents.adapter import Conversation
from cooee.agents.pi import saved
from cooee.agents.pi.folders import agent_folder
from cooee.core.model import Turn
from cooee.core.text import well_formed
from cooee.system import processes, start_times

_UNREADABLE_GRACE = 2.0  # it may still be being written


def _read(path: Path) -> Conversation | None:
    entries = transcripts.entries(path)
    header = next(entries, {})
    if header.get("type") != "session" or not isinstance(header.get("cwd"), str):
        return None
    title = well_formed(next(filter(None, map(transcripts.user_text, entries)), ""))
    return Conversation(str(path.resolve()), header["cwd"], title, path.stat().st_mtime)


def recent(cwd: str, env: Mapping[str, str]) -> list[Conversation]:
    name = re.sub(r"[/\\:]", "-", os.path.realpath(cwd).removeprefix("/"))
    folder = (
        env.get("PI_CODING_AGENT_SESSION_DIR") or agent_folder(env) / "sessions" / f"--{name}--"
    )
    found = filter(None, map(_read, transcripts.newest(Path(folder).glob("*.jsonl"))))
    return [each for each in found if os.path.realpath(each.cwd) == os.path.realpath(cwd)]


def find(wanted: str, env: Mapping[str, str]) -> Conversation | None:
    if os.path.isabs(wanted):
        return _read(Path(wanted))
    if not re.fullmatch(r"[\w.-]+", wanted):
        return None
    paths = (agent_folder(env) / "sessions").glob(f"*/*_{glob.escape(wanted)}.jsonl")
    return next(filter(None, map(_read, paths)), None)


def resumed_by(command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
    """For what this misses, the extension finds the lock."""
    if (
        transcripts.value_of(command, "--continue", "-c") is not None
        and "--session-dir" not in command
    ):
        return next((each.id for each in recent(cwd, env)), None)
    wanted = transcripts.value_of(command, "--session", "--session-id") or ""
    found = find(
        os.path.join(cwd, wanted) if "/" in wanted or wanted.endswith(".jsonl") else wanted, env
    )
    return found.id if found else None


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    lock = Path(conversation + ".lock")
    try:
        changed = lock.stat().st_mtime
        match json.loads(lock.read_bytes()):
            case {"pid": int(pid), "token": str(token)} if pid > 0:
                if not (process := processes.identify(pid)):
                    return None
                return (
                    pid if not token or start_times.agrees_with_date(process, token, env) else None
                )
    except OSError:
        return None
    except ValueError:
        pass
    return 0 if time.time() - changed < _UNREADABLE_GRACE else None


def turns(conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
    return saved.turns(conversation, since)


def resume_command(conversation: str, moved_to: str | None = None) -> list[str]:
    """A file names its folder for good, so in another one pi goes on with a copy."""
    return ["pi", "--fork" if moved_to else "--session", conversation]
