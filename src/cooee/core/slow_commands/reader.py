"""Reading a shell command, to see whether any part of it is known to be slow."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from cooee.core.slow_commands import rules as known

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LONGEST = 64 * 1024  # a longer one is mostly a file in a heredoc
_DEPTH = 5  # of shells within shells
_WRAPPERS = 16  # around one program
_TOKENS = 2000  # words and signs outside heredocs. The parser is quadratic, as in a long pipeline
# Reading gives up after this much work: so many nodes of the syntax tree, or twenty characters for
# each. A nested command is read once for each level, so its length alone is no bound.
_STEPS, _STEP = 4000, 20
_FLAG = 100  # a longer word is none, and the pattern for a cluster is quadratic
_ASSIGNMENT = re.compile(r"\w+=")
_TOKEN = re.compile(r"[\w./-]+|\S")
_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?(\w+)[^\n]*""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\])')  # within double quotes
_PROGRAMS = {name for rule in known.RULES for name in rule.words.split()[0].split("|")}
_RULE_WORDS = max(len(rule.words.split()) for rule in known.RULES)


class _Budget:
    def __init__(self) -> None:
        self._left = float(_STEPS)

    def allows(self, steps: float) -> bool:
        self._left -= steps
        return self._left >= 0


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def trigger_words(add: Sequence[str]) -> list[str]:
    """A command that holds none of these cannot be slow."""
    added = (os.path.basename(prefix.split()[0]) for prefix in add if prefix.strip())
    return sorted({*_PROGRAMS, *added})


def why_slow(command: str, add: Sequence[str] = (), ignore: Sequence[str] = ()) -> str | None:
    """`add` and `ignore` are prefixes. A command that cannot be read is not slow."""
    for words in _suspects(command, add):
        stages = list(_unwrapped(words))
        if any(_begins(stage, prefix) for stage in stages for prefix in ignore):
            continue
        if any(
            word in known.INFORMS or (word == "-h" and stages[-1][0] != "watch")
            for word in stages[-1]
        ):
            continue
        for prefix in add:
            if any(_begins(stage, prefix) for stage in stages):
                return f"`{prefix}` {known.LISTED}"
        if reason := _match(stages[-1]):
            return reason
    return None


@lru_cache(256)
def never_ends(command: str) -> bool:
    """A server, or a log that is followed."""
    commands = _suspects(command, ())
    reasons = (_match(list(_unwrapped(words))[-1]) for words in commands)
    return any(reason and reason.endswith((known.SERVES, known.FOLLOWS)) for reason in reasons)


def _suspects(command: str, add: Sequence[str]) -> Iterator[list[str]]:
    triggers = trigger_words(add)
    if len(command) <= _LONGEST and any(word in command for word in triggers):
        wanted = re.compile("|".join(map(re.escape, (*triggers, "wait"))).encode(errors="replace"))
        yield from _commands(command, _DEPTH, _Budget(), wanted)


def _commands(
    source: str, depth: int, budget: _Budget, wanted: re.Pattern[bytes]
) -> Iterator[list[str]]:
    """The words of each simple command that would hold the shell up, and has a `wanted` word."""
    if len(source) > _TOKENS:
        source = _without_heredocs(source + "\n")
        if next(islice(_TOKEN.finditer(source), _TOKENS, None), None):
            return
    if not budget.allows(1):
        return
    root = _parser().parse(source.encode(errors="replace")).root_node
    if root.has_error or not budget.allows(root.descendant_count):
        return
    found: list[list[str]] = []
    behind: list[list[str]] = []
    pending = [(root, False)]
    while pending:
        node, detached = pending.pop()
        if node.type == "comment" and re.search(rb"#\s*fg-ok\b", node.text or b""):
            return
        if node.type == "command" and wanted.search(node.text or b""):
            parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
            if not budget.allows(sum(it.end_byte - it.start_byte for it in parts) / _STEP):
                return
            (behind if detached else found).append([_word(part) for part in parts])
        before_ampersand = False
        for child in reversed([] if node.type == "function_definition" else node.children):
            if child.child_count or child.type == "comment":
                pending.append((child, detached or before_ampersand))
            before_ampersand = child.type == "&"
    for words in filter(None, found + behind if ["wait"] in found else found):
        yield words
        *_, (program, *arguments) = _unwrapped(words)
        if not depth or not (program == "eval" or os.path.basename(program) in known.SHELLS):
            continue
        arguments = [word for word in arguments if word != "--"]
        if program == "eval":
            yield from _commands(" ".join(arguments), depth - 1, budget, wanted)
            continue
        for flag, script in pairwise(arguments):
            if re.fullmatch(r"-[a-bd-z]*c[a-z]*", flag):
                yield from _commands(script, depth - 1, budget, wanted)
                break


def _without_heredocs(source: str) -> str:
    """Each keeps its first line and its last, so that the rest parses as before."""
    kept, at = [], 0
    while (start := _HEREDOC.search(source, at)) and (
        end := source.find(f"\n{start[1]}\n", start.end())
    ) >= 0:
        kept.append(source[at : start.end()])
        at = end
    return "".join([*kept, source[at:]])


def _word(node: Node) -> str:
    """Without its quotes. shlex would take a microsecond for each character."""

    def unquoted(part: re.Match[str]) -> str:
        return part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or "")

    text = (node.text or b"").decode(errors="replace")
    return text if text.isalnum() else _QUOTED.sub(unquoted, text)


def _places(program: str, words: Sequence[str]) -> list[int]:
    """Where the first few words are that are neither flags nor their values."""
    takes_value = known.VALUE_FLAGS.get(program, "").split()
    places = (
        at
        for at in range(1, len(words))
        if not words[at].startswith(("-", "+"))
        and words[at - 1] not in takes_value
        and not _ASSIGNMENT.match(words[at])
    )
    return list(islice(places, _RULE_WORDS))


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, then what is left of it as each wrapper comes off."""
    for _ in range(_WRAPPERS):
        yield words
        program = os.path.basename(words[0])
        places, own = _places(program, words), known.WRAPPERS.get(program)
        if places and f"{program} {words[places[0]]}" in known.RUNNERS:
            own = 1
        if own is None or len(places) <= own:
            return
        own_flags = words[1 : places[own]]
        if program.startswith(("python", "command")) and {"-c", "-v"} & set(own_flags):
            return
        words = words[places[own] :]


