"""Reading a shell command, to see whether any part of it is known to be slow."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from cooee.core.slow_commands import rules as known

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LONGEST = 64 * 1024  # a longer one is mostly a file in a heredoc
_DEPTH = 5  # of shells within shells
_ASSIGNMENT = re.compile(r"\w+=")


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def trigger_words(add: Sequence[str]) -> list[str]:
    """A command that holds none of these cannot be slow."""
    programs = (rule.words.split()[0].split("|") for rule in known.RULES)
    added = (os.path.basename(prefix.split()[0]) for prefix in add if prefix.strip())
    return sorted({*(name for names in programs for name in names), *added})


def why_slow(command: str, add: Sequence[str] = (), ignore: Sequence[str] = ()) -> str | None:
    """`add` and `ignore` are prefixes. A command that cannot be read is not slow."""
    if len(command) > _LONGEST or not any(word in command for word in trigger_words(add)):
        return None
    for words in _commands(command, _DEPTH):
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
    if len(command) > _LONGEST or not any(word in command for word in trigger_words(())):
        return False
    reasons = (_match(list(_unwrapped(words))[-1]) for words in _commands(command, _DEPTH))
    return any(reason and reason.endswith((known.SERVES, known.FOLLOWS)) for reason in reasons)


def _commands(source: str, depth: int) -> Iterator[list[str]]:
    """The words of each simple command that would hold the shell up."""
    root = _parser().parse(source.encode(errors="replace")).root_node
    if root.has_error:
        return
    found: list[list[str]] = []
    behind: list[list[str]] = []
    pending = [(root, False)]
    while pending:
        node, detached = pending.pop()
        if node.type == "comment" and re.search(rb"#\s*fg-ok\b", node.text or b""):
            return
        if node.type == "command":
            parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
            (behind if detached else found).append([_word(part) for part in parts])
        children = [] if node.type == "function_definition" else node.children
        for child, following in reversed(list(zip(children, [*children[1:], None], strict=False))):
            pending.append((child, detached or (following is not None and following.type == "&")))
    for words in filter(None, found + behind if ["wait"] in found else found):
        yield words
        *_, (program, *arguments) = _unwrapped(words)
        arguments = [word for word in arguments if word != "--"]
        if depth and program == "eval":
            yield from _commands(" ".join(arguments), depth - 1)
        flags = [
            at for at, word in enumerate(arguments[:-1]) if re.fullmatch(r"-[a-z]*c[a-z]*", word)
        ]
        if depth and flags and os.path.basename(program) in known.SHELLS:
            yield from _commands(arguments[flags[0] + 1], depth - 1)


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _places(program: str, words: Sequence[str]) -> list[int]:
    """Where the words are that are neither flags nor their values."""
    takes_value = known.VALUE_FLAGS.get(program, "").split()
    return [
        at
        for at in range(1, len(words))
        if not words[at].startswith(("-", "+"))
        and words[at - 1] not in takes_value
        and not _ASSIGNMENT.match(words[at])
    ]


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, then what is left of it as each wrapper comes off."""
    while True:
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
        for flag in flags.split():
            in_cluster = len(flag) == 2 and re.fullmatch(
                rf"-\d*[^\Wcnptu]*{flag[1]}[a-zA-Z]*\d*", word
            )
            if in_cluster or (word.partition("=")[0] == flag and not word.endswith("=false")):
                return True
    return False


def _match(words: list[str]) -> str | None:
    program = os.path.basename(words[0]).partition("@")[0]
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
