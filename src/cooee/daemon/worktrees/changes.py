"""A session's change, as git objects. Its state, its review, its check and its merge all use this.

change = await changes.of(paths, live)
await change.git("diff-tree", "-r", "--patch", change.base, change.tree)
"""

import asyncio
import contextlib
import json
import os
import tempfile
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.daemon.holders import launching
from cooee.daemon.state.live import LiveSession
from cooee.daemon.worktrees import snapshots
from cooee.system import repositories
from cooee.system.git import Git
from cooee.system.paths import Paths, write_private

_START_WAIT = 5.0  # a session's start waits for this, so a slow disk must not hold it for longer


class Change(Struct, frozen=True, kw_only=True):
    git: Git  # the only one that can read `base` and `tree`. What it writes stays with the session
    objects: str  # where that is
    top: str  # of the checkout
    shared: str  # git's common folder, which names the repository's lock
    base: str  # what it is compared with: a commit, or with no worktree the tree at its start
    tree: str  # the working files, committed or not. The same files always give the same id
    since: str | None  # its commits are `since..head`. None if there was no commit
    head: str | None
    head_tree: str | None  # where this is not `tree`, something is not committed
    source: str | None = None  # the branch that its worktree came from, as refs/heads/NAME
    source_tip: str | None = None  # None if that branch has gone
    left_out: list[str] = []  # of `tree`: see `snapshots._choose`


latest = WeakKeyDictionary[LiveSession, Change]()  # what `of` last gave


class _Start(Struct):
    """Of a session with no worktree."""

    top: str
    own: str
    shared: str
    head: str | None
    new_files: bool
    tree: str = ""


def environment(paths: Paths, live: LiveSession) -> dict[str, str]:
    """For git, so that it has the settings and the programs that the session has."""
    with contextlib.suppress(CooeeError):
        return launching.recipe_of(paths, live.id).env
    return dict(os.environ)


async def of(paths: Paths, live: LiveSession) -> Change:
    """As it is now. Raises `CooeeError`, with words for the person, if it cannot have one."""
    env, folder = environment(paths, live), live.folder
    if live.removed:
        raise CooeeError("the session has been removed")
    if (deferral := live.session.deferral) and not deferral.is_ready:
        raise CooeeError(f"{live.session.name!r} has not begun, so it has no change")
    try:
        if tree := live.session.worktree:
            latest[live] = await of_worktree(tree, env, folder)
        else:
            latest[live] = await _since_start(folder, live.session.cwd, env)
        return latest[live]
    except OSError as error:
        raise CooeeError(f"cannot read its change: {error}") from None


async def of_worktree(tree: Worktree, env: dict[str, str], folder: str) -> Change:
    """`folder` takes the objects."""
    if not os.path.isdir(tree.path):
        raise CooeeError(f"its worktree {tree.path} is gone")
    git = _git(folder, tree.path, tree.own, tree.shared, env)
    head, head_tree, tip = await resolve(git, "HEAD", "HEAD^{tree}", tree.source or tree.base)
    base = head
    if head and head != tip:
        base = await git("merge-base", head, tip or tree.base, accept=1)
    files, left_out = await snapshots.take(
        git, tree.path, tree.own, _scratch(folder), keep_index=True
    )
    return Change(
        git=git,
        objects=_objects(folder),
        top=tree.path,
        shared=tree.shared,
        base=base or tree.base,
        tree=files,
        since=base or tree.base,
        head=head,
        head_tree=head_tree,
        source=tree.source or None,
        source_tip=tip if tree.source else None,
        left_out=left_out,
    )


async def resolve(git: Git, *names: str) -> list[str | None]:
    """The id of each, or None if there is no such object."""
    found = await git("cat-file", "--batch-check=%(objectname)", given="\n".join(names) + "\n")
    return [None if " " in line else line for line in found.split("\n")]


async def copy_to_repository(change: Change, *objects: str) -> None:
    """Call before a ref names `change.tree`, or anything else that `change.git` has made."""
    wanted = [*(objects or [change.tree]), *([f"^{change.head}"] if change.head else [])]
    with tempfile.TemporaryDirectory(dir=os.path.dirname(change.objects)) as folder:
        options = "--revs", "--local", "--non-empty", "--quiet", os.path.join(folder, "new")
        if name := await change.git("pack-objects", *options, given="\n".join(wanted) + "\n"):
            git = change.git.using(GIT_OBJECT_DIRECTORY=os.path.join(change.shared, "objects"))
            await git("unpack-objects", "-q", given=Path(folder, f"new-{name}.pack"))


async def note_start(folder: str, cwd: str, env: dict[str, str]) -> None:
    """For a session with no worktree, before its program runs. It never fails the start."""
    if not os.path.exists(os.path.join(repositories.identity(cwd), "HEAD")):
        return
    with contextlib.suppress(CooeeError, OSError, TimeoutError):
        async with asyncio.timeout(_START_WAIT):
            asking = Git(cwd, env)
            top = await asking("rev-parse", "--show-toplevel")
            own = await asking("rev-parse", "--absolute-git-dir")
            shared = repositories.identity(top)
            git = _git(folder, top, own, shared, env)
            # In a repository of dotfiles, all else in the home folder would count as new.
            is_home = top == os.path.realpath(env.get("HOME", "/"))
            start = _Start(top, own, shared, (await resolve(git, "HEAD"))[0], not is_home)
            start.tree, _ = await snapshots.take(git, top, own, _scratch(folder), start.new_files)
        write_private(_start_file(folder), json.dumps(msgspec.to_builtins(start)).encode())


async def _since_start(folder: str, cwd: str, env: dict[str, str]) -> Change:
    try:
        with open(_start_file(folder), "rb") as file:
            start = msgspec.convert(json.load(file), _Start)
    except (FileNotFoundError, ValueError):
        if not os.path.exists(os.path.join(repositories.identity(cwd), "HEAD")):
            raise CooeeError(f"{cwd} is not in a git repository") from None
        raise CooeeError(f"the files in {cwd} were not noted when it began; use git diff") from None
    git = _git(folder, start.top, start.own, start.shared, env)
    head, head_tree = await resolve(git, "HEAD", "HEAD^{tree}")
    files, left_out = await snapshots.take(
        git, start.top, start.own, _scratch(folder), start.new_files
    )
    return Change(
        git=git,
        objects=_objects(folder),
        top=start.top,
        shared=start.shared,
        base=start.tree,
        tree=files,
        since=start.head,
        head=head,
        head_tree=head_tree,
        left_out=left_out,
    )


def _git(folder: str, top: str, own: str, shared: str, env: dict[str, str]) -> Git:
    return snapshots.with_objects(Git(top, env, own), shared, _objects(folder))


def _objects(folder: str) -> str:
    return os.path.join(_scratch(folder), "objects")


def _scratch(folder: str) -> str:
    return os.path.join(folder, "change")


def _start_file(folder: str) -> str:
    return os.path.join(_scratch(folder), "start.json")
