"""Usage and a plan's limits in words, and which limits are worth showing."""

from __future__ import annotations

import time

from cooee.core.display.failures import time_of_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cooee.core.records import PlanLimit, Session

NEAR = 80  # per cent
WITHOUT_RESET = 3600  # how long a limit stands whose reset is not known


def tokens(number: int) -> str:
    for size, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.{1 if number < size * 99.95 else 0}f}{letter}"
    return str(number)


def dollars(cost: float) -> str:
    return "<$0.01" if cost < 0.005 else f"${cost:,.2f}"


def figures(session: Session) -> list[str]:
    """Those that the agent has reported."""
    it = session["usage"]
    found = [session["model"]] if session["model"] else []
    if it["context_percent"] is not None:
        found.append(f"context {it['context_percent']}%")
    if it["input_tokens"] is not None:
        found.append(f"{tokens(it['input_tokens'])} in, {tokens(it['output_tokens'] or 0)} out")
    if it["cost_usd"] is not None:
        found.append(dollars(it["cost_usd"]))
    return found


def stands_until(limit: PlanLimit) -> float:
    return limit["resets_at"] or limit["reported_at"] + WITHOUT_RESET


def standing(reports: Iterable[PlanLimit], now: float) -> list[PlanLimit]:
    """The latest word on each window, unless it has been reset since. The fullest come first."""
    latest = {
        (each["host"], each["agent"], each["window"]): each
        for each in sorted(reports, key=lambda each: each["reported_at"])
    }
    found = (each for each in latest.values() if stands_until(each) > now)
    return sorted(found, key=lambda each: -each["used_percent"])


def limit_words(limit: PlanLimit) -> str:
    """In the reader's own time zone, so a front end calls this, and not the daemon."""
    owner = "/".join(filter(None, (limit["host"], limit["agent"])))
    words = f"{owner} {limit['window']} limit {int(limit['used_percent'])}%"
    return f"{words}, resets {time_of_day(limit['resets_at'])}" if limit["resets_at"] else words


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
