"""A checkout of cooee's own, on no branch, in which a merge is committed and checked.

So a conflict, a hook or a check can fail with no effect on the person's checkout or the session's.
"""

import asyncio
import contextlib
import os
import shlex
from typing import Any

from msgspec import Struct, structs

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import one_line, well_formed
from cooee.daemon.merging.candidates import Candidate, base_name
from cooee.daemon.worktrees import changes, making, submodules
from cooee.system import threads
from cooee.system.git import Git, GitError
from cooee.system.paths import write_private

# Not those that follow a commit or a merge. They may deploy or push, and this one may not land.
_HOOKS = "pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg"
# Each would bring something into the result that nobody has reviewed, or outlive the checkout.
_SETTINGS = "rerere.enabled=false", "merge.autoStash=false", "maintenance.auto=false"
_SUBJECTS = 100  # in the message of a squash


class SetUp(Struct, frozen=True):
    command: str
    env: dict[str, str]  # the session's
    traits: dict[str, Any]
    for_check: bool


class Scratch:
    def __init__(self, tree: Worktree, folder: str, env: dict[str, str]) -> None:
        """`env` is the person's, which has what their signing needs."""
        self.path = _checkout(folder)
        self._tree, self._env, self._hooks = tree, env, os.path.join(folder, "hooks")
        self._git = Git(self.path, env)

    async def open(self, it: Candidate, set_up: SetUp) -> None:
        """With the merged files, made ready as a new worktree is if anything is to run in it."""
        await changes.copy_to_repository(it.change, it.change.tree, it.merged)
        await submodules.share_commits(self._tree, self._env, for_good=False)
        has_hooks = await self._link_hooks()
        repository = Git.of_repository(self._tree.shared, self._env)
        await repository("worktree", "add", "--detach", "--no-checkout", self.path, it.tip)
        own = await self._git("rev-parse", "--absolute-git-dir")
        settings = *_SETTINGS, f"core.hooksPath={self._hooks}", "submodule.recurse=false"
        self._git = Git(self.path, self._env, own).using(*settings)
        if has_hooks or set_up.for_check:
            await self._hold(it.tip, it.merged)
            here = structs.replace(self._tree, path=self.path, own=own)
            await making.get_ready(here, set_up.env, set_up.command, set_up.traits)

    async def _link_hooks(self) -> bool:
        """Those of the person's checkout. A relative `core.hooksPath` would name the agent's copy
        here, or nothing. Each is run by its own path, from which it may find its parts."""
        git = Git(self._tree.origin, self._env).using("safe.bareRepository=all")
        theirs = await git("rev-parse", "--path-format=absolute", "--git-path", "hooks")
        found = [name for name in _HOOKS if os.access(os.path.join(theirs, name), os.X_OK)]
        for name in found:
            script = f'#!/bin/sh\nexec {shlex.quote(os.path.join(theirs, name))} "$@"\n'
            write_private(path := os.path.join(self._hooks, name), os.fsencode(script))
            os.chmod(path, 0o700)
        return bool(found)

    async def _hold(self, commit: str, files: str) -> None:
        await self._git("update-ref", "--no-deref", "HEAD", commit)
        await self._git("read-tree", "--reset", "-u", files)

    async def commit_work(self, it: Candidate, message: str) -> str:
        """The session's last commit, or one on top of it with what is not committed."""
        if not it.is_uncommitted:
            return it.head
        await self._hold(it.head, it.change.tree)
        return await self._commit(it.change.tree, "commit", "--file=-", given=message)

    async def squash(self, it: Candidate, message: str) -> str:
        await self._hold(it.tip, it.merged)
        return await self._commit(it.merged, "commit", "--file=-", given=message)

    async def merge(self, it: Candidate, work: str, message: str) -> str:
        await self._hold(it.tip, it.tip)
        message = message or f"Merge branch '{self._tree.branch}' into {base_name(self._tree)}"
        return await self._commit(it.merged, "merge", "--no-edit", "-m", message, work)

    async def _commit(self, files: str, *command: str, given: str = "") -> str:
        try:
            await self._git(*command, given=given)
        except GitError as error:
            why = one_line(error.told)[-400:] or "a hook refused it"
            if "Not possible to fast-forward" in why:
                why = "your merge.ff allows no merge commit; squash it, or have it rebased"
            raise CooeeError(f"git could not commit, so nothing was merged: {why}") from None
        commit, found = await changes.resolve(self._git, "HEAD", "HEAD^{tree}")
        if not commit or found != files:
            raise CooeeError(
                "a hook or a merge setting changed the files that you reviewed, so nothing was "
                "merged; have the work committed in its worktree, and review that"
            )
        return commit

    async def restore(self, commit: str) -> None:
        """A hook may have edited files without adding them, and the check would see those."""
        await self._hold(commit, commit)


async def usual_message(it: Candidate, name: str) -> str:
    """For a squash: that of its only commit, or else its name and their subjects."""
    listing = "rev-list", "--no-commit-header", "--no-merges", f"-{_SUBJECTS}", "--reverse"
    span = f"{it.tip}..{it.head}"
    subjects = (await it.change.git(*listing, "--format=* %s", span, "--")).split("\n")
    if len(subjects) == 1 and subjects[0]:
        return await it.change.git(*listing, "--format=%B", span, "--")
    return well_formed("\n".join([name, "", *subjects]))


async def remove(shared: str, folder: str, env: dict[str, str]) -> None:
    """Also one that is half made."""
    await asyncio.to_thread(threads.delete_tree, folder)
    with contextlib.suppress(CooeeError):
        git = Git.of_repository(shared, env)
        await git("worktree", "remove", "--force", "--force", _checkout(folder))


def _checkout(folder: str) -> str:
    """Named after its folder, since git names its own folder for it by that."""
    return os.path.join(folder, os.path.basename(folder))
