"""Moving a branch forward, together with the person's checkout of it."""

import asyncio
import contextlib
import glob
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile

from cooee.core.errors import CooeeError
from cooee.core.model import Process, Worktree
from cooee.core.text import one_line, well_formed
from cooee.daemon.merging.candidates import Candidate, base_name, listed
from cooee.daemon.worktrees import changes, measuring
from cooee.system import processes, repositories
from cooee.system.git import Git

# Both wait for a line, so that none can run that the next daemon does not know of.
_SWAP = 'read -r _ && exec git --git-dir=. update-ref -m "$GIT_REFLOG_ACTION" "$1" "$3" "$2"'
_FAST_FORWARD = """read -r _ && [ "$(git rev-parse HEAD --symbolic-full-name HEAD)" = "$2
$1" ] && exec git -c "branch.${1#refs/heads/}.mergeOptions=" -c submodule.recurse=false merge \
--quiet --ff-only --no-autostash --no-overwrite-ignore --no-verify-signatures "$3"
"""
_HOLDING = "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"


async def checkout_of(tree: Worktree, it: Candidate, env: dict[str, str]) -> str | None:
    """The folder in which the branch is checked out. Raises if it cannot follow the merge."""
    base = base_name(tree)
    for own in (tree.shared, *glob.glob(os.path.join(glob.escape(tree.shared), "worktrees", "*"))):
        for file in (Path(own, name) for name in _HOLDING):
            if file.is_file() and os.fsdecode(file.read_bytes()).strip() in (tree.source, base):
                raise CooeeError(f"{base} is being rebased or bisected; finish that first")
    listing = await Git.of_repository(tree.shared, env)("worktree", "list", "--porcelain", "-z")
    entries = [each.split("\0") for each in listing.split("\0\0")]
    found = [each[0][len("worktree ") :] for each in entries if f"branch {tree.source}" in each]
    if not found:
        return None
    if found[1:]:
        raise CooeeError(f"{base} is checked out in {listed(found)}; leave it in only one")
    # Where git's folder is apart from the files, as in a submodule, git names that folder.
    folder = tree.origin if os.path.realpath(found[0]) == tree.shared else found[0]
    if not os.path.lexists(f"{folder}/.git") or repositories.identity(folder) != tree.shared:
        raise CooeeError(f"{base} is checked out in {listed([folder])}, which cannot be found")
    await _require_room(folder, it, env)
    return folder


async def _require_room(folder: str, it: Candidate, env: dict[str, str]) -> None:
    """git refuses most of this too, but only after the check, and it restores a deleted file."""
    git, where = Git(folder, env), listed([folder])
    if doing := measuring.under_way(await git("rev-parse", "--absolute-git-dir")):
        raise CooeeError(f"{where} is in the middle of a {doing}; finish that first")
    options = "--porcelain", "--no-renames", "--untracked-files=no", "--ignore-submodules=all"
    theirs = {each[3:] for each in await git.paths("status", *options)}
    ours = await it.change.git.paths("diff-tree", "-r", "--name-only", it.tip, it.merged)
    if both := sorted(theirs.intersection(ours)):
        raise CooeeError(
            f"it would touch your uncommitted work on {listed(both)} in {where}; "
            "commit or stash that first"
        )


async def move(
    tree: Worktree,
    checkout: str | None,
    commits: tuple[str, str],
    env: dict[str, str],
    umask: int,
    note: Callable[[Process | None], object],
) -> str:
    """From the first of `commits` to the second. Gives what git said; the branch tells the outcome.

    The process is in a session of its own and is never ended, so that no end of the daemon can
    stop it between the files and the branch. It begins once `note` has stored it."""
    env = Git(tree.shared, env).env | {"GIT_REFLOG_ACTION": f"cooee merge {tree.branch}"}
    with TemporaryFile() as told:
        mover = subprocess.Popen(
            ["/bin/sh", "-c", _FAST_FORWARD if checkout else _SWAP, "sh", tree.source, *commits],
            cwd=checkout or tree.shared,
            env=env,
            stdin=subprocess.PIPE,
            stdout=told,
            stderr=told,
            umask=umask,
            start_new_session=True,
        )
        assert mover.stdin
        with mover.stdin as go:
            note(process := processes.identify(mover.pid))
            go.write(b"\n")
        if process:
            await processes.wait_for_exit(process)
        if await asyncio.to_thread(mover.wait) < 0:
            return "git was killed"
        told.seek(0)
        return one_line(well_formed(os.fsdecode(told.read(400))))


async def put_back(checkout: str, commits: tuple[str, str], env: dict[str, str]) -> None:
    """After a move that failed. git changes the files before the branch, and leaves them so if a
    hook or a lock then refuses the branch, or it is killed. It keeps any that is edited since."""
    git, (before, after) = Git(checkout, env).using("submodule.recurse=false"), commits
    with contextlib.suppress(CooeeError):
        if await changes.resolve(git, "HEAD") != [before]:
            return
        merged = await git.paths("diff-tree", "-r", "--name-only", before, after)
        lacking = await git.paths("diff-index", "--cached", "--name-only", after, "--")
        if set(merged).isdisjoint(lacking):
            await git("update-index", "-q", "--refresh", accept=1)
            await git("read-tree", "-m", "-u", after, before)
