"""Claude's saved conversations, and who is writing to one."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from cooee.agents import transcripts
from cooee.agents.adapter import Conversation
from cooee.agents.claude import registry, saved
from cooee.core.model import Turn
from cooee.core.text import well_formed

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _projects(env: Mapping[str, str]) -> Path:
    return Path(registry.folder(env)).parent / "projects"


def _read(path: Path) -> Conversation | None:
    for entry in transcripts.entries(path):
        text = transcripts.user_text(entry)
        if text and not text.startswith("<") and not entry.get("isMeta") and "sessionId" in entry:
            return Conversation(
                path.stem, str(entry.get("cwd")), well_formed(text), path.stat().st_mtime
            )
    return None


def recent(cwd: str, env: Mapping[str, str]) -> list[Conversation]:
    # Claude cuts a long name short, and adds a hash.
    name = re.sub(r"[^a-zA-Z0-9]", "-", os.path.realpath(cwd))
    paths = _projects(env).glob(f"{name if len(name) <= 200 else name[:200] + '*'}/*.jsonl")
    return [found for path in transcripts.newest(paths) if (found := _read(path))]


def find(wanted: str, env: Mapping[str, str]) -> Conversation | None:
    if not _ID.fullmatch(stem := Path(wanted).stem):
        return None
    return next(filter(None, map(_read, _projects(env).glob(f"*/{stem}.jsonl"))), None)


def resumed_by(command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
    if transcripts.value_of(command, "--fork-session") is not None:
        return None
    if transcripts.value_of(command, "--continue", "-c") is not None:
        return next((each.id for each in recent(cwd, env)), None)
    found = find(transcripts.value_of(command, "--resume", "-r") or "", env)
    return found.id if found else None


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    return registry.writer(conversation, env)


def turns(conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
    paths = transcripts.newest(_projects(env).glob(f"*/{conversation}.jsonl"))
    return saved.turns(str(paths[0]), since) if paths else []


def resume_command(conversation: str, moved_to: str | None = None) -> list[str]:
    return ["claude", "--resume", conversation]
