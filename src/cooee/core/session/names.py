"""Naming sessions, and finding one by what a person typed."""

import difflib
from collections.abc import Container, Mapping

from cooee.core import limits
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.text import one_line

_WORDS = 5
_LENGTH = 40
_COMPARED = 50  # of the newest names, for a hint; comparing is slow


def from_prompt(prompt: str) -> str:
    name, *rest = one_line(prompt[:1000]).split(" ")[:_WORDS]
    for word in rest:
        if len(name) + 1 + len(word) > _LENGTH:
            break
        name += " " + word
    return name[:_LENGTH].rstrip(" ,.:;")


def of_program(path: str) -> str:
    return one_line(path.rpartition("/")[2])[:_LENGTH] or "session"


def checked(name: str) -> str:
    limits.check_text("the name", name, limits.NAME)
    if not (name := one_line(name)):
        raise CooeeError("the name is empty; give it a word or two")
    return name


def unique(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def find(wanted: str, names: Mapping[str, str]) -> str:
    """The id, among the keys of `names`, that `wanted` is, names or alone begins."""
    if wanted in names:
        return wanted
    as_name = one_line(wanted[: 16 * limits.NAME])
    matches = [key for key, name in names.items() if name == as_name]
    matches = matches or [key for key in names if wanted and key.startswith(wanted)]
    if not matches:
        close = difflib.get_close_matches(wanted[:200], list(names.values())[-_COMPARED:], 1)
        hint = f"did you mean {close[0]!r}?" if close else "`cooee ls --all` lists them"
        raise CooeeError(f"no session {wanted[:80]!r}; {hint}", NOT_FOUND)
    if len(matches) > 1:
        listed = ", ".join(f"{key} ({names[key]})" for key in matches)
        raise CooeeError(f"{wanted!r} could be {listed}; give more of the id")
    return matches[0]
