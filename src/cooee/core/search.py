"""What a search finds: the terms under which a text is indexed, and the line that a hit shows.

A term is a word, or the rest of a code name from one of its parts on. Scripts that are written with
no spaces have a term for each two characters in a row. The index gives the turns that have a term
beginning with each of a query's, and `Query.line` then checks for the words as they were typed.
"""

from __future__ import annotations

import re

from cooee.core import limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Thai and Lao, Myanmar, Hangul, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_RUN = rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}][^\W{_UNSPACED}]*)"  # compiled only in the daemon
_PART = r"(?<=_)[^_]|(?<=[^A-Z])[A-Z]|(?<=[A-Z])[A-Z](?=[a-z])"
_TERM = 24  # characters; the rest of a longer one is left to the check
_NAME = 100  # a longer run is data, such as base64, and has no parts
_PIECE = 2048  # of a long text, between which other work can run
_LEAD, _LINE = 30, 200  # characters before a match, and in all


def terms(text: str) -> Iterator[set[str]]:
    """Those of each piece of it. The pieces overlap, so that no term is cut."""
    for at in range(0, len(text), _PIECE):
        found: set[str] = set()
        for unspaced, word in set(re.findall(_RUN, text[at : at + _PIECE + _NAME])):
            if unspaced:
                found.update(unspaced[each : each + 2] for each in range(len(unspaced)))
                continue
            found.add(word.casefold()[:_TERM])
            if ("_" in word or not word[1:].islower()) and len(word) <= _NAME:
                found.update(
                    word[it.start() :].casefold()[:_TERM] for it in re.finditer(_PART, word)
                )
        yield found


class Query:
    def __init__(self, text: str) -> None:
        limits.check_text("the search", text, limits.SEARCH)
        words = sorted(dict.fromkeys(text.split()), key=len, reverse=True)
        if len(words) > limits.SEARCH_WORDS:
            raise CooeeError(f"a search has at most {limits.SEARCH_WORDS} words", TOO_LARGE)
        self._words = [re.compile(re.escape(word), re.IGNORECASE) for word in words]
        self.beginnings: set[str] = set()  # of the terms that a turn must have
        for unspaced, word in re.findall(_RUN, text):
            if word:
                self.beginnings.add(word.casefold()[:_TERM])
            else:
                self.beginnings.update(
                    unspaced[at : at + 2] for at in range(len(unspaced) - 1 or 1)
                )

    def line(self, *texts: str) -> tuple[int, str] | None:
        """Which of them has the line that shows the most words, and that line. None unless they
        have all the words between them."""
        lines = []
        for word in self._words:
            found = [(at, it) for at, text in enumerate(texts) if (it := _find(word, text))]
            if not found:
                return None
            lines += [(at, _line_around(match, _LEAD)) for at, match in found]
        return max(lines, key=lambda it: sum(bool(word.search(it[1])) for word in self._words))

    def brief(self, line: str, lead: int) -> str:
        """From just before its first match, for a narrow row."""
        matches = filter(None, (_find(word, line) for word in self._words))
        first = min(matches, key=re.Match.start, default=None)
        return _line_around(first, lead) if first else line


def _find(word: re.Pattern[str], text: str) -> re.Match[str] | None:
    """One that begins a word, if that is among the first few: "test", rather than "latest"."""
    first = match = word.search(text)
    for _ in range(20):
        if not match or not text[match.start() - 1 : match.start()].isalpha():
            break
        match = word.search(text, match.end())
    return match or first


def _line_around(match: re.Match[str], lead: int) -> str:
    text, at = match.string, match.start()
    begins, ends = text.rfind("\n", 0, at) + 1, (text.find("\n", at) + 1 or len(text) + 1) - 1
    start = max(begins, at - lead)
    if start > begins:
        start = text.find(" ", start, at) + 1 or start
    stop = min(ends, start + _LINE)
    return "…" * (start > begins) + one_line(text[start:stop]) + "…" * (stop < ends)
