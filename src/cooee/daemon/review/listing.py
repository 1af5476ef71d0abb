"""The commits and the files of a change. Only git's plumbing is used, which ignores most of the
user's diff settings."""

import asyncio
import hashlib
import os
import re

from msgspec import Struct

from cooee.core import limits
from cooee.core.records import ChangedFile, Commit
from cooee.core.text import one_line, well_formed
from cooee.daemon.worktrees.changes import Change
from cooee.system.git import Git
from cooee.system.threads import give_way

COMPARING = "-r", "--find-renames", "-l1000", "--ignore-submodules=none"
_STATUS = {"A": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE, _LINK, _EXECUTABLE, _ABSENT = "160000", "120000", "100755", "000000"
_GENERATED = re.compile(
    r"(^|/)(go\.sum|npm-shrinkwrap\.json)$|[.-]lock(\.json|\.yaml|\.hcl)?$"
    r"|\.min\.(js|css)$|\.(js|css)\.map$|\.pb\.go$|_pb2\.pyi?$"
)


class Listing(Struct):
    files: list[ChangedFile] = []
    names: list[str] = []  # as the system has them, which may not be UTF-8
    more: int = 0
    added: int = 0
    removed: int = 0


def reader(change: Change) -> Git:
    """For comparing objects. It has no index, which git would read whole for nothing."""
    return change.git.using(
        "diff.suppressBlankEmpty=false", GIT_INDEX_FILE=os.path.join(change.objects, "no-index")
    )


async def commits(change: Change) -> list[Commit]:
    """The newest first, and one more than are shown."""
    if not change.head or change.head == change.since:
        return []
    options = f"-{limits.DIFF_COMMITS + 1}", "--format=%H %<(200,trunc)%s", "--encoding=UTF-8"
    span = change.head, *([f"^{change.since}"] if change.since else [])
    listed = await change.git("rev-list", *options, *span, "--")
    rows = (row.partition(" ") for row in listed.split("\n") if not row.startswith("commit "))
    return [{"id": row[0], "subject": one_line(row[2])} for row in rows if row[0]]


async def files(change: Change, base: str, tree: str) -> Listing:
    git = reader(change).using(f"core.bigFileThreshold={limits.DIFFED_FILE}")
    told = await git("diff-tree", "-z", "--raw", "--numstat", *COMPARING, base, tree)
    listing = await asyncio.to_thread(_parse, told)
    if listing.files:
        asked = "--stdin", "linguist-generated", "filter"
        told = await git("check-attr", "-z", *asked, given="\0".join(listing.names))
        await asyncio.to_thread(_fold, listing, told.split("\0"))
    return listing


def _parse(told: str) -> Listing:
    """Each file's modes and ids come first, and then each one's counts, in the same order."""
    listing, fields, counted = Listing(), iter(told.split("\0")), 0
    for field in filter(None, fields):
        give_way()
        if field.startswith(":"):
            old_name = next(fields) if field.split()[4].startswith("R") else None
            name = next(fields)
            if len(listing.files) < limits.DIFF_FILES:
                listing.files.append(_file(field, old_name, name))
                listing.names.append(name)
            else:
                listing.more += 1
            continue
        plus, minus, name = field.split("\t", 2)
        if not name:  # a rename's two names follow
            next(fields), next(fields)
        added, removed = (0, 0) if plus == "-" else (int(plus), int(minus))
        listing.added, listing.removed = listing.added + added, listing.removed + removed
        for file in listing.files[counted : counted + 1]:
            file["added"], file["removed"] = added, removed
            file["folded"] = file["folded"] or ("binary" if plus == "-" else None)
        counted += 1
    return listing


def _file(raw: str, old_name: str | None, name: str) -> ChangedFile:
    old_mode, mode, old, new, letter = raw[1:].split()
    is_submodule, detail = _SUBMODULE in (old_mode, mode), None
    if is_submodule:
        detail = " → ".join(each[:7] for each in (old, new) if each.strip("0"))
    elif _LINK in (old_mode, mode):
        detail = "link" if mode in (_LINK, _ABSENT) else "no longer a link"
    elif mode not in (old_mode, _ABSENT) and _EXECUTABLE in (old_mode, mode):
        detail = "executable" if mode == _EXECUTABLE else "no longer executable"
    return {
        "id": hashlib.sha256(os.fsencode(f"{mode} {new} {name}")).hexdigest()[:16],
        "path": _shown(name),
        "old_path": old_name and _shown(old_name),
        "status": _STATUS.get(letter[0], "changed"),
        "added": 0,
        "removed": 0,
        "folded": "submodule" if is_submodule else None,
        "detail": detail,
        "old": None if old_mode in (_ABSENT, _SUBMODULE) else old,
        "new": None if mode in (_ABSENT, _SUBMODULE) else new,
        "seen": False,
    }


def _shown(name: str) -> str:
    return well_formed(os.fsencode(name).decode(errors="backslashreplace"))


def _fold(listing: Listing, attributes: list[str]) -> None:
    """`attributes` has a name, an attribute and its value, twice for each file."""
    for file, generated, kept_by in zip(
        listing.files, attributes[2::6], attributes[5::6], strict=True
    ):
        give_way()
        if file["folded"] == "submodule":
            continue
        if kept_by == "lfs":
            file["folded"] = "lfs"
        elif generated in ("set", "true") or (
            generated == "unspecified" and _GENERATED.search(file["path"])
        ):
            file["folded"] = "generated"
        elif file["added"] + file["removed"] > limits.FOLDED_LINES:
            file["folded"] = "large"
