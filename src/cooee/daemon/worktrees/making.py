"""Making a worktree, and getting it ready for work."""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from typing import Any

from msgspec import Struct, structs

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import one_line
from cooee.daemon.worktrees import ignored, layouts, submodules
from cooee.system import inherited
from cooee.system.git import Git, GitError
from cooee.system.paths import Paths

INCLUDE = ".worktreeinclude"
_SET_UP_WAIT = 1200


class Made(Struct):
    tree: Worktree
    cwd: str  # the folder in it that matches the one that it was made from
    warnings: list[str]


class Start(Struct, frozen=True):
    """What it begins from."""

    commit: str = "HEAD"
    source: str | None = None  # the branch to merge it into; by default the one that is checked out
    builds_on: list[str] = []
    continues: str = ""  # an existing branch, in place of a new one


async def make(
    paths: Paths,
    cwd: str,
    env: dict[str, str],
    name: str,
    key: str,
    set_up: str,
    traits: dict[str, Any],
    start: Start | None = None,
    is_repeat: bool = False,
) -> Made:
    """`key` makes its name unique. `traits` are the caller's umask, niceness and limits.
    `is_repeat`: an earlier try may have left one, in which no session has run."""
    umask = traits.get("umask", inherited.USUAL_UMASK)
    git, start = Git(cwd, env, umask=umask), start or Start()
    try:
        here = await layouts.of(git, cwd)
        base = await git("rev-parse", "--verify", f"{start.commit}^{{commit}}")
    except CooeeError as error:
        if start.commit != "HEAD":
            raise CooeeError(f"cannot begin from {start.commit} ({error})") from None
        raise CooeeError(f"a worktree needs a git repository with a commit ({error})") from None
    slug = "-".join([*re.findall(r"[a-z0-9]+", name.lower())[:4], key[:6]])[-48:].lstrip("-")
    # git cannot have both a branch `cooee` and one below `cooee/`.
    is_taken = await git("rev-parse", "--verify", "--quiet", "refs/heads/cooee", accept=1)
    checked_out = await git("symbolic-ref", "--quiet", "HEAD", accept=1)
    tree = Worktree(
        path=os.path.join(paths.worktrees, os.path.basename(here.main), slug),
        branch=start.continues or (f"cooee-{slug}" if is_taken else f"cooee/{slug}"),
        origin=here.main,
        base=base,
        source=checked_out if start.source is None else start.source,
        shared=here.shared,
        builds_on=start.builds_on,
        continued=bool(start.continues),
    )
    if is_repeat or key in await git("worktree", "list", "--porcelain"):  # a daemon died in it
        left = await git("rev-parse", "--verify", "--quiet", f"refs/heads/{tree.branch}", accept=1)
        await unmake(structs.replace(tree, base=left or base), env)  # its base may have moved
    try:
        warnings = await _add(git, tree, key)
        tree.own = await Git(tree.path, env)("rev-parse", "--absolute-git-dir")
        copied: set[str] = set()
        if here.top:
            warnings += await submodules.fill(tree.path, here.top, env, umask)
            copied = await _copy_included(here.top, tree, env)
        if set_up:
            first = here.top if here.top and here.main == here.shared else here.main
            await _set_up(tree, env | {"COOEE_REPOSITORY": first}, set_up, traits)
        # What the set-up made can be made again, but a copy may outlive its original.
        for part in (tree, *await submodules.checkouts(tree, env)):
            found = ignored.files(part, (await ignored.status(part, env))[1])
            made = (it for it in found if it not in copied)
            await asyncio.to_thread(ignored.note_made, part, made)
        inner = os.path.join(tree.path, await git("rev-parse", "--show-prefix"))
        os.makedirs(inner, 0o777 & ~umask, exist_ok=True)
        await git("worktree", "unlock", tree.path)
    except (CooeeError, OSError) as error:
        await unmake(tree, env)
        raise CooeeError(f"no worktree was made: {error}") from None
    except asyncio.CancelledError:
        await unmake(tree, env)
        raise
    return Made(tree, os.path.normpath(inner), warnings)


async def get_ready(
    tree: Worktree, env: dict[str, str], set_up: str, traits: dict[str, Any]
) -> None:
    """For a checkout that no session has: it gets what the repository's first one can give."""
    if os.path.lexists(os.path.join(tree.origin, ".git")):
        umask = traits.get("umask", inherited.USUAL_UMASK)
        await submodules.fill(tree.path, tree.origin, env, umask)
        await _copy_included(tree.origin, tree, env)
    if set_up:
        await _set_up(tree, env | {"COOEE_REPOSITORY": tree.origin}, set_up, traits)


async def _add(git: Git, tree: Worktree, key: str) -> list[str]:
    """Warnings. git removes a tree that it could not fill, but keeps one whose hook has failed."""
    options = "--quiet", "--lock", "--reason", key
    place = (
        (tree.path, tree.branch) if tree.continued else ("-b", tree.branch, tree.path, tree.base)
    )
    was_there = os.path.lexists(tree.path)
    try:
        await git.using("submodule.recurse=false")("worktree", "add", *options, *place)
    except GitError as error:
        if was_there or not os.path.exists(os.path.join(tree.path, ".git")):
            raise
        told = one_line(error.told)[-300:] or "no output"
        return [f"the worktree is made, but the repository's post-checkout hook failed: {told}"]
    return []


async def unmake(tree: Worktree, env: dict[str, str]) -> None:
    """Only for one in which no session has run."""
    git = Git.of_repository(tree.shared, env)
    with contextlib.suppress(CooeeError):
        await git("worktree", "remove", "--force", "--force", tree.path)
    if not tree.continued:
        with contextlib.suppress(CooeeError):
            await git("update-ref", "-d", f"refs/heads/{tree.branch}", tree.base)


async def _copy_included(top: str, tree: Worktree, env: dict[str, str]) -> set[str]:
    if not os.path.isfile(os.path.join(top, INCLUDE)):
        return set()
    git = Git(top, env)
    named = await git.paths("ls-files", "--others", "--ignored", f"--exclude-from={INCLUDE}")
    wanted = await git.paths("check-ignore", "--stdin", given="\0".join(named), accept=1)

    def copy() -> None:
        for name in wanted:
            target = os.path.join(tree.path, name)
            stays_inside = os.path.realpath(target).startswith(os.path.realpath(tree.path) + os.sep)
            if stays_inside and not name.endswith("/") and not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy2(os.path.join(top, name), target, follow_symlinks=False)

    await asyncio.to_thread(copy)
    return set(wanted)


async def _set_up(
    tree: Worktree, env: dict[str, str], command: str, traits: dict[str, Any]
) -> None:
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", command),
            cwd=tree.path,
            env=env | {"PWD": tree.path},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=lambda: inherited.take(traits),
        )
        try:
            async with asyncio.timeout(_SET_UP_WAIT):
                status = await process.wait()
        except TimeoutError:
            raise CooeeError(f"worktree.setup took over {_SET_UP_WAIT // 60} minutes") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        if status:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 400))
            told = one_line(output.read().decode(errors="replace"))
            raise CooeeError(f"worktree.setup exited with {status}: {told or 'no output'}")
