"""The files of a worktree that git does not watch, and which of them the set-up made."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator

from cooee.core.model import Worktree
from cooee.system.git import Git

_CACHES = {"__pycache__", "node_modules", ".DS_Store"}
_CACHE_MARKS = "CACHEDIR.TAG", "pyvenv.cfg"
_MADE = "cooee-set-up.json"


async def status(tree: Worktree, env: dict[str, str]) -> tuple[list[str], list[str]]:
    """The paths that are not committed, and those that are ignored."""
    git = Git(tree.path, env, tree.own).using("diff.orderFile=/dev/null")
    options = "--no-renames", "--untracked-files=normal", "--ignored", "--ignore-submodules=dirty"
    listed = await git.paths("status", *options)
    ignored = [each[3:] for each in listed if each.startswith("!!")]
    return [each[3:] for each in listed if not each.startswith("!!")], ignored


def files(tree: Worktree, names: Iterable[str]) -> Iterator[str]:
    """All below these, but for caches, which can be made again."""
    for name in names:
        if _CACHES.intersection(name.split("/")) or not os.path.lexists(
            path := os.path.join(tree.path, name)
        ):
            continue
        if os.path.islink(path) or not os.path.isdir(path):
            yield name
        elif not any(os.path.exists(os.path.join(path, mark)) for mark in _CACHE_MARKS):
            yield from files(tree, (os.path.join(name, child) for child in os.listdir(path)))


def stamp(tree: Worktree, name: str) -> list[int]:
    found = os.lstat(os.path.join(tree.path, name))
    return [found.st_ino, found.st_size, found.st_ctime_ns]


def note_made(tree: Worktree, names: Iterable[str]) -> None:
    with open(os.path.join(tree.own, _MADE), "w") as file:
        json.dump({name: stamp(tree, name) for name in names}, file)


def made(tree: Worktree) -> dict[str, list[int]]:
    with contextlib.suppress(OSError, ValueError), open(os.path.join(tree.own, _MADE)) as file:
        return dict(json.load(file))
    return {}
