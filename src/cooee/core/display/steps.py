"""A turn's steps in words. The page's `session/steps.js` folds them by the same rule."""

from __future__ import annotations

from cooee.core.text import age, count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cooee.core.records import Step

MARKS = {"running": "▸", "done": "✓", "failed": "✗", "stopped": "■", "unknown": "·"}
_FOLDED_FROM = 3


def span(seconds: float) -> str:
    if seconds < 60:
        return f"{max(0.0, seconds):.1f}s" if seconds < 9.95 else age(seconds)
    return f"{age(seconds)} {int(seconds % 60)}s" if seconds < 3600 else age(seconds)


def duration(step: Step, now: float) -> str:
    """So far, if it is running. Empty for what takes no time, or has no known end."""
    if step["state"] == "running":
        return age(now - step["started_at"])
    took = (step["ended_at"] or 0) - step["started_at"]
    return span(took) if took > 0 else ""


def last_line(step: Step) -> str:
    """Of its result, which is where a command says how it went."""
    return one_line((step["result"] or "").rpartition("\n")[2])


def fold(steps: Iterable[Step], is_live: bool) -> list[list[Step]]:
    """In the order of time, each step alone or a run of calls that have ended. The newest step of
    a turn that `is_live` stays in sight."""
    ordered = sorted(steps, key=lambda each: (each["started_at"], each["number"]))
    runs: list[list[Step]] = []
    joins = False
    for step in ordered:
        is_newest = is_live and step is ordered[-1]
        folds = step["kind"] == "tool" and step["state"] != "running" and not is_newest
        if folds and joins:
            runs[-1].append(step)
        else:
            runs.append([step])
        joins = folds
    return [
        part
        for run in runs
        for part in ([run] if len(run) >= _FOLDED_FROM else ([it] for it in run))
    ]


def describe_run(run: list[Step]) -> str:
    failed = sum(each["state"] == "failed" for each in run)
    took = max(each["ended_at"] or each["started_at"] for each in run) - run[0]["started_at"]
    facts = count(len(run), "call"), f"{failed} failed" if failed else "", span(took)
    return " · ".join(filter(None, facts))


def describe_all(steps: list[Step]) -> str:
    failed = sum(each["state"] == "failed" for each in steps)
    return count(len(steps), "step") + (f" · {failed} failed" if failed else "")


def title(step: Step) -> str:
    return ("Subagent: " if step["kind"] == "subagent" else "") + one_line(step["text"])
