"""Working out one worktree's state. It writes nothing to the repository."""

import os
from collections.abc import Iterator

from msgspec import Struct

from cooee.core.model import TreeState, Worktree
from cooee.core.records import TreeStatus
from cooee.core.text import well_formed
from cooee.daemon.worktrees import comparing
from cooee.daemon.worktrees.changes import Change
from cooee.system.git import MERGES_FROM

NAMED_FILES = 5  # of a conflict or an overlap
_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "MERGE_AUTOSTASH": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}
_OLD_GIT = "seeing conflicts and squash merges needs git {}.{} or later".format(*MERGES_FROM)
_OWN_WORK = "commit", "cherry-pick", "revert", "am"  # as the reflog has them


class Measure(Struct, frozen=True):
    inputs: tuple[object, ...]  # while these are the same, so is the rest
    tree: str  # its files
    size: tuple[int, int, int]  # files, added lines and removed lines
    state: TreeState  # with no overlaps, which take the other sessions
    files: frozenset[str]  # that another's change could clash with
    source_tip: str | None


def under_way(own: str) -> str | None:
    found = (it for name, it in _UNDER_WAY.items() if os.path.exists(os.path.join(own, name)))
    return next(found, None)


async def measure(tree: Worktree, change: Change, last: Measure | None) -> Measure:
    # A partial clone would fetch what it lacks, and may ask for a password.
    git = change.git.using("protocol.allow=never")
    doing, tips = under_way(tree.own), await comparing.homes(git, change.source)
    inputs = change.tree, change.head, change.base, bool(change.left_out), doing, *tips
    if last and last.inputs == inputs:
        return last
    options = "-r", "--numstat", "--find-renames", "-l1000", "--ignore-submodules=none"
    rows = list(_rows(await git.paths("diff-tree", *options, change.base, change.tree)))
    is_committed = change.tree == change.head_tree and not change.left_out
    status: TreeStatus = "ready" if is_committed else "uncommitted"
    conflicts: list[str] = []
    trouble = None
    if doing:
        status = "in_progress"
    elif is_committed and not rows:
        status = "merged" if await _has_landed(tree, change) else "empty"
    elif is_committed and change.head and await comparing.is_merged(git, change.head, tips):
        status = "merged"
    elif change.head and change.source_tip not in (None, change.base):
        work = await comparing.own_commit(git, change.tree, change.head)
        trial = await comparing.try_merge(git, str(change.source_tip), work)
        if trial and not trial.is_clean:
            status, conflicts = "conflicts", trial.conflicts
        elif not trial and await git.version() < MERGES_FROM:
            trouble = _OLD_GIT
    return Measure(
        inputs,
        change.tree,
        (len(rows) + len(change.left_out), sum(it[0] for it in rows), sum(it[1] for it in rows)),
        TreeState(
            status=status,
            under_way=doing,
            trouble=trouble,
            conflicts=list(map(well_formed, conflicts[:NAMED_FILES])),
            more_conflicts=len(conflicts[NAMED_FILES:]),
        ),
        frozenset(() if status == "merged" else (name for it in rows for name in it[2])),
        change.source_tip,
    )


def _rows(numstat: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Added lines, removed lines, and the file's name. A rename has two, which follow its row."""
    fields = iter(numstat)
    for row in fields:
        added, removed, name = row.split("\t", 2)
        names = [name] if name else [next(fields), next(fields)]
        yield int(added.replace("-", "0")), int(removed.replace("-", "0")), names


async def _has_landed(tree: Worktree, change: Change) -> bool:
    """For one that differs in nothing from its base. It may only have caught up with that."""
    if change.head != change.base or change.head == tree.base:
        return False
    options = "--walk-reflogs", "--no-show-signature", "--format=%gs", "--max-count=200"
    log = await change.git("log", *options, "HEAD", "--")
    return any(line.startswith(_OWN_WORK) for line in log.split("\n"))
