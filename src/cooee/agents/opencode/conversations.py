"""OpenCode's saved conversations, which are rows of one SQLite file."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents import saved_turns, transcripts
from cooee.agents.adapter import Conversation
from cooee.agents.opencode import AGENT
from cooee.agents.saved_turns import Part, Prompted, Replied, text_of
from cooee.core.model import Turn
from cooee.system import processes
from cooee.system.threads import give_way

MOVE_TO = "--move-to"  # a flag of ours, which OpenCode is not given
_RECENT = 10
_LOCK_WAIT = 0.2  # the daemon's loop may be what waits
_CONVERSATIONS = """
    SELECT id, directory, time_updated, (
        SELECT substr(json_extract(data, '$.text'), 1, 1000) FROM session_message
        WHERE session_id = session_v2.id AND type = 'user' ORDER BY seq LIMIT 1
    ) FROM session_v2 WHERE parent_id IS NULL AND """
_MESSAGES = """
    SELECT type, time_created, data FROM session_message
    WHERE session_id = ? AND type IN ('user', 'synthetic', 'assistant') ORDER BY seq DESC"""


class _Error(Struct):
    type: str = ""
    message: str = ""


class _Message(Struct):
    text: str = ""
    content: list[Part] = []
    finish: str = ""
    error: _Error | None = None
    metadata: dict[str, Any] = {}


def _rows(env: Mapping[str, str], query: str, *values: object) -> Iterator[Any]:
    """None, if the file is missing or has another layout."""
    home = env.get("HOME") or os.path.expanduser("~")
    data = env.get("XDG_DATA_HOME") or f"{home}/.local/share"
    path = Path(data, "opencode", env.get("OPENCODE_DB") or "opencode.db").absolute()
    with contextlib.suppress(sqlite3.Error, UnicodeError):
        opened = sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=_LOCK_WAIT, uri=True)
        with contextlib.closing(opened):
            opened.text_factory = lambda data: data.decode(errors="replace")
            yield from opened.execute(query, values)


def _conversations(env: Mapping[str, str], condition: str, value: str) -> list[Conversation]:
    rows = _rows(env, _CONVERSATIONS + condition, value)
    return [Conversation(key, cwd, title or "", at / 1000) for key, cwd, at, title in rows]


def recent(cwd: str, env: Mapping[str, str]) -> list[Conversation]:
    condition = f"directory = ? ORDER BY time_updated DESC LIMIT {_RECENT}"
    return _conversations(env, condition, os.path.realpath(cwd))


def find(wanted: str, env: Mapping[str, str]) -> Conversation | None:
    return next(iter(_conversations(env, "id = ?", wanted)), None)


def resumed_by(command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
    if wanted := transcripts.value_of(command, "--session", "-s"):
        return wanted if find(wanted, env) else None
    if transcripts.value_of(command, "--continue", "-c") is not None:
        return next((each.id for each in recent(cwd, env)), None)
    return None


def writer(conversation: str, env: Mapping[str, str]) -> int | None:
    """OpenCode takes no lock, so only a command line can tell."""

    def has_it_open(argv: list[str]) -> bool:
        program = os.path.basename(argv[0]).removesuffix(".exe") if argv else ""
        named = program in AGENT.programs and transcripts.value_of(argv, "--session", "-s")
        return named == conversation

    return next((each.pid for each in processes.with_arguments(has_it_open)), None)


def turns(conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
    return saved_turns.turns(_newest_first(conversation, env), since)


def _newest_first(conversation: str, env: Mapping[str, str]) -> Iterator[Prompted | Replied]:
    room = saved_turns.SEARCHED
    for kind, created, data in _rows(env, _MESSAGES, conversation):
        give_way()
        if (room := room - len(data)) < 0:
            return
        try:
            at = datetime.fromtimestamp(created / 1000, UTC).isoformat()
            message = msgspec.json.decode(data, type=_Message)
        except ValueError:
            continue
        if kind == "user":
            yield Prompted(at, message.text)
        elif kind == "assistant":
            yield _reply(at, message)
        elif message.metadata.get("source"):  # the end of something in the background
            yield Prompted(at, message.text, "job", is_command=True)


def _reply(at: str, message: _Message) -> Replied:
    if message.error and message.error.type == "aborted":
        return Replied(at, "interrupted")
    if message.error:
        return Replied(at, "failed", message.error.message)
    if message.finish in ("", "tool-calls"):
        return Replied(at)
    return Replied(at, "completed", text_of(message.content))


def resume_command(conversation: str, moved_to: str | None = None) -> list[str]:
    """A conversation has its own folder, wherever OpenCode is started, so the plugin moves it."""
    return ["opencode", "--session", conversation, *([MOVE_TO, moved_to] if moved_to else [])]
