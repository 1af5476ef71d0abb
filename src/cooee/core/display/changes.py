"""The words for a change under review, and the prompt that its notes become."""

from __future__ import annotations

import re

from cooee.core.text import count, one_line, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import ChangedFile, Diff, Note

LETTERS = {"added": "A", "deleted": "D", "renamed": "R", "changed": "M"}


def path(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def name(file: ChangedFile) -> str:
    return " → ".join(path(each) for each in (file["old_path"], file["path"]) if each)


def facts(file: ChangedFile) -> str:
    folded = "LFS" if file["folded"] == "lfs" else file["folded"]
    return one_line(" · ".join(filter(None, (folded, file["detail"]))))


def summary(diff: Diff) -> str:
    if not diff["files"]:
        return "Nothing new since your last review" if diff["only_new"] else "No change"
    return count(len(diff["files"]) + diff["more_files"], "file") + (
        " since your last review" if diff["only_new"] else ""
    )


def cautions(diff: Diff) -> list[str]:
    """What the reader would otherwise take for granted."""
    told = []
    if diff["shared"]:
        told.append("Its folder's change since it began. Others may share that folder.")
    if diff["left_out"]:
        more = f" and {diff['more_left_out']} more" if diff["more_left_out"] else ""
        names = ", ".join(map(path, diff["left_out"]))
        told.append(f"Left out, as too large, unreadable or a repository: {names}{more}.")
    return told


def place(note: Note) -> str:
    if note["path"] is None:
        return "The whole change"
    first, last = note["line"], note["last_line"]
    lines = "" if not first else f":{first}" if first == last else f":{first}-{last}"
    return path(note["path"]) + lines + (" (removed; numbered as before)" * note["removed"])


def prompt(notes: list[Note]) -> str:
    """It begins with words of ours, so that no note can be taken for an agent's command."""
    parts = ["I have reviewed your change. Please address these notes."]
    for note in sorted(notes, key=lambda it: (it["path"] or "", it["line"])):
        longest = max(map(len, re.findall("`+", note["code"])), default=0)
        fence = "`" * max(3, longest + 1)
        quoted = f"{fence}\n{note['code']}\n{fence}\n" if note["code"] else ""
        parts.append(f"## {place(note)}\n{quoted}{note['text']}")
    return "\n\n".join(parts)
