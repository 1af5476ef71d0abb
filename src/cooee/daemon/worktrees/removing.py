"""Removing a worktree and its branch, unless they hold anything that is found nowhere else."""

import asyncio
import filecmp
import os
import tempfile

from msgspec import Struct

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import count, well_formed
from cooee.daemon.worktrees import comparing, ignored, locks, measuring, snapshots, submodules
from cooee.system.git import Git

IN_USE = "another session works in it"


class Work(Struct, frozen=True):
    """Something in a tree that is found nowhere else."""

    words: str
    fits_a_ref: bool = False


async def remove(tree: Worktree, env: dict[str, str], in_use: bool) -> list[str]:
    """What was kept, and why."""
    async with locks.for_deleting(tree.shared):
        shared = Git.of_repository(tree.shared, env)
        try:
            if in_use and os.path.lexists(tree.path):
                raise CooeeError(IN_USE)
            if found := await only_in_tree(tree, env):
                raise CooeeError(found[0].words)
            # git refuses any tree with submodules, whatever they hold.
            await delete_tree(tree, env, force=os.path.isdir(f"{tree.own}/modules"))
        except (CooeeError, OSError) as error:
            return [well_formed(f"kept {tree.path} and its branch {tree.branch}: {error}")]
        try:
            if why := await only_on_branch(tree, env):
                raise CooeeError(why)
            if not tree.continued and await branch_tip(tree, env):
                await shared("branch", "-D", tree.branch)
        except (CooeeError, OSError) as error:
            return [well_formed(f"kept the branch {tree.branch}: {error}")]
    return []


async def delete_tree(tree: Worktree, env: dict[str, str], force: bool) -> None:
    if os.path.lexists(tree.path) or os.path.isdir(tree.own):
        options = ["--force"] if force else []
        await Git.of_repository(tree.shared, env)("worktree", "remove", *options, tree.path)


async def branch_tip(tree: Worktree, env: dict[str, str]) -> str:
    """Empty if there is no such branch."""
    git = Git.of_repository(tree.shared, env)
    return await git("rev-parse", "--verify", "--quiet", f"refs/heads/{tree.branch}", accept=1)


async def only_on_branch(tree: Worktree, env: dict[str, str]) -> str:
    """Why its branch has to stay, if it has to. One that was continued stays in any case."""
    git = Git.of_repository(tree.shared, env)
    if tree.continued or not (tip := await branch_tip(tree, env)):
        return ""
    if not (commits := await _unique(git, tip, f"--exclude={tree.branch}")):
        return ""
    sources = {tree.source, await git("symbolic-ref", "--quiet", "HEAD", accept=1)}
    with tempfile.TemporaryDirectory() as objects:
        git = snapshots.with_objects(git, tree.shared, objects)
        for source in sources - {f"refs/heads/{tree.branch}"}:
            if await comparing.is_merged(git, tip, await comparing.homes(git, source)):
                return ""
    return f"it has {commits} found nowhere else"


async def _unique(git: Git, commit: str, *excluded: str) -> str:
    others = *excluded, "--branches", "--remotes", "--tags"
    number = int(await git("rev-list", "--count", commit, "--not", *others, "--"))
    return count(number, "commit") if number else ""


async def only_in_tree(tree: Worktree, env: dict[str, str]) -> list[Work]:
    """All of it but its branch's commits."""
    found = [Work(each) for each in await submodules.own_commits(tree, env)]
    if os.path.isdir(tree.own):
        git = Git(tree.own, env, tree.own)  # the tree's own folder may be gone
        has_head = await git("rev-parse", "--verify", "--quiet", "HEAD", accept=1)
        if doing := measuring.under_way(tree.own):
            found.append(Work(f"a {doing} is under way in it", fits_a_ref=True))
        elif has_head and (commits := await _unique(git, "HEAD")):
            found.append(Work(f"its HEAD has {commits} on no branch", fits_a_ref=True))
    if not os.path.lexists(tree.path):
        return found
    parts, strays = await submodules.survey(tree, env)
    for each in strays:
        found.append(Work(f"{os.path.relpath(each, tree.path)} is a repository of its own"))
    for part in (*parts, tree):
        found[:0] = await _files_only_in(part, tree, env)
    return found


async def _files_only_in(part: Worktree, whole: Worktree, env: dict[str, str]) -> list[Work]:
    """`part` is `whole`, or a submodule of it."""
    changed, unwatched = await ignored.status(part, env)
    below, found = os.path.join(part.path, "").removeprefix(os.path.join(whole.path, "")), []
    if changed:
        words = f"{count(len(changed), 'path')} not committed, such as {below}{changed[0]}"
        found.append(Work(words, fits_a_ref=part is whole))
    tracked = await Git(part.path, env, part.own)("ls-files", "-z", "-v")

    def new_files() -> list[str]:
        # git does not look at a file that it was told to take as unchanged.
        unwatched.extend(each[2:] for each in tracked.split("\0") if each[:1] not in ("H", "M", ""))
        made = ignored.made(part)
        return [each for each in ignored.files(part, unwatched) if _is_new(part, each, made)]

    if fresh := await asyncio.to_thread(new_files):
        more = f", with {len(fresh) - 1} more" if fresh[1:] else ""
        found.append(Work(f"{below}{fresh[0]}, which git ignores, is found nowhere else{more}"))
    return found


def _is_new(tree: Worktree, name: str, made: dict[str, list[int]]) -> bool:
    here, there = os.path.join(tree.path, name), os.path.join(tree.origin, name)
    if made.get(name) == ignored.stamp(tree, name):
        return False
    if os.path.islink(here):
        return not (os.path.islink(there) and os.readlink(here) == os.readlink(there))
    return not (os.path.isfile(there) and filecmp.cmp(here, there, shallow=False))
