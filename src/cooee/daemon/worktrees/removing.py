"""Removing a worktree and its branch, unless they hold anything that is found nowhere else."""

import asyncio
import filecmp
import os
from collections.abc import Iterator

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import count, well_formed
from cooee.system.git import Git

_CACHES = {"__pycache__", "node_modules", ".DS_Store"}
_CACHE_MARKS = "CACHEDIR.TAG", "pyvenv.cfg"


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
    git = Git(tree.path, env, tree.own)
    status = await git.paths("status", "--no-renames", "--untracked-files=normal", "--ignored")
    if changed := [each[3:] for each in status if not each.startswith("!!")]:
        return f"{count(len(changed), 'path')} not committed, such as {changed[0]}"
    if commits := await _unique(git, "HEAD"):
        return f"its HEAD has {commits} on no branch"
    # git does not look at a file that it was told to take as unchanged.
    listed = await git.paths("ls-files", "-v")
    unwatched = [each[2:] for each in listed if not each.startswith("H")]
    files = (
        file for name in (*(each[3:] for each in status), *unwatched) for file in _files(tree, name)
    )
    fresh = await asyncio.to_thread(next, (each for each in files if _is_new(tree, each)), "")
    return fresh and f"{fresh}, which git ignores, is found nowhere else"


def _files(tree: Worktree, name: str) -> Iterator[str]:
    """But for caches, which can be made again."""
    path = os.path.join(tree.path, name)
    if _CACHES.intersection(name.split("/")):
        return
    if os.path.isdir(path) and not os.path.islink(path):
        if not any(os.path.exists(os.path.join(path, mark)) for mark in _CACHE_MARKS):
            for child in os.listdir(path):
                yield from _files(tree, os.path.join(name, child))
    elif os.path.lexists(path):
        yield name


def _is_new(tree: Worktree, name: str) -> bool:
    """What the set-up made can be made again, but a copy may have outlived its original."""
    here, there = os.path.join(tree.path, name), os.path.join(tree.origin, name)
    if os.path.isfile(here) and os.path.isfile(there) and filecmp.cmp(here, there, shallow=False):
        return False
    return name in tree.copied or os.lstat(here).st_ctime > tree.ready_at
