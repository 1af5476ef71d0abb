"""A rule in words, and how long one lasts. `web/page/inbox/rules.js` has the same words."""

from __future__ import annotations

import re

from cooee.core.errors import CooeeError
from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Rule

USUAL = "8h"
DURATIONS = {USUAL: "8 hours", "7d": "7 days", "ever": "for good"}
EDITS = "edits in each session's own worktree"
CAUTION = "For every agent, whatever it makes this command do."
EDITS_CAUTION = "For every agent. Never .git or settings."
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(duration: str) -> int | None:
    if duration == "ever":
        return None
    if not (found := re.fullmatch(r"([1-9][0-9]{0,4})([smhd])", duration)):
        raise CooeeError(f"{duration[:40]!r} is not a duration; give 30m, 8h, 7d or ever")
    return int(found[1]) * _UNITS[found[2]]


def what(rule: Rule) -> str:
    if rule["command"] is None:
        return EDITS
    text = one_line(rule["command"].strip().replace("\n", " ↵ ")) + " …" * rule["prefix"]
    return text + " (in a sandbox)" * rule["sandboxed"]


def left(rule: Rule, now: float) -> str:
    if rule["expires_at"] is None:
        return "for good"
    span = max(0, rule["expires_at"] - now)
    unit = "d" if span > 47 * 3600 else "h" if span > 90 * 60 else "m"
    return f"{max(1, round(span / _UNITS[unit]))}{unit} left"


def place(rule: Rule) -> str:
    return one_line(f"{rule['host']}:" * bool(rule["host"]) + rule["repository"])
