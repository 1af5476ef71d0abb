"""A checkout's working files as a git tree, made without writing to the repository.

The index is a temporary copy, and new objects go to a folder of cooee's. So nothing is locked, a
file that was never committed does not end up in the repository, and `git gc` cannot prune a tree.
"""

import asyncio
import contextlib
import os
import stat

from cooee.daemon.worktrees import indexes
from cooee.system.git import Git
from cooee.system.paths import write_private
from cooee.system.threads import give_way

# Of files that git does not track yet. A forgotten data set would be copied at every look.
NEW_FILES, NEW_BYTES = 5000, 100 << 20
_SETTINGS = (
    "core.hooksPath=/dev/null",  # post-index-change
    "core.splitIndex=false",  # its shared part is written to the repository
    "core.untrackedCache=false",
    "core.safecrlf=false",
    "pack.packSizeLimit=0",
    "index.skipHash=true",
    # Its twenty threads gain nothing on few cores, and the daemon's loop would wait behind them.
    *(["core.preloadIndex=false"] if (os.cpu_count() or 1) <= 4 else []),
)


def with_objects(git: Git, shared: str, objects: str) -> Git:
    """One that reads the repository's objects and those in `objects`, and writes only there."""
    if not os.path.exists(alternates := os.path.join(objects, "info", "alternates")):
        quoted = os.path.join(shared, "objects").replace("\\", "\\\\").replace('"', '\\"')
        write_private(alternates, os.fsencode('"' + quoted.replace("\n", "\\n") + '"\n'))
    return git.using(*_SETTINGS, GIT_OBJECT_DIRECTORY=objects)


async def take(
    git: Git, top: str, own: str, scratch: str, new_files: bool = True, keep_index: bool = False
) -> tuple[str, list[str]]:
    """The tree's id, and the paths that it leaves out. `own` is git's folder for this checkout.

    Not `git add --all`, which runs git in each submodule with settings that an agent can write."""
    async with indexes.temporary_copy(git, own, scratch, keep_index) as git:
        found = await asyncio.gather(
            git.paths("diff-files", "--name-status", "--no-renames", "--ignore-submodules=dirty"),
            git.paths("ls-files", "--others", "--exclude-standard") if new_files else _none(),
            return_exceptions=True,  # or one would outlive its index
        )
        tracked, new = map(_or_raise, found)
        states = dict(zip(tracked[1::2], tracked[::2], strict=True))
        if gone := [name for name, state in states.items() if state == "D"]:
            await git.paths("update-index", "--force-remove", "--stdin", given="\0".join(gone))
        changed = [name for name, state in states.items() if state != "D"]
        wanted, left_out = await asyncio.to_thread(_choose, top, changed, new)
        if wanted:
            options = "--add", "--remove", "--replace", "--stdin"
            await git.paths("update-index", *options, given="\0".join(wanted))
        return await git("write-tree", "--missing-ok"), left_out


async def _none() -> list[str]:
    return []


def _or_raise(result: list[str] | BaseException) -> list[str]:
    if isinstance(result, BaseException):
        raise result
    return result


def _choose(top: str, changed: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """What goes in the tree, and what is too much, unreadable, or a repository of its own."""
    sizes: dict[str, int] = {}
    # In order of depth, so that a folder of dependencies does not crowd out the work.
    for name in sorted(new, key=lambda name: name.count("/"))[:NEW_FILES]:
        give_way()
        with contextlib.suppress(OSError):
            if not stat.S_ISDIR((found := os.lstat(os.path.join(top, name))).st_mode):
                sizes[name] = found.st_size
    wanted, room = list(changed), NEW_BYTES
    for name in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[name]) >= 0:
            wanted.append(name)
    readable = {name for name in wanted if _can_add(os.path.join(top, name))}
    return sorted(readable), [name for name in (*changed, *new) if name not in readable]


def _can_add(path: str) -> bool:
    give_way()
    return os.access(path, os.R_OK) or os.path.islink(path) or not os.path.lexists(path)
