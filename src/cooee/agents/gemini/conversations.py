"""Gemini's saved conversations, and who is writing to one."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from cooee.agents import transcripts, wrappers
from cooee.agents.adapter import Conversation
from cooee.agents.gemini import AGENT, folders, saved
from cooee.core.errors import CooeeError
from cooee.core.model import Process, Turn
from cooee.core.text import well_formed
from cooee.system import processes

_ID = re.compile(r"[A-Za-z0-9][\w-]{0,127}")
_WRITERS = "extensions/cooee/writers"  # a file for each conversation that a session has open


def _folder_of(project: Path) -> str:
    try:
        return (project / ".project_root").read_text("utf-8").strip()
    except (OSError, ValueError):
        return ""


def _read(path: Path) -> Conversation | None:
    """None for one with no prompt, which Gemini will not resume. A resume leaves such a file with
    the same id, and so does a first turn that fails."""
    entries = transcripts.entries(path)
    conversation = next(entries, {}).get("sessionId")
    title, cwd = saved.first_prompt(entries), _folder_of(path.parent.parent)
    if not (isinstance(conversation, str) and _ID.fullmatch(conversation) and title and cwd):
        return None
    return Conversation(conversation, cwd, well_formed(title), path.stat().st_mtime)


def _files(wanted: str, env: Mapping[str, str]) -> Iterator[tuple[Path, Conversation]]:
    if _ID.fullmatch(wanted):
        paths = folders.home(env).glob(f"tmp/*/chats/session-*-{wanted[:8]}.jsonl")
        for path in transcripts.newest(paths):
            if (found := _read(path)) and found.id == wanted:
                yield path, found


def recent(cwd: str, env: Mapping[str, str]) -> list[Conversation]:
    here = os.path.realpath(cwd)
    projects = folders.home(env).glob("tmp/*")
    ours = (it for it in projects if (root := _folder_of(it)) and os.path.realpath(root) == here)
    paths = transcripts.newest(path for it in ours for path in it.glob("chats/session-*.jsonl"))
    return list({each.id: each for each in filter(None, map(_read, paths[::-1]))}.values())[::-1]


def find(wanted: str, env: Mapping[str, str]) -> Conversation | None:
    if os.path.isabs(wanted):
        return _read(Path(wanted))
    return next((found for _, found in _files(wanted, env)), None)


def resumed_by(command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
    wanted = transcripts.value_of(command, "--resume", "-r")
    if wanted in ("", "latest"):
        return next((each.id for each in recent(cwd, env)), None)
    return next((found.id for _, found in _files(wanted or "", env)), None)


def note_writer(home: str, conversation: str, process: Process | None) -> None:
    """Gemini has no lock. With None, the conversation has been left."""
    if not _ID.fullmatch(conversation):
        return
    with contextlib.suppress(OSError):
        (folder := Path(home, _WRITERS)).mkdir(exist_ok=True)
        for path in folder.iterdir():
            if path.name == conversation or not _noted_writer(path):
                path.unlink()
        if process:
            (folder / conversation).write_bytes(msgspec.json.encode(process))


def _noted_writer(path: Path) -> int | None:
    try:
        process = msgspec.json.decode(path.read_bytes(), type=Process)
    except (OSError, ValueError):
        return None
    return process.pid if processes.alive(process) else None


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    def resumes_it(argv: list[str]) -> bool:
        named = transcripts.value_of(argv, "--resume", "-r") if argv else None
        return named == conversation and wrappers.agent_in(argv) is AGENT

    if pid := _noted_writer(folders.home(env) / _WRITERS / conversation):
        return pid
    return next((each.pid for each in processes.with_arguments(resumes_it)), None)


def turns(conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
    return next((saved.turns(str(path), since) for path, _ in _files(conversation, env)), [])


def resume_command(conversation: str, moved_to: str | None = None) -> list[str]:
    """Gemini resumes one only in its own folder, so in another it goes on with a copy."""
    if not moved_to:
        return ["gemini", "--resume", conversation]
    for path, _ in _files(conversation, os.environ):
        return ["gemini", "--session-file", str(path)]
    raise CooeeError("to go on in another folder, run `cooee gemini --session-file FILE` there")