def _begins(words: Sequence[str], prefix: str) -> bool:
    wanted = prefix.split()
    named = [os.path.basename(words[0]), *words[1:]]
    return bool(wanted) and wanted in (words[: len(wanted)], named[: len(wanted)])


def _has_flag(words: Sequence[str], flags: str) -> bool:
    """A one-letter flag counts inside a cluster, as in `tail -fn 5`, unless a value has begun."""
    for word in words:
        if not word.startswith("-"):
            continue
        for flag in flags.split():
            in_cluster = (
                len(flag) == 2
                and len(word) <= _FLAG
                and re.fullmatch(rf"-\d*[^\Wcnptu]*{flag[1]}[a-zA-Z]*\d*", word)
            )
            if in_cluster or (word.partition("=")[0] == flag and not word.endswith("=false")):
                return True
    return False


def _match(words: list[str]) -> str | None:
    program = os.path.basename(words[0]).partition("@")[0]
    if program not in _PROGRAMS:
        return None
    places = [0, *_places(program, words)]
    named = [program, *(words[at] for at in places[1:]), "-"]
    for rule in known.RULES:
        pattern = [choices.split("|") for choices in rule.words.split()]
        if len(named) < len(pattern) or not all(map(list.__contains__, pattern, named)):
            continue
        after = words[places[min(len(pattern), len(places)) - 1] + 1 :]
        if (not rule.needs or _has_flag(after, rule.needs)) and not _has_flag(after, rule.unless):
            shown = [word for word in named[: len(pattern)] if word != "-"]
            return f"`{' '.join([*shown, *rule.needs.split()[:1]])}` {rule.reason}"
    return None
