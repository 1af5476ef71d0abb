"""How a branch stands to another: whether they would conflict, and whether it is merged."""

import time

from msgspec import Struct

from cooee.core.errors import CooeeError
from cooee.daemon.worktrees.changes import resolve
from cooee.system.git import MERGES_FROM, Git

_NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "cooee"), ("EMAIL", "cooee@localhost"))
}


class Trial(Struct, frozen=True):
    tree: str  # with markers, if there are conflicts
    is_clean: bool
    conflicts: list[str]  # paths. Some conflicts, as of a folder's rename, name none


async def own_commit(git: Git, tree: str, *parents: str, message: str = "") -> str:
    """One of cooee's, which no branch will have: unsigned, and by nobody. With no message it has no
    date either, so the same tree gives the same commit."""
    options = [word for parent in parents for word in ("-p", parent)]
    when = f"@{int(time.time()) if message else 0} +0000"
    git = git.using(**_NOBODY, GIT_AUTHOR_DATE=when, GIT_COMMITTER_DATE=when)
    return await git("commit-tree", "--no-gpg-sign", *options, tree, given=message)


async def try_merge(git: Git, ours: str, theirs: str) -> Trial | None:
    """In no checkout. None if this git cannot, or the two have no history in common."""
    options = "--write-tree", "--name-only", "--no-messages", "-z"
    try:
        status, told = await git.with_status("merge-tree", *options, ours, theirs, accept=1)
    except CooeeError:
        if await git.version() < MERGES_FROM or not await git("merge-base", ours, theirs, accept=1):
            return None
        raise
    if not (found := list(filter(None, told.split("\0")))):
        raise CooeeError("git merge-tree: one of the commits is missing")
    return Trial(found[0], not status, found[1:])


async def homes(git: Git, source: str | None) -> list[str]:
    """The tips of the branch that work came from, and of its upstream, where a pull request
    lands first."""
    if not source:
        return []
    listed = await git("for-each-ref", "--format=%(refname) %(objectname) %(upstream)", source)
    name, *found = listed.partition("\n")[0].split(" ")
    if name != source:  # it has gone, and what is listed is in a folder of its name
        return []
    tip, upstream = found
    tips = [tip, *(await resolve(git, upstream) if upstream else [])]
    return list(dict.fromkeys(filter(None, tips)))


async def is_merged(git: Git, head: str, tips: list[str]) -> bool:
    """By a merge, a squash or a rebase. `git` may write objects."""
    for tip in tips:
        base = await git("merge-base", head, tip, accept=1)
        if base == head or (base and base != tip and await _is_copied(git, head, tip, base)):
            return True
    return False


async def _is_copied(git: Git, head: str, tip: str, base: str) -> bool:
    tree, before = await resolve(git, f"{head}^{{tree}}", f"{base}^{{tree}}")
    if not tree or tree == before:
        return False
    if await _adds_nothing(git, tip, head):
        return True
    # Later commits may have changed the same lines again, so look for the commit that brought it.
    # Patches that differ in white space pass for the same, so each is only a candidate.
    for copy in (await own_commit(git, tree, base), head):
        options = "--cherry-mark", "--left-only", "--no-merges", "--topo-order"
        marked = (await git("rev-list", *options, f"{tip}...{copy}", "--")).split()
        latest = next((each[1:] for each in marked if each[0] == "="), None)
        if latest and await _adds_nothing(git, latest, head):
            return True
    return False


async def _adds_nothing(git: Git, commit: str, head: str) -> bool:
    if not ((trial := await try_merge(git, commit, head)) and trial.is_clean):
        return False
    if [trial.tree] != await resolve(git, f"{commit}^{{tree}}"):
        return False
    # A merge driver such as `ours` drops a side without a conflict, and leaves its file as it was.
    base = await git("merge-base", commit, head)
    mine, theirs = [
        set(await git.paths("diff-tree", "-r", "--name-only", base, each))
        for each in (head, commit)
    ]
    return mine <= theirs
