"""Whether rules cover a permission. Whatever is in doubt is not covered."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from cooee.core.errors import CooeeError
from cooee.core.model import Subject
from cooee.core.rules import prefixes, reading
from cooee.core.rules.reading import Command, UnreadableError
from cooee.core.rules.rule import Rule

# Files and folders that say what an agent, git or cooee may do, or that these run unasked.
PROTECTED = frozenset(
    """.git .gitmodules .githooks .husky .envrc .vscode .cooee .cooee.toml .claude .claude.json
    .mcp.json .codex .pi .agents .gemini .copilot .cursor .opencode opencode.json
    opencode.jsonc .github""".split()
)
_WITHIN_A_WORD = re.compile(r"[=:,@\s]")  # as in `--out=/x`, `a:/x` and `@/x`
_SHORT_FLAGS = re.compile(r"-\w{1,500}")  # a value may begin after any, as in `-xC/x`
_MOST_PATHS = 400


class Tree(Protocol):
    """One working tree of a repository, as it is on the disk now."""

    @property
    def repository(self) -> str: ...

    @property
    def is_linked(self) -> bool:
        """It is a worktree, and not the person's main checkout."""

    def inner(self, path: str) -> str | None:
        """From its top, with links resolved. None if that is outside, or in a nested repository."""

    def is_alias(self, path: str, names: frozenset[str]) -> bool:
        """Whether the file has another name: a hard link, or a link from one of `names`."""


class Key(Struct, frozen=True):
    """Rules with the same key allow the same."""

    repository: str
    sandboxed: bool
    prefix: bool
    commands: tuple[Command, ...]  # none for edits


def key_of(rule: Rule) -> Key:
    """Refuses a rule that may not be made."""
    if rule.command is None:
        return Key(rule.repository, False, False, ())
    try:
        commands = reading.read(rule.command)
    except UnreadableError as why:
        raise CooeeError(f"no rule can cover this command, since it {why}") from None
    words = commands[0].words
    if rule.prefix and (commands[1:] or len(words) > prefixes.LONGEST):
        raise CooeeError(f"a prefix is the beginning of one command, in {prefixes.LONGEST} words")
    if rule.prefix and prefixes.covers_anything(words):
        raise CooeeError(
            f"the prefix `{rule.command[:80]}` would let an agent run anything; "
            "give more of the command, or allow it exactly"
        )
    if not _moves_plainly(commands):
        raise CooeeError("a rule covers `cd` only at the start, as in `cd web && npm test`")
    return Key(rule.repository, rule.sandboxed, rule.prefix, commands)


def _moves_plainly(commands: Sequence[Command]) -> bool:
    """Otherwise the folder of a later command depends on what has failed, or has been made."""
    if any(each.words[0] == "cd" for each in commands[1:]):
        return False
    first, *others = commands
    is_guarded = all(each.after in ("&&", "|") for each in others)
    return first.words[0] != "cd" or not others or (is_guarded and others[0].after == "&&")


class Index(dict[Key, Rule]):
    """A look-up costs the same however many rules there are."""

    def covering(self, subject: Subject, tree: Tree, now: float) -> list[Rule]:
        """The rules that together allow all of it, or none."""
        if subject.reserved or subject.tool == "other":
            return []
        if subject.tool == "edit":
            rule = self._standing(Key(tree.repository, False, False, ()), now)
            return [rule] if rule and _are_own_files(subject.paths, tree) else []
        try:
            commands = reading.read(subject.command)
        except UnreadableError:
            return []
        if not (_moves_plainly(commands) and _is_open(subject.folder, tree)):
            return []

        def find(prefix: bool, *wanted: Command) -> Rule | None:
            kinds = (True, False) if subject.sandbox == "inside" else (False,)
            keys = (Key(tree.repository, kind, prefix, wanted) for kind in kinds)
            return next(filter(None, (self._standing(key, now) for key in keys)), None)

        whole, folder, found = find(False, *commands), subject.folder, {}
        paths: set[str] = set()
        for command in commands:
            words = command.words
            rule, named = whole or find(False, Command(words)), len(words)
            for length in range(0 if rule else min(len(words), prefixes.LONGEST), 0, -1):
                if rule := find(True, Command(words[:length])):
                    named = length
                    break
            is_fed = command.after == "|" and not whole and prefixes.may_run_its_input(words)
            if not rule or is_fed:
                return []
            found[rule.id] = rule
            if words[0] != "cd":
                paths.update(os.path.join(folder, it) for it in _paths(words, named))
            elif _is_plain_move(words):
                paths.add(folder := os.path.join(folder, words[1]))
            else:
                return []
        is_inside = len(paths) <= _MOST_PATHS and all(_is_open(it, tree) for it in paths)
        return list(found.values()) if is_inside else []

    def _standing(self, key: Key, now: float) -> Rule | None:
        rule = self.get(key)
        return rule if rule and rule.stands(now) else None


def _is_plain_move(words: Sequence[str]) -> bool:
    """A shell takes `..` back along a link, where the disk takes it to the target's parent."""
    return len(words) == 2 and words[1][:1] not in ("", "-", "+") and ".." not in words[1]


def _paths(words: Sequence[str], named: int) -> Iterator[str]:
    """All that a program might take for a path. The first `named` words are the rule's own: one of
    those that is absolute means what the person saw, but a relative one depends on the folder."""
    if ".." in words[0]:
        yield words[0]
    yield from (word for word in words[1:named] if not os.path.isabs(word))
    for word in words[named:]:
        for part in {word, *_WITHIN_A_WORD.split(word)}:
            yield part
            if flags := _SHORT_FLAGS.match(part):
                yield from (part[at:] for at in range(2, flags.end() + 1))


def _is_open(path: str, tree: Tree) -> bool:
    """Many programs expand a `~` by themselves."""
    if (inner := tree.inner(path)) is None:
        return False
    parts = inner.casefold().split(os.sep)
    return PROTECTED.isdisjoint(parts) and not any(part.startswith("~") for part in parts)


def _are_own_files(paths: Sequence[str], tree: Tree) -> bool:
    def is_own(path: str) -> bool:
        """An agent may trim a path, or read it as an address, and so reach another file."""
        parts = path.split(os.sep)
        is_odd = any(it == ".." or it != it.strip() or it.endswith(":") for it in parts)
        is_plain = os.path.isabs(path) and path.isprintable() and not is_odd
        return is_plain and _is_open(path, tree) and not tree.is_alias(path, PROTECTED)

    return tree.is_linked and 0 < len(paths) <= _MOST_PATHS and all(map(is_own, paths))


def would_cover(rule: Rule, subject: Subject, tree: Tree) -> bool:
    return bool(Index({key_of(rule): rule}).covering(subject, tree, now=0))
