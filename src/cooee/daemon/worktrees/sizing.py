"""Keeping the size of each worktree's change current, with no polling."""

import asyncio
import contextlib
import os
import time
from functools import partial

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.daemon.holders import launching
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks
from cooee.system.git import Git
from cooee.system.paths import Paths

_REST = 2.0  # between two measures of one tree, or ten times as long as the last one took
_COUNTED_FILES, _COUNTED_BYTES = 1000, 1 << 20


class Sizer:
    def __init__(self, paths: Paths, tasks: Tasks) -> None:
        self._paths, self._tasks = paths, tasks
        self._due: dict[str, bool] = {}  # for each one being measured: whether to do so again
        self._states: dict[str, object] = {}
        self._turns = asyncio.Semaphore(2)

    def tend(self, live: LiveSession) -> None:
        """Call after each change. Between a session's changes, a listing asks with `refresh`."""
        if live.removed or not live.session.worktree:
            self._states.pop(live.id, None)
        elif self._states.get(live.id) != (now := (live.session.state, live.session.doing)):
            self._states[live.id] = now
            self.refresh(live)

    def refresh(self, live: LiveSession) -> None:
        if live.id in self._due:
            self._due[live.id] = True
        elif live.session.worktree:
            self._due[live.id] = True
            self._tasks.start(self._follow(live))

    async def _follow(self, live: LiveSession) -> None:
        try:
            while self._due[live.id] and (tree := live.session.worktree) and not live.removed:
                self._due[live.id], took = False, 0.0
                with contextlib.suppress(CooeeError):
                    async with self._turns:
                        began = time.monotonic()
                        size = await measure(tree, launching.recipe_of(self._paths, live.id).env)
                        took = time.monotonic() - began
                    if size != live.session.diff_size:
                        await live.persist(partial(_note_size, live, size))
                await asyncio.sleep(max(_REST, 10 * took))
        finally:
            del self._due[live.id]


def _note_size(live: LiveSession, size: tuple[int, int, int]) -> None:
    live.session.diff_size = size


async def measure(tree: Worktree, env: dict[str, str]) -> tuple[int, int, int]:
    """Files, added lines and removed lines, committed or not, since it left its source branch."""
    git, base = Git(tree.path, env, tree.own), tree.base
    with contextlib.suppress(CooeeError):
        base = await git("merge-base", "HEAD", tree.source or base)
    options = "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules"
    rows = [each.split("\t") for each in await git.paths("diff", *options, base, "--")]
    added, removed = (sum(int(row[at]) for row in rows if row[at] != "-") for at in (0, 1))
    fresh = await git.paths("ls-files", "--others", "--exclude-standard")
    paths = (os.path.join(tree.path, name) for name in fresh[:_COUNTED_FILES])
    return len(rows) + len(fresh), added + await asyncio.to_thread(sum, map(_lines, paths)), removed


def _lines(path: str) -> int:
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as file:
                data = file.read(_COUNTED_BYTES)
            return 0 if b"\0" in data else len(data.splitlines())
    return 0
