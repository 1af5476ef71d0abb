"""Where a repository's parts are, in any layout that git has."""

import os

from msgspec import Struct

from cooee.system import repositories
from cooee.system.git import Git


class Layout(Struct, frozen=True):
    top: str | None  # of the checkout that was asked about. None in a bare repository
    shared: str  # git's common folder
    main: str  # what a person would call the repository: its first checkout, if it has one


async def of(git: Git, folder: str) -> Layout:
    """`git` runs in `folder`."""
    shared = os.path.realpath(os.path.join(folder, await git("rev-parse", "--git-common-dir")))
    has_files = await git("rev-parse", "--is-inside-work-tree") == "true"
    top = await git("rev-parse", "--show-toplevel") if has_files else None
    if top and os.path.realpath(await git("rev-parse", "--absolute-git-dir")) == shared:
        return Layout(top, shared, top)
    config = os.path.join(shared, "config")
    if named := await git("config", "--file", config, "core.worktree", accept=1):  # a submodule
        return Layout(top, shared, os.path.realpath(os.path.join(shared, named)))
    above = os.path.dirname(shared)  # it has a .git, or a .git file that names a bare repository
    is_inside = os.path.lexists(f"{above}/.git") and repositories.identity(above) == shared
    return Layout(top, shared, above if is_inside else shared)
