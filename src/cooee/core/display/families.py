"""Nesting sessions under their parents. `web/page/session/families.js` has the same rules."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_DEEPEST = 10  # which also ends a circle that a host has sent


def ancestors(key: str, parents: Mapping[str, str | None]) -> list[str]:
    """Nearest first, as far as `parents` has them."""
    found: list[str] = []
    while (above := parents[key]) and above in parents and len(found) < _DEEPEST:
        found.append(key := above)
    return found


def nested(parents: Mapping[str, str | None]) -> dict[str, int]:
    """Each key with its depth, and each child below its parent. `parents` is in order of urgency,
    and a family stands where its most urgent member did."""
    lines = {key: [*reversed(ancestors(key, parents)), key] for key in parents}
    places: dict[str, int] = {}
    for line in lines.values():
        for key in line:
            places.setdefault(key, len(places))
    in_order = sorted(parents, key=lambda key: [places[each] for each in lines[key]])
    return {key: len(lines[key]) - 1 for key in in_order}


def indent(depth: int) -> str:
    return "  " * (depth - 1) + "└ " if depth else ""
