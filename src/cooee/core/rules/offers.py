"""The rule that a permission's card offers."""

from contextlib import suppress

from cooee.core.errors import CooeeError
from cooee.core.model import Subject
from cooee.core.records import Offer
from cooee.core.rules import prefixes, reading
from cooee.core.rules.matching import Tree, would_cover
from cooee.core.rules.rule import Rule

SUGGESTED_AFTER = 2  # times that the person has allowed the same, so this is the third


def rule_for(subject: Subject, tree: Tree, prefix: str | None = None) -> Rule:
    """Refuses one that would not cover this very permission."""
    if subject.reserved:
        raise CooeeError(f"no rule answers this, since {subject.reserved}")
    if subject.sandbox == "unknown":
        raise CooeeError(
            "it is not certain whether a sandbox holds this command, so a rule from it might allow "
            "more than you do now; `cooee rule add` makes one that holds inside and outside"
        )
    if subject.tool != "command" and prefix is not None:
        raise CooeeError("only a command has a prefix")
    exact = subject.command if subject.tool == "command" else None
    rule = Rule(
        repository=tree.repository,
        command=exact if prefix is None else prefix.strip(),
        prefix=prefix is not None,
        sandboxed=subject.sandbox == "inside",
    )
    if would_cover(rule, subject, tree):
        return rule
    if exact is None:
        raise CooeeError("a rule covers only edits in a session's own worktree, and no settings")
    if prefix is None:
        raise CooeeError("no rule covers a command that reaches settings, or leaves the repository")
    raise CooeeError(f"the prefix `{prefix[:80]}` does not cover all of this command")


def offer(subject: Subject, tree: Tree, times_allowed: int) -> Offer | None:
    try:
        rule = rule_for(subject, tree)
    except CooeeError:
        return None
    prefix = None
    if rule.command and (shorter := prefixes.suggest(reading.read(rule.command)[0].words)):
        with suppress(CooeeError):
            prefix = rule_for(subject, tree, shorter).command
    return {
        "command": rule.command,
        "prefix": prefix,
        "suggested": times_allowed >= SUGGESTED_AFTER,
    }
