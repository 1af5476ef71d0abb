"""Deciding what becomes of a known-slow command before it starts."""

import hashlib
import json
from collections.abc import Mapping
from typing import Literal

from cooee.core.session.ledger import Ledger
from cooee.core.slow_commands.reader import trigger_words, why_slow

_QUICK = 10.0


def _key(folder: str, command: str) -> str:
    return hashlib.sha256(json.dumps([folder, command.strip()]).encode()).hexdigest()[:24]


def triggers(ledger: Ledger) -> list[str]:
    """A command that holds none of these need not wait to be judged."""
    rules = ledger.facts.shells
    return [] if rules.action == "off" else trigger_words(rules.add)


def _reason(ledger: Ledger, command: str) -> str | None:
    rules = ledger.facts.shells
    return None if rules.action == "off" else why_slow(command, rules.add, rules.ignore)


def judge(
    ledger: Ledger, command: str, folder: str
) -> tuple[Literal["run", "background", "turn_away"], str]:
    """What to do with it, and why."""
    key = _key(folder, command)
    if not (reason := _reason(ledger, command)) or ledger.was_turned_away(key):
        return "run", ""
    if (took := ledger.duration(key)) is not None and took < _QUICK:
        return "run", ""
    if ledger.facts.shells.action == "background":
        return "background", reason
    ledger.turn_away(key)
    return "turn_away", reason


def refusal(reason: str, tool: str, arguments: Mapping[str, object]) -> str:
    return (
        f"Not started: {reason}, and your turn would wait on it. Call {tool} with "
        f"{json.dumps(arguments, ensure_ascii=False)} instead; you will be told when it ends. "
        "If it has to run in the foreground, send the same call again."
    )


def note_duration(ledger: Ledger, command: str, folder: str, seconds: float | None) -> None:
    """None: it went to the background, so nobody knows."""
    if _reason(ledger, command):
        ledger.note_duration(_key(folder, command), _QUICK if seconds is None else seconds)
