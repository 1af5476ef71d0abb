"""Deciding what becomes of a slow command. An adapter only says that one begins, and how long it
took; from a job with a `cwd`, the daemon learns that by itself."""

import hashlib
import json
from collections.abc import Mapping
from typing import Literal

from cooee.core.session.ledger import Ledger
from cooee.core.slow_commands import reader
from cooee.core.slow_commands.rules import OFTEN_SLOW


def triggers(ledger: Ledger) -> list[str]:
    """A command that holds none of these need not wait to be judged. One that is learned later, or
    in another repository, may hold none, so ask `was_slow` of each that was not judged."""
    rules = ledger.facts.shells
    if rules.action == "off":
        return []
    learned = ledger.history.slow_programs(ledger.facts.cwd)
    return sorted({*reader.trigger_words(rules.add), *OFTEN_SLOW, *learned})


def was_slow(ledger: Ledger, command: str, folder: str) -> bool:
    """It outlasted the wait when it last ran in this repository, so it is to be moved at once."""
    rules = ledger.facts.shells
    return (
        rules.action != "off"
        and ledger.history.outlasted(command, folder or ledger.facts.cwd, rules.wait) is not None
        and not reader.is_exempt(command, rules.ignore)
    )


def judge(
    ledger: Ledger, command: str, folder: str, can_move: bool = True
) -> tuple[Literal["run", "background", "turn_away"], str]:
    """What to do with a command that waits for the verdict, and why it is turned away."""
    rules, folder = ledger.facts.shells, folder or ledger.facts.cwd
    if can_move and was_slow(ledger, command, folder):
        return "background", ""
    if rules.action == "off" or not (reason := reader.why_slow(command, rules.add, rules.ignore)):
        return "run", ""
    key = hashlib.sha256(json.dumps([folder, command.strip()]).encode()).hexdigest()[:24]
    took = ledger.history.took(command, folder)
    if ledger.was_turned_away(key) or (took is not None and took < reader.QUICK):
        return "run", ""
    if rules.action == "background":
        return "background", reason
    ledger.turn_away(key)
    return "turn_away", reason


def refusal(reason: str, tool: str, arguments: Mapping[str, object]) -> str:
    return (
        f"Not started: {reason}, and your turn would wait on it. Call {tool} with "
        f"{json.dumps(arguments, ensure_ascii=False)} instead; you will be told when it ends. "
        "If it has to run in the foreground, send the same call again."
    )


def note_run(ledger: Ledger, command: str, folder: str, seconds: float, whole: bool = True) -> None:
    """Without `whole`, it was cut short or is still running."""
    ledger.history.note(ledger.facts.shells, command, folder or ledger.facts.cwd, seconds, whole)
