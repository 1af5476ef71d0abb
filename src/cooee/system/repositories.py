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
