"""One file's patch as numbered lines, with its syntax and its changed words marked."""

import itertools
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from msgspec import Struct, field
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from cooee.core import limits
from cooee.core.records import PatchLine
from cooee.core.text import SHORTENED, count, visible

_CONTEXT = 3
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_WORD = re.compile(r"\w+|\s+|.")
_ALIKE = 0.5  # lines that share less are different lines, and marking them would be noise
_LOOK_AHEAD = 4  # added lines that a removed one is compared with
_TOKENS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
)


class Line(Struct):
    sign: str
    text: str
    old: int = 0
    new: int = 0
    tokens: list[str] = field(default_factory=list)  # of each character, once it is known
    changed: set[int] = field(default_factory=set)


def parse(patch: Iterable[bytes]) -> Iterator[Line]:
    old = new = -1
    for raw in patch:
        text = raw[: 4 * limits.PATCH_LINE].decode(errors="backslashreplace").removesuffix("\n")
        if hunk := _HUNK.match(text):
            old, new = int(hunk[1]), int(hunk[2])
            if max(old, new) > 1:
                yield Line("@", f"⋯ {visible(hunk[3].rstrip())}".rstrip())
        elif old < 0:
            if text.startswith("Binary files "):
                yield Line("@", "A binary file")
        elif text.startswith("\\"):
            yield Line("@", "No newline at the end of the file")
        else:
            sign, text = text[:1] or " ", text[1:]
            if len(text) > limits.PATCH_LINE:
                text = text[: limits.PATCH_LINE] + SHORTENED
            yield Line(sign, text, old * (sign != "+"), new * (sign != "-"))
            old, new = old + (sign != "+"), new + (sign != "-")


def near_changes(lines: list[Line]) -> list[Line]:
    """Of a whole file's lines, those near a change, with a remark in place of each gap."""
    changed = (at for at, line in enumerate(lines) if line.sign in "+-")
    near = {each for at in changed for each in range(at - _CONTEXT, at + _CONTEXT + 1)}
    kept, heading = list[Line](), ""
    for is_near, group in itertools.groupby(enumerate(lines), lambda it: it[0] in near):
        run = [line for _, line in group]
        heading = next((it.text for it in run[::-1] if it.new and it.text[:1].isalpha()), heading)
        if is_near or len(run) == 1:
            kept += run
        else:
            within = "" if run[-1] is lines[-1] else visible(heading[:80].rstrip())
            kept.append(Line("@", f"⋯ {count(len(run), 'line')}  {within}".rstrip()))
    return kept


def page(lines: Iterable[Line], start: int) -> tuple[list[Line], int | None]:
    """Those from `start` that fit a page, and where the next begins."""
    taken, room = list[Line](), limits.PATCH_PAGE
    for line in itertools.islice(lines, start, None):
        if len(taken) == limits.PATCH_PAGE_LINES or room <= 0:
            return taken, start + len(taken)
        taken.append(line)
        room -= len(line.text)
    return taken, None


def mark_syntax(lines: list[Line], file_name: str) -> None:
    """Each side is read as one text, so that a string or a comment may span lines."""
    if not (kind := find_lexer_class_for_filename(file_name.rpartition("/")[2])):
        return
    names: dict[object, str] = {}
    for side in ("-", "+") if any(line.sign == "-" for line in lines) else ("+",):
        own = [line for line in lines if line.sign in (side, " ")]
        tokens: list[str] = []
        text = "".join(line.text + "\n" for line in own)
        for _, token, value in kind().get_tokens_unprocessed(text):
            if token not in names:
                names[token] = next((name for each, name in _TOKENS if token in each), "")
            tokens += [names[token]] * len(value)
        at = 0
        for line in own:
            line.tokens = tokens[at : at + len(line.text)]
            at += len(line.text) + 1


def mark_words(lines: list[Line]) -> None:
    signed = (line for line in lines if line.old or line.new)
    runs = [list(run) for _, run in itertools.groupby(signed, lambda line: line.sign)]
    for removed, added in itertools.pairwise(runs):
        if (removed[0].sign, added[0].sign) != ("-", "+"):
            continue
        for before in removed:
            for at, after in enumerate(added[:_LOOK_AHEAD]):
                if _mark_pair(before, after):
                    added = added[at + 1 :]
                    break


def _mark_pair(before: Line, after: Line) -> bool:
    words = _WORD.findall(before.text), _WORD.findall(after.text)
    blocks = SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
    shared = sum(len(word.strip()) for it in blocks for word in words[0][it.a : it.a + it.size])
    if 2 * shared < _ALIKE * sum(len(word.strip()) for side in words for word in side):
        return False
    for side, line in enumerate((before, after)):
        starts = [0, *itertools.accumulate(map(len, words[side]))]
        line.changed = set(range(len(line.text)))
        for block in blocks:
            first, last = starts[block[side]], starts[block[side] + block.size]
            # A space between two changed words would cut one edit into pieces.
            if not (first and last < len(line.text) and line.text[first:last].isspace()):
                line.changed -= set(range(first, last))
    return True


def as_record(line: Line) -> PatchLine:
    def look(at: int) -> tuple[str, bool]:
        return line.tokens[at] if at < len(line.tokens) else "", at in line.changed

    # A carriage return is shown only where it is what changed.
    end = len(line.text) - (line.text.endswith("\r") and len(line.text) - 1 not in line.changed)
    runs = ((key, list(run)) for key, run in itertools.groupby(range(end), look))
    return {
        "sign": line.sign,
        "old": line.old,
        "new": line.new,
        "spans": [
            {"text": visible(line.text[run[0] : run[-1] + 1]), "token": token, "changed": changed}
            for (token, changed), run in runs
        ],
    }
