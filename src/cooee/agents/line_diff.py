"""A unified diff whose cost grows with the length of the texts. difflib's grows with its square or
cube, and the person waits for it.

It is a patience diff: lines that both texts have equally often are paired, the longest run of pairs
that keeps its order is taken, and the gaps are treated in the same way. What is not paired is shown
as removed and added, so the diff is always whole, if not always the shortest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from cooee.system.threads import give_way

_SEARCHED = 20_000  # lines, in all the gaps together

Span = tuple[int, int, int, int]  # where it begins and ends in the old lines, and in the new


@lru_cache(2)  # see `Adapter.warm_up`
def unified(old: str, new: str, context: int | None = None, skipped: int = 0) -> str:
    """With no `context`, the texts are excerpts: all of them is shown, with no line numbers. Else
    they begin after `skipped` lines."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    if old and new and old.endswith("\n") != new.endswith("\n"):
        (after if old.endswith("\n") else before)[-1] += "\n\\ No newline at end of file"
    around, parts = context or len(before), []
    same, removed, added = _marked(" ", before), _marked("-", before), _marked("+", after)
    for hunk in _hunks(_changes(before, after), around):
        (start, _, new_start, _), (_, end, _, new_end) = hunk[0], hunk[-1]
        lead, trail = min(around, start), min(around, len(before) - end)
        if context:
            spans = (start - lead, end + trail), (new_start - lead, new_end + trail)
            ranges = (_range(first + skipped, last + skipped) for first, last in spans)
            parts.append("@@ -{} +{} @@".format(*ranges))
        at = start - lead
        for first, last, new_first, new_last in hunk:
            parts += same[at:first]
            parts += removed[first:last]
            parts += added[new_first:new_last]
            at = last
        parts += same[at : end + trail]
    return "\n".join(parts)


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + line for line in lines]


def _range(start: int, end: int) -> str:
    return f"{end}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def _hunks(changes: Iterator[Span], context: int) -> list[list[Span]]:
    hunks: list[list[Span]] = []
    for change in changes:
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * context:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _changes(before: list[str], after: list[str]) -> Iterator[Span]:
    gaps, budget = [(0, len(before), 0, len(after))], _SEARCHED
    while gaps:
        give_way()
        start, end, new_start, new_end = gaps.pop()
        while start < end and new_start < new_end and before[start] == after[new_start]:
            start, new_start = start + 1, new_start + 1
        while start < end and new_start < new_end and before[end - 1] == after[new_end - 1]:
            end, new_end = end - 1, new_end - 1
        size, pairs = end - start + new_end - new_start, []
        if start < end and new_start < new_end and 2 < size <= budget:
            budget -= size
            pairs = _falling_run(_pairs(before[start:end], after[new_start:new_end]))
        if not pairs:
            yield from [(start, end, new_start, new_end)] if size else ()
            continue
        for at, new_at in pairs:
            at, new_at = at + start, new_at + new_start
            if at + 1 < end or new_at + 1 < new_end:
                gaps.append((at + 1, end, new_at + 1, new_end))
            end, new_end = at, new_at
        gaps.append((start, end, new_start, new_end))


def _pairs(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The places of each line that both have equally often, in the order of the old lines. If there
    is none, the first few of a line's places pair up, for as long as both texts have one."""
    old, new = Counter(before), Counter(after)
    even = {line for line in old.keys() & new.keys() if old[line] == new[line]}
    places: dict[str, list[int]] = {line: [] for line in even or new}
    for at in range(len(after) - 1, -1, -1):
        if after[at] in places:
            places[after[at]].append(at)
    return [(at, places[line].pop()) for at, line in enumerate(before) if places.get(line)]


def _falling_run(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs that are in the same order in both texts, the last one first."""
    if (places := [place for _, place in pairs]) == sorted(places):  # as when nothing has moved
        return pairs[::-1]
    ends: list[int] = []  # for each length of a run, the least new place that one ends at
    lengths = []
    for place in places:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    run, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            run.append(pair)
            wanted -= 1
    return run
