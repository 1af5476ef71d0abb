"""The simple commands that a shell command runs, and the words of each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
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
_SHELL_STEPS = 50  # for finding the script of one shell
_FLAG = 100  # a longer word is none, and the pattern for a cluster is quadratic
_ASSIGNMENT = re.compile(r"\w+=")
_TOKEN = re.compile(r"[\w./-]+|\S")
_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?(\w+)[^\n]*""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\])')  # within double quotes
_SHELL = re.compile(rf"(?<![\w.-])({'|'.join(sorted(known.SHELLS))})(?![\w.-])")
FG_OK = re.compile(r"#\s*fg-ok\b")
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


def commands(source: str, having: Sequence[str] = ("",)) -> Iterator[list[str]]:
    """The words of each that would hold the shell up. Those that hold nothing of `having` may be
    left out. There are none if it cannot be read, or has a `# fg-ok` comment."""
    if len(source) <= _LONGEST and any(word in source for word in having):
        wanted = "|".join([*map(re.escape, having), "wait", _SHELL.pattern])
        yield from _commands(source, _DEPTH, _Budget(), re.compile(wanted.encode(errors="replace")))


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
    found: list[tuple[list[str], Node]] = []
    behind: list[tuple[list[str], Node]] = []
    pending = [(root, False)]
    while pending:
        node, detached = pending.pop()
        if node.type == "comment" and FG_OK.search(_text(node)):
            return
        if node.type == "command" and wanted.search(node.text or b""):
            parts = _parts(node)
            if not budget.allows(2 + sum(it.end_byte - it.start_byte for it in parts) / _STEP):
                return
            (behind if detached else found).append(([_word(part) for part in parts], node))
        before_ampersand = False
        for child in reversed([] if node.type == "function_definition" else node.children):
            if child.child_count or child.type == "comment":
                pending.append((child, detached or before_ampersand))
            before_ampersand = child.type == "&"
    waits = any(words == ["wait"] for words, _ in found)
    for words, node in found + behind if waits else found:
        if not words:
            continue
        yield words
        if depth and (script := _script(words, node, budget)):
            yield from _commands(script, depth - 1, budget, wanted)


def _script(words: list[str], node: Node, budget: _Budget) -> str:
    """The text that this command has a shell run, if any."""
    *_, (program, *arguments) = unwrapped(words)
    arguments = [word for word in arguments if word != "--"]
    if program == "eval":
        return " ".join(arguments)
    if os.path.basename(program) not in known.SHELLS or not budget.allows(_SHELL_STEPS):
        return ""
    for flag, script in pairwise(arguments):
        if re.fullmatch(r"-[a-bd-z]*c[a-z]*", flag):
            return script
    file = _script_file([program, *arguments])
    reads_input = file in (None, "/dev/stdin") or has_flag(arguments, "-s")
    return _input(node) if reads_input and "-n" not in arguments else ""


def _script_file(words: list[str]) -> str | None:
    """Of a shell's command line."""
    for before, word in pairwise(words):
        if not word.startswith(("-", "+")) and not re.fullmatch(r"[-+][a-z]*[oO]", before):
            return word
    return None


def _input(command: Node, hops: int = _WRAPPERS) -> str:
    """What it reads, where the source holds that: a heredoc, a herestring, or a pipe from `echo`,
    `printf` or `cat`."""
    # The grammar hangs the redirections of a list's last command on the whole list.
    redirects, whole = command.children_by_field_name("redirect"), command
    while (above := whole.parent) and above.type in ("list", "pipeline") and not whole.next_sibling:
        whole = above
    if above and above.type == "redirected_statement":
        redirects += above.children_by_field_name("redirect")
    for redirect in redirects:
        if redirect.type == "herestring_redirect":
            return _word(redirect.children[-1])
        if redirect.type == "heredoc_redirect":
            return "".join(_text(it) for it in redirect.children if it.type == "heredoc_body")
    if not (hops and (writer := _piped_from(command))):
        return ""
    program, *arguments = [_word(part) for part in _parts(writer)] or [""]
    if program in ("echo", "printf"):
        printed = [word for word in arguments if not re.fullmatch(r"-[neE-]+|%s(\\n)?", word)]
        return (" " if program == "echo" else "\n").join(printed).replace("\\n", "\n")
    return _input(writer, hops - 1) if program == "cat" and arguments in ([], ["-"]) else ""


def _piped_from(command: Node) -> Node | None:
    pipeline = command.parent
    if not pipeline or pipeline.type != "pipeline":
        return None
    writer = command.prev_named_sibling
    # In `cat <<E | sh`, the pipe is inside the heredoc's node.
    if not writer and pipeline.parent and pipeline.parent.type == "heredoc_redirect":
        writer = pipeline.parent.parent
    while writer and writer.type in ("redirected_statement", "list", "pipeline"):
        writer = writer.child_by_field_name("body") or writer.children[-1]
    return writer if writer and writer.type == "command" else None


def _parts(command: Node) -> list[Node]:
    return [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _without_heredocs(source: str) -> str:
    """Each keeps its first line and its last, so that the rest parses as before. One that a shell
    may be reading stays whole."""
    kept, at = [], 0
    while (start := _HEREDOC.search(source, at)) and (
        end := source.find(f"\n{start[1]}\n", start.end())
    ) >= 0:
        line = source[source.rfind("\n", at, start.start()) + 1 or at : start.end()]
        kept.append(source[at : end if _SHELL.search(line) else start.end()])
        at = end
    return "".join([*kept, source[at:]])


def _word(node: Node) -> str:
    """Without its quotes. shlex would take a microsecond for each character."""

    def unquoted(part: re.Match[str]) -> str:
        return part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or "")

    text = _text(node)
    return text if text.isalnum() else _QUOTED.sub(unquoted, text)


def operands(program: str, words: Sequence[str]) -> list[int]:
    """Where the first few words are that are neither flags nor their values."""
    takes_value = known.VALUE_FLAGS.get(program, "").split()
    found = (
        at
        for at in range(1, len(words))
        if not words[at].startswith(("-", "+"))
        and words[at - 1] not in takes_value
        and not _ASSIGNMENT.match(words[at])
    )
    return list(islice(found, _RULE_WORDS))


def unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, then what is left of it as each wrapper comes off."""
    for _ in range(_WRAPPERS):
        yield words
        program = os.path.basename(words[0])
        places, own = operands(program, words), known.WRAPPERS.get(program)
        if places and f"{program} {words[places[0]]}" in known.RUNNERS:
            own = 1
        if own is None or len(places) <= own:
            return
        own_flags = words[1 : places[own]]
        if program.startswith(("python", "command")) and {"-c", "-v"} & set(own_flags):
            return
        words = words[places[own] :]


def has_flag(words: Sequence[str], flags: str) -> bool:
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
