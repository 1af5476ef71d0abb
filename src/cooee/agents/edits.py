"""An agent's edit of a file, as the permission that a person reads."""

import os
from collections.abc import Sequence

from cooee.agents import line_diff
from cooee.core.asks.subjects import relative
from cooee.core.model import Ask, Question, Subject

_COMPARED_BYTES = 1 << 20
_CONTEXT = 3  # lines
_NAMED = 3  # files, in the question


def permission(source: str, verb: str, paths: list[str], folder: str, diff: str) -> Ask:
    """It has no options yet. `paths` are absolute."""
    names = ", ".join(relative(path, folder) for path in paths[:_NAMED])
    more = f" and {len(paths) - _NAMED} more" if paths[_NAMED:] else ""
    return Ask(
        kind="permission",
        source=source,
        questions=[Question(f"{verb} {names}{more}?")],
        detail=diff,
        detail_format="diff",
        subject=Subject(tool="edit", paths=paths, folder=folder),
    )


def of_write(path: str, content: str) -> tuple[str, str]:
    """The verb and the diff."""
    present = _present_content(path)
    verb = "Create" if present is None else "Overwrite"
    return verb, line_diff.unified(present or "", content, _CONTEXT)


def of_replacements(path: str, pairs: Sequence[tuple[str, str]], everywhere: bool = False) -> str:
    """The hunks in the file as it is now. Where the agent would have to guess at the place, the
    texts are shown alone, with no line numbers."""
    present = _present_content(path) or ""
    places = sorted((present.find(old), old, new) for old, new in pairs)
    ends = [0, *(at + len(old) for at, old, _ in places)]
    is_certain = all(
        old and at >= end and (everywhere or present.find(old, at + 1) < 0)
        for (at, old, _), end in zip(places, ends, strict=False)
    )
    if not (pairs and is_certain):
        return "\n".join(line_diff.unified(old, new) for old, new in pairs)
    # Only the lines around the change are compared, since the daemon waits for this.
    start = places[0][0]
    end = present.rfind(pairs[0][0]) + len(pairs[0][0]) if everywhere else ends[-1]
    for _ in range(_CONTEXT + 1):
        start = max(0, present.rfind("\n", 0, start))
        end = present.find("\n", end) + 1 or len(present)
    start += start > 0
    before = after = present[start:end]
    for at, old, new in reversed(places):
        head = after[: at - start]
        after = head + after[len(head) :].replace(old, new, -1 if everywhere else 1)
    return line_diff.unified(before, after, _CONTEXT, present.count("\n", 0, start))


def _present_content(path: str) -> str | None:
    """Empty for what is too large to compare, or is no ordinary file and might block."""
    if not os.path.lexists(path):
        return None
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _COMPARED_BYTES:
            return ""
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
