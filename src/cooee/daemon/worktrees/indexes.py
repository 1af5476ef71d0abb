"""Copies of a checkout's index, which git can write to without touching the repository."""

import asyncio
import contextlib
import glob
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from typing import BinaryIO

from cooee.system.git import Git, GitError
from cooee.system.paths import remove

_TICK = 2  # seconds; the coarsest times that a file system keeps
_REFRESH = "-q", "--ignore-submodules", "--unmerged", "--refresh", "--force-write-index"


@contextlib.asynccontextmanager
async def temporary_copy(git: Git, own: str, scratch: str, keep: bool) -> AsyncIterator[Git]:
    """A git that uses it. `own` is git's folder for the checkout.

    git reads every file that is as new as the index, which in a new worktree can be all, until a
    later command writes the index again. With `keep`, a copy is refreshed once and used again for
    as long as the checkout's index stays the same."""
    index, copy = os.path.join(own, "index"), os.path.join(scratch, f"index-{secrets.token_hex(6)}")
    git = git.using(GIT_INDEX_FILE=copy)
    try:
        due = await asyncio.to_thread(_copy_freshest, index, copy)
        if due and keep:
            began = time.time()
            with contextlib.suppress(GitError):  # what follows meets the same fault, and tells it
                await git("update-index", *_REFRESH)
                await asyncio.to_thread(_keep, copy, due, began)
        yield git
    finally:
        await asyncio.to_thread(remove, copy)  # an index is large, and the disk is busy


def _copy_freshest(index: str, copy: str) -> str | None:
    """Gives the name under which to keep a refreshed copy, if one is due."""
    try:
        source = open(index, "rb")  # noqa: SIM115
    except FileNotFoundError:
        return None
    with source:
        it = os.fstat(source.fileno())
        name = f"refreshed-{it.st_ino}-{it.st_size}-{it.st_mtime_ns}"
        kept = os.path.join(os.path.dirname(copy), name)
        with contextlib.suppress(FileNotFoundError), open(kept, "rb") as refreshed:
            _copy(refreshed, copy)
            return None
        _copy(source, copy)
    return kept if time.time() - it.st_mtime > 2 * _TICK else None


def _copy(source: BinaryIO, copy: str) -> None:
    """With its time, by which git knows the files that changed in the second it was written."""
    with open(copy, "wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)
    written = os.fstat(source.fileno()).st_mtime_ns
    os.utime(copy, ns=(written, written))


def _keep(copy: str, kept: str, began: float) -> None:
    """It is dated before the refresh, so that git goes on reading what changed during that."""
    os.utime(copy, (began - _TICK, began - _TICK))
    for earlier in glob.glob(os.path.join(glob.escape(os.path.dirname(kept)), "refreshed-*")):
        remove(earlier)
    with contextlib.suppress(OSError):  # another look was quicker, or there are no links here
        os.link(copy, kept)  # git replaces an index, and never writes into one
