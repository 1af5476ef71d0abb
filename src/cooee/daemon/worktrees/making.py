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

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import one_line
from cooee.daemon.worktrees import ignored
from cooee.system import inherited
from cooee.system.git import Git
from cooee.system.paths import Paths

INCLUDE = ".worktreeinclude"
_SET_UP_WAIT = 1200


async def make(
    paths: Paths,
    cwd: str,
    env: dict[str, str],
    name: str,
    key: str,
    set_up: str,
    traits: dict[str, Any],
) -> tuple[Worktree, str]:
    """The tree, and the folder in it that matches `cwd`. `key` makes its name unique. `traits`
    are the caller's umask, niceness and limits."""
    umask = traits.get("umask", inherited.USUAL_UMASK)
    git = Git(cwd, env, umask=umask)
    try:
        origin = await git("rev-parse", "--show-toplevel")
        base = await git("rev-parse", "--verify", "HEAD")
    except CooeeError as error:
        raise CooeeError(f"a worktree needs a git repository with a commit ({error})") from None
    slug = "-".join([*re.findall(r"[a-z0-9]+", name.lower())[:4], key[:6]])[-48:].lstrip("-")
    tree = Worktree(
        path=os.path.join(paths.worktrees, os.path.basename(origin), slug),
        branch=f"cooee/{slug}",
        origin=origin,
        base=base,
        source=await git("symbolic-ref", "--quiet", "HEAD", accept=1),
        shared=os.path.realpath(os.path.join(cwd, await git("rev-parse", "--git-common-dir"))),
    )
    if key in await git("worktree", "list", "--porcelain"):  # a daemon died while it made this
        await unmake(tree, env)
    try:
        await git("worktree", "add", "--lock", "--reason", key, "-b", tree.branch, tree.path, base)
        tree.own = await Git(tree.path, env)("rev-parse", "--absolute-git-dir")
        copied = await _copy_included(tree, env)
        if set_up:
            await _set_up(tree, env, set_up, traits)
        # What the set-up made can be made again, but a copy may outlive its original.
        found = ignored.files(tree, (await ignored.status(tree, env))[1])
        await asyncio.to_thread(ignored.note_made, tree, (it for it in found if it not in copied))
        inner = os.path.join(tree.path, await git("rev-parse", "--show-prefix"))
        os.makedirs(inner, 0o777 & ~umask, exist_ok=True)
        await git("worktree", "unlock", tree.path)
    except (CooeeError, OSError) as error:
        await unmake(tree, env)
        raise CooeeError(f"no worktree was made: {error}") from None
    except asyncio.CancelledError:
        await unmake(tree, env)
        raise
    return tree, os.path.normpath(inner)


async def unmake(tree: Worktree, env: dict[str, str]) -> None:
    """Only for one in which no session has run."""
    git = Git(tree.origin, env)
    with contextlib.suppress(CooeeError):
        await git("worktree", "remove", "--force", "--force", tree.path)
    with contextlib.suppress(CooeeError):
        await git("update-ref", "-d", f"refs/heads/{tree.branch}", tree.base)


async def _copy_included(tree: Worktree, env: dict[str, str]) -> set[str]:
    if not os.path.isfile(os.path.join(tree.origin, INCLUDE)):
        return set()
    git = Git(tree.origin, env)
    named = await git.paths("ls-files", "--others", "--ignored", f"--exclude-from={INCLUDE}")
    wanted = await git.paths("check-ignore", "--stdin", given="\0".join(named), accept=1)

    def copy() -> None:
        for name in wanted:
            target = os.path.join(tree.path, name)
            stays_inside = os.path.realpath(target).startswith(os.path.realpath(tree.path) + os.sep)
            if stays_inside and not name.endswith("/") and not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy2(os.path.join(tree.origin, name), target, follow_symlinks=False)

    await asyncio.to_thread(copy)
    return set(wanted)


async def _set_up(
    tree: Worktree, env: dict[str, str], command: str, traits: dict[str, Any]
) -> None:
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", command),
            cwd=tree.path,
            env=env | {"PWD": tree.path, "COOEE_REPOSITORY": tree.origin},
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
