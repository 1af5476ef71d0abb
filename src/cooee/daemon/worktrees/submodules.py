"""A worktree's submodules. git leaves them empty, and gives each tree its own copy of them."""

import asyncio
import glob
import os
from collections.abc import Iterator

from msgspec import structs

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import count, well_formed
from cooee.system import repositories
from cooee.system.git import Git

_START = "refs/remotes/cooee/start"  # so that the commit that it began on is not taken for work
_MERGED = "refs/cooee/merged/"


async def fill(path: str, source: str, env: dict[str, str], umask: int) -> list[str]:
    """Those that the checkout `source` has, cloned from there, so that no network is needed and no
    address in .gitmodules is used. Gives warnings."""
    if not os.path.isfile(os.path.join(path, ".gitmodules")):
        return []
    git, warnings = Git(path, env, umask=umask), []
    options = "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"
    for entry in await git.paths("config", *options, accept=1):
        key, _, name = entry.partition("\n")
        ours, theirs = os.path.join(path, name), os.path.join(source, name)
        if not (os.path.isdir(ours) and os.path.lexists(os.path.join(theirs, ".git"))):
            continue
        section = key.removesuffix(".path")
        settings = f"{section}.url={theirs}", f"{section}.active=true", "protocol.file.allow=always"
        try:
            cloning = git.using(*settings, GIT_LITERAL_PATHSPECS="1")
            await cloning("submodule", "update", "--checkout", "--no-recommend-shallow", "--", name)
            if not os.path.isfile(os.path.join(ours, ".git")):
                continue
            await (inner := Git(ours, env, umask=umask))("update-ref", _START, "HEAD")
            if url := await Git(theirs, env)("config", "remote.origin.url", accept=1):
                await inner("config", "remote.origin.url", url)
            warnings += await fill(ours, theirs, env, umask)
        except CooeeError as error:
            warnings.append(well_formed(f"the submodule {name} is not checked out: {error}"))
    return warnings


async def _filled(tree: Worktree, env: dict[str, str]) -> list[str]:
    entries = await Git(tree.path, env, tree.own)("ls-files", "-z", "--stage")
    return await asyncio.to_thread(lambda: list(_with_files(tree.path, entries)))


def _with_files(top: str, entries: str) -> Iterator[str]:
    for entry in ("\0" + entries).split("\0" + "160000 ")[1:]:
        name = entry.partition("\0")[0].partition("\t")[2]
        if os.path.isdir(path := os.path.join(top, name)) and os.listdir(path):
            yield name


async def checkouts(tree: Worktree, env: dict[str, str]) -> list[Worktree]:
    """Each that has files, at any depth, as a tree of its own."""
    return (await survey(tree, env))[0]


async def survey(tree: Worktree, env: dict[str, str]) -> tuple[list[Worktree], list[str]]:
    """Its submodules' checkouts, and the paths of any whose git folder is not among the tree's.
    An agent may have written such a one's settings, so git is not run there."""
    found, strays = [], []
    modules = os.path.realpath(os.path.join(tree.own, "modules")) + os.sep
    for name in await _filled(tree, env):
        path = os.path.join(tree.path, name)
        if not (own := repositories.identity(path)).startswith(modules):
            strays.append(path)
            continue
        origin = os.path.join(tree.origin, name)
        part = structs.replace(tree, path=path, own=own, shared=own, origin=origin)
        inner, others = await survey(part, env)
        found += [part, *inner]
        strays += others
    return found, strays


async def uncommitted(tree: Worktree, env: dict[str, str]) -> str | None:
    """The path of one with a changed file. The tree's own commit can only name its last commit."""
    options = "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty"
    for part in await _declared(tree, env):
        if await Git(part.path, env, part.own)("status", *options):
            return os.path.relpath(part.path, tree.path)
    return None


async def share_commits(tree: Worktree, env: dict[str, str], for_good: bool) -> None:
    """Gives the repository's own submodules the commits that the tree's are on, or a merge would
    name commits that nobody else has. Only `for_good` does a ref keep them."""
    for part in await _declared(tree, env):
        if not os.path.lexists(os.path.join(part.origin, ".git")):
            continue
        ours = Git(part.path, env, part.own)
        if head := await ours("rev-list", "-1", "HEAD", "--not", "--remotes", "--"):
            theirs = Git(part.origin, env).using("protocol.file.allow=always")
            options = "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"
            await theirs("fetch", "--quiet", "--no-auto-gc", *options, part.own, "HEAD")
            if for_good:
                await theirs("update-ref", _MERGED + head, head)


async def _declared(tree: Worktree, env: dict[str, str]) -> list[Worktree]:
    """`checkouts` lists the whole index, which most repositories can be spared."""
    return await checkouts(tree, env) if os.path.isdir(os.path.join(tree.own, "modules")) else []


def _git_folders(own: str) -> Iterator[str]:
    """Also of those that are no longer checked out. A submodule's name may have slashes."""
    below = glob.glob(os.path.join(glob.escape(own), "modules", "*"), include_hidden=True)
    for folder in below:
        if os.path.isfile(os.path.join(folder, "HEAD")):
            yield from (folder, *_git_folders(folder))
        else:
            below += glob.glob(os.path.join(glob.escape(folder), "*"), include_hidden=True)


async def own_commits(tree: Worktree, env: dict[str, str]) -> list[str]:
    """In words, those that would go with the tree, since the repository's copy lacks them."""
    found = []
    for folder in _git_folders(tree.own) if tree.own else ():
        name = os.path.relpath(folder, os.path.join(tree.own, "modules"))
        git = Git(folder, env, folder)  # whose checkout may be gone
        mine = (await git("rev-list", "--all", "--not", "--remotes", "--tags", "--")).split()
        if mine and os.path.isdir(other := os.path.join(tree.shared, "modules", name)):
            theirs = set((await Git(other, env, other)("rev-list", "--all", "--")).split())
            mine = [each for each in mine if each not in theirs]
        if mine:
            found.append(
                f"the submodule {name} has {count(len(mine), 'commit')} found nowhere else"
            )
    return found
