"""A change's patch, a page at a time. Git writes it to a file, so none is ever in memory whole."""

import asyncio
import base64
import contextlib
import os
import secrets
from collections.abc import AsyncIterator

from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.core.records import Patch, PatchLines
from cooee.daemon.review import listing
from cooee.daemon.review.highlighter import Highlighter
from cooee.daemon.review.worker import Task
from cooee.daemon.worktrees.changes import Change
from cooee.system.paths import remove

_READ_WHOLE = 96 * limits.KIB  # a file up to this is highlighted from its first line
_PIECE = 96 * limits.KIB
# Comparing two files takes `git diff`, which follows the user's settings unless it is told not to.
_PLAIN = (
    "--no-ext-diff --no-textconv --no-color --no-relative --diff-algorithm=myers "
    "--inter-hunk-context=0 -O/dev/null"
).split()


@contextlib.asynccontextmanager
async def _scratch_file(change: Change) -> AsyncIterator[str]:
    path = os.path.join(os.path.dirname(change.objects), f"{secrets.token_hex(8)}.part")
    try:
        yield path
    finally:
        await asyncio.to_thread(remove, path)  # freeing a large file takes milliseconds


async def piece(change: Change, base: str, tree: str, offset: int) -> Patch:
    """Of the patch as `git apply` takes it. The file is kept from its first piece to its last."""
    folder = os.path.dirname(change.objects)
    kept = os.path.join(folder, f"{base}-{tree}.patch")
    with contextlib.suppress(FileNotFoundError):
        return await asyncio.to_thread(_read_piece, kept, offset)
    async with _scratch_file(change) as made:
        options = "--patch", "--binary", f"--output={made}", *listing.COMPARING
        await listing.reader(change)("diff-tree", *options, base, tree)
        await asyncio.to_thread(_drop_patches, folder)
        return await asyncio.to_thread(_read_piece, made, offset, kept)


def _drop_patches(folder: str) -> None:
    """Those whose reader left before the end."""
    for name in os.listdir(folder):
        if name.endswith(".patch"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, name))


def _read_piece(path: str, offset: int, keep_as: str | None = None) -> Patch:
    with open(path, "rb") as file:
        data = os.pread(file.fileno(), _PIECE, offset)
        is_last = offset + len(data) >= os.fstat(file.fileno()).st_size
    if is_last:
        os.unlink(path)
    elif keep_as:
        os.replace(path, keep_as)
    return {"data": base64.b64encode(data).decode(), "next": None if is_last else offset + _PIECE}


async def size_of(change: Change, *contents: str) -> int:
    """Of the largest."""
    given = "\n".join(contents) + "\n"
    told = await change.git("cat-file", "--batch-check=%(objecttype) %(objectsize)", given=given)
    if not all(row.startswith("blob ") for row in told.split("\n")):
        raise CooeeError("that file is not in its change; look at the change again")
    return max(map(int, told.split()[1::2]))


async def lines(
    highlighter: Highlighter,
    change: Change,
    contents: tuple[str | None, str | None],
    name: str,
    start: int,
    whole: bool,
) -> PatchLines:
    if contents[0] == contents[1]:
        return {"lines": [], "next": None}
    git = listing.reader(change)
    empty = "" if all(contents) else await git("hash-object", "-w", "--stdin")
    old, new = (each or empty for each in contents)
    if (size := await size_of(change, old, new)) > limits.DIFFED_FILE:
        return _remark(f"Over {limits.describe(limits.DIFFED_FILE)}, so its lines are not shown")
    is_whole = size <= _READ_WHOLE
    context = size if is_whole or whole else 3
    async with _scratch_file(change) as patch:
        await git("diff", *_PLAIN, f"--unified={context}", f"--output={patch}", old, new, "--")
        return await highlighter.read(Task(patch, name, start, is_whole, whole))


def _remark(text: str) -> PatchLines:
    return {
        "lines": [
            {
                "sign": "@",
                "old": 0,
                "new": 0,
                "spans": [{"text": text, "token": "", "changed": False}],
            }
        ],
        "next": None,
    }
