"""A group's sessions in words."""

from __future__ import annotations

from cooee.core.display.steps import span
from cooee.core.display.usage import dollars, tokens
from cooee.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Member


def facts(members: list[Member]) -> dict[str, list[str]]:
    """Each line's label, and its word for each member. One that none has a word for is left out."""
    each = list(map(_facts, members))
    lines = {label: [it[label] for it in each] for label in (each[0] if each else ())}
    return {label: [it or "–" for it in words] for label, words in lines.items() if any(words)}


def _facts(member: Member) -> dict[str, str]:
    session, seconds = member["session"], member["seconds"]
    tree, usage = session["worktree"], session["usage"]
    files, used = tree and tree["files"], usage["input_tokens"]
    return {
        "state": "queued" if session["waits"] else session["state"],
        "model": one_line(session["model"] or ""),
        "files": str(files) if files is not None else "",
        "lines": f"+{tree['added']} −{tree['removed']}" if tree and files else "",
        "check": (tree and tree["check"]) or "",
        "merge": tree["status"] if tree and tree["status"] in ("conflicts", "merged") else "",
        "time": "" if seconds is None else span(seconds),
        "tokens in": "" if used is None else tokens(used),
        "tokens out": "" if used is None else tokens(usage["output_tokens"] or 0),
        "cost": "" if usage["cost_usd"] is None else dollars(usage["cost_usd"]),
    }


def labels(members: list[Member]) -> list[str]:
    """Their names, less the task if that is the same in all."""
    names = [one_line(it["session"]["name"]) for it in members]
    short = [name.partition(": ")[0] for name in names]
    return short if len(set(short)) == len(short) else names


def kept(name: str, discarded: int) -> str:
    return f"Kept {one_line(name)}, and discarded {count(discarded, 'session')}"
