"""Removing a worktree with the work that it holds, of which a ref keeps what git can."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from cooee.core import records
from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import count, well_formed
from cooee.daemon.worktrees import changes, comparing, locks, removing
from cooee.system.git import Git

DAYS = 30
REFS = "refs/cooee/discarded/"
# Each names a commit that nothing else may: what was put aside for a rebase, or is being merged.
_SET_ASIDE = "rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH", "MERGE_HEAD"


async def losses(tree: Worktree, env: dict[str, str]) -> records.Losses:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return await _losses(tree, env, await _change(tree, env, folder))


async def _change(tree: Worktree, env: dict[str, str], folder: str) -> changes.Change | None:
    return await changes.of_worktree(tree, env, folder) if os.path.isdir(tree.path) else None


async def _losses(
    tree: Worktree, env: dict[str, str], change: changes.Change | None
) -> records.Losses:
    found = await removing.only_in_tree(tree, env)
    if why := await removing.only_on_branch(tree, env):
        found.insert(0, removing.Work(why.removeprefix("it has "), fits_a_ref=True))
    if change and (names := change.left_out):
        paths = count(len(names), "path")
        found.append(removing.Work(f"{paths} that a ref cannot keep, such as {names[0]}"))
    return {
        "saved": [well_formed(each.words) for each in found if each.fits_a_ref],
        "lost": [well_formed(each.words) for each in found if not each.fits_a_ref],
    }


async def discard(tree: Worktree, env: dict[str, str]) -> records.Discarded:
    """The ref is written before anything is deleted, so a kill in between loses nothing."""
    git, ref = Git.of_repository(tree.shared, env), None
    async with locks.for_deleting(tree.shared):
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                change = await _change(tree, env, folder)
                found = await _losses(tree, env, change)
                if found["saved"]:
                    ref = await _save(git, tree, env, change)
            await removing.delete_tree(tree, env, force=True)
            if not tree.continued and await removing.branch_tip(tree, env):
                await git("branch", "-D", tree.branch)
            await expire(git)
        except (CooeeError, OSError) as error:
            raise CooeeError(well_formed(f"cannot discard {tree.branch}: {error}")) from None
    return {**found, "ref": ref}


async def _save(
    git: Git, tree: Worktree, env: dict[str, str], change: changes.Change | None
) -> str:
    """One commit with the working files, whose parents are all the commits that would be lost."""
    names = [f"worktrees/{os.path.basename(tree.own)}/HEAD"] if os.path.isdir(tree.own) else []
    names.append(f"refs/heads/{tree.branch}")
    for name in _SET_ASIDE if tree.own else ():
        with contextlib.suppress(OSError):
            names += Path(tree.own, name).read_text("ascii", "replace").split()
    # An earlier try may have been cut short, with some of the files deleted.
    names.append(ref := REFS + os.path.basename(tree.path))
    parents = list(dict.fromkeys(filter(None, await changes.resolve(git, *names))))
    if change:
        await changes.copy_to_repository(change)
    files = change.tree if change else f"{parents[0]}^{{tree}}"
    message = f"Discarded from {tree.branch}\n"
    await git("update-ref", ref, await comparing.own_commit(git, files, *parents, message=message))
    return ref


async def expire(git: Git) -> dict[str, float]:
    """Deletes the refs whose time is up. Gives the others, with the time when theirs will be."""
    listed = await git("for-each-ref", "--format=%(refname) %(committerdate:unix)", REFS)
    left = {}
    for ref, _, made in (line.partition(" ") for line in listed.splitlines()):
        if (ends := int(made or 0) + DAYS * 86400) > time.time():
            left[ref] = float(ends)
        elif made:
            await git("update-ref", "-d", ref)
    return left
