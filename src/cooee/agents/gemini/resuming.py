"""The command that takes a conversation up again, and what only the running process knows."""

import contextlib
import re
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from cooee.agents import arguments, transcripts

_SWITCHES = """-d --debug --skip-trust -s --sandbox -y --yolo --screen-reader --raw-output
    --accept-raw-output-risk""".split()
_PICK = "-r --resume --session-id --session-file -i --prompt-interactive".split()
# With its own worktree, its conversation is kept under a folder that is not the session's.
_KEEP_NOTHING = {"-p", "--prompt", "--acp", "--experimental-acp", "-w", "--worktree"}
_MODE = "-y", "--yolo", "--approval-mode"
_FOOTER = re.compile(r"\n─+\n (auto-accept edits|plan|YOLO)?\b")
_MODES = {"auto-accept edits": "auto_edit", "plan": "plan", "YOLO": "yolo", None: "default"}
_CHANGING = re.compile(r"/(model|dir|directory)\b")


class Memory(Struct):
    folder: str = ""  # the session's
    started_at: float = 0
    mode: str | None = None  # as an earlier process left it
    touched: bool = False  # by a key, which may have changed the mode
    is_changed: bool = False  # in a way that a resume would not bring back


class _Logged(Struct, rename="camel"):
    session_id: str
    message: str
    timestamp: datetime


def has_flag(original: list[str], *names: str) -> bool:
    return not arguments.names(arguments.flags(original[1:], _SWITCHES)).isdisjoint(names)


def with_our_extension(original: list[str]) -> list[str]:
    """A list of extensions turns all others off. `none` is left to mean what it says."""
    chosen = transcripts.value_of(original, "-e", "--extensions")
    return (
        [original[0], "--extensions=cooee", *original[1:]]
        if chosen not in (None, "none")
        else original
    )


def last_mode(original: list[str], memory: Memory) -> str | None:
    """After a key, the last screen has the last word. If that does not tell, Gemini is to ask."""
    if not memory.touched:
        return memory.mode
    with contextlib.suppress(OSError, ValueError):
        if shown := _FOOTER.findall(Path(memory.folder, "screen.txt").read_text("utf-8")):
            return _MODES[shown[-1] or None]
    before = memory.mode or transcripts.value_of(original, "--approval-mode")
    return "plan" if before == "plan" else "default"


def look_for_changes(memory: Memory, transcript: str, conversation: str) -> None:
    """No hook tells of a slash command, but Gemini logs all that is entered."""
    with contextlib.suppress(OSError, ValueError, IndexError):
        logged = (Path(transcript).parents[1] / "logs.json").read_bytes()
        memory.is_changed = any(
            each.session_id == conversation
            and each.timestamp.timestamp() > memory.started_at
            and _CHANGING.match(each.message)
            for each in msgspec.json.decode(logged, type=list[_Logged])
        )


def command(original: list[str], conversation: str | None, memory: Memory) -> list[str] | None:
    found = arguments.flags(original[1:], _SWITCHES)
    if arguments.names(found) & _KEEP_NOTHING:
        return None
    mode = last_mode(original, memory)
    kept = arguments.without(found, {*_PICK, *(_MODE if mode else ())})
    kept += ["--approval-mode", mode] if mode else []
    return [original[0], *kept, *(["--resume", conversation] if conversation else [])]
