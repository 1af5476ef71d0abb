"""Removing a worktree and its branch, unless they hold anything that is found nowhere else."""

import asyncio
import filecmp
import os

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import count, well_formed
from cooee.daemon.worktrees import ignored
from cooee.system.git import Git

_UNDER_WAY = "rebase-merge", "rebase-apply", "MERGE_HEAD", "MERGE_AUTOSTASH", "sequencer"


async def remove(tree: Worktree, env: dict[str, str], in_use: bool) -> list[str]:
    """What was kept, and why."""
    shared, ref = Git(tree.shared, env), f"refs/heads/{tree.branch}"
    try:
        if os.path.lexists(tree.path):
            if why := "another session works in it" if in_use else await _only_here(tree, env):
                return [well_formed(f"kept {tree.path} and its branch {tree.branch}: {why}")]
            await shared("worktree", "remove", tree.path)
        elif os.path.isdir(tree.own):
            await shared("worktree", "remove", tree.path)
    except (CooeeError, OSError) as error:
        return [well_formed(f"kept {tree.path} and its branch {tree.branch}: {error}")]
    try:
        if await shared("for-each-ref", ref):
            if commits := await _unique(shared, ref, f"--exclude={tree.branch}"):
                return [f"kept the branch {tree.branch}: it has {commits} found nowhere else"]
            await shared("branch", "-D", tree.branch)
    except CooeeError as error:
        return [f"kept the branch {tree.branch}: {error}"]
    return []


async def _unique(git: Git, commit: str, *excluded: str) -> str:
    others = *excluded, "--branches", "--remotes", "--tags"
    number = int(await git("rev-list", "--count", commit, "--not", *others, "--"))
    return count(number, "commit") if number else ""


async def _only_here(tree: Worktree, env: dict[str, str]) -> str:
    git, (changed, unwatched) = Git(tree.path, env, tree.own), await ignored.status(tree, env)
    if changed:
        return f"{count(len(changed), 'path')} not committed, such as {changed[0]}"
    if any(os.path.exists(os.path.join(tree.own, name)) for name in _UNDER_WAY):
        return "a rebase, merge or cherry-pick is under way in it"
    if commits := await _unique(git, "HEAD"):
        return f"its HEAD has {commits} on no branch"
    # git does not look at a file that it was told to take as unchanged.
    unwatched += (each[2:] for each in await git.paths("ls-files", "-v") if each[0] != "H")
    made = ignored.made(tree)
    fresh = (each for each in ignored.files(tree, unwatched) if _is_new(tree, each, made))
    found = await asyncio.to_thread(next, fresh, "")
    return found and f"{found}, which git ignores, is found nowhere else"


def _is_new(tree: Worktree, name: str, made: dict[str, list[int]]) -> bool:
    here, there = os.path.join(tree.path, name), os.path.join(tree.origin, name)
    if made.get(name) == ignored.stamp(tree, name):
        return False
    if os.path.islink(here):
        return not (os.path.islink(there) and os.readlink(here) == os.readlink(there))
    return not (os.path.isfile(there) and filecmp.cmp(here, there, shallow=False))
