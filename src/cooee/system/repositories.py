"""Which repository a folder is in, told from its files, since running git takes too long."""

import os
from pathlib import Path


def _line(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return os.fsdecode(file.readline(4096)).strip().replace("\0", "")
    except OSError:
        return ""


def identity(folder: str) -> str:
    """The same in all of a repository's worktrees: git's common folder. Outside any, `folder`."""
    start = Path(os.path.realpath(folder.replace("\0", "")))
    for top in (start, *start.parents):
        if os.path.lexists(own := top / ".git"):
            if link := _line(own).removeprefix("gitdir: "):
                own = top / link
            return os.path.realpath(own / _line(own / "commondir"))
    return str(start)


class Tree:
    """One working tree of a repository. `core/rules/matching.py` says what each member means."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.repository, self.is_linked = _repository_of(Path(top))

    def inner(self, path: str) -> str | None:
        if (real := os.path.realpath(path)) == self.top:
            return "."
        is_own = real.startswith(self.top + os.sep) and _top_of(real, self.top) == self.top
        return real[len(self.top) + 1 :] if is_own else None

    def is_alias(self, path: str, names: frozenset[str]) -> bool:
        real = os.path.realpath(path)
        if os.path.exists(real) and (not os.path.isfile(real) or os.stat(real).st_nlink > 1):
            return True
        named = [Path(self.top, it) for it in os.listdir(self.top) if it.casefold() in names]
        named += [inside for it in named if it.is_dir() for inside in it.iterdir()]
        return any(Path(real).is_relative_to(os.path.realpath(it)) for it in named)


def tree_of(folder: str) -> Tree | None:
    top = _top_of(os.path.realpath(folder))
    return Tree(top) if top else None


def _top_of(real: str, known: str = "") -> str | None:
    while real != known and not os.path.lexists(f"{real}/.git"):
        if real == (real := os.path.dirname(real)):
            return None
    return real


def _repository_of(top: Path) -> tuple[str, bool]:
    """Its main checkout, or else git's folder; and whether `top` is a linked worktree. Any folder
    can claim to be one, so the repository must name it too."""
    if not (link := _line(top / ".git").removeprefix("gitdir: ")):
        return str(top), False
    own = Path(os.path.realpath(top / link))
    if not (shared := _line(own / "commondir")):  # a submodule
        return str(top if own.name == ".git" else own), False
    common = Path(os.path.realpath(own / shared))
    named = os.path.realpath((own / _line(own / "gitdir")).parent)
    if own.parent != common / "worktrees" or named != str(top):
        return str(top), False
    return str(common.parent if common.name == ".git" else common), True
