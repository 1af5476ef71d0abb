"""Trees and branches that have outlived their sessions, and refs to discarded work."""

import contextlib
import glob
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from cooee.core import records
from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.text import well_formed
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.worktrees import discarding, layouts, removing
from cooee.system import repositories
from cooee.system.git import Git
from cooee.system.paths import Paths

_REMEMBERED, _OFFERED = 200, 5  # removed trees: in all, and to `cooee adopt` in one repository


class _Removed(Struct, frozen=True):
    shared: str
    at: float


class Leftovers:
    """git knows what is left. The store only says which repositories to ask, and where each branch
    came from, so what an earlier version left is found too."""

    def __init__(self, paths: Paths, store: Store, sessions: Mapping[str, LiveSession]) -> None:
        self._paths, self._sessions = paths, sessions
        self._noted = StoredDict(store, "left worktrees", Worktree)
        self._removed = StoredDict(store, "removed worktrees", _Removed)  # by the session's folder
        self._starting: list[str] = []

    def note(self, tree: Worktree) -> None:
        """Before its session goes."""
        self._noted.put(tree.path, tree)

    def note_conversation(self, cwd: str, tree: Worktree) -> None:
        """Agents file a conversation under its folder, which nobody recalls once it is gone."""
        self._removed.put(cwd, _Removed(tree.shared, time.time()))
        for each in self._latest_first()[_REMEMBERED:]:
            self._removed.drop(each)

    def gone_folders(self, cwd: str) -> list[str]:
        """In which agents worked on the repository that `cwd` is in."""
        shared = repositories.identity(cwd)
        found = (each for each in self._latest_first() if self._removed[each].shared == shared)
        return [each for each in found if not os.path.isdir(each)][:_OFFERED]

    def _latest_first(self) -> list[str]:
        return sorted(self._removed, key=lambda each: -self._removed[each].at)

    @contextlib.contextmanager
    def sparing(self, session_id: str) -> Iterator[None]:
        """While a session starts, it has a tree and no record."""
        self._starting.append(session_id[:6])
        try:
            yield
        finally:
            self._starting.remove(session_id[:6])

    def in_use(self, tree: Worktree, but_for: LiveSession | None = None) -> bool:
        others = (each.session for each in self._sessions.values() if each is not but_for)
        top = os.path.realpath(tree.path)
        return any(not it.over and Path(it.cwd).resolve().is_relative_to(top) for it in others)

    def _has_session(self, tree: Worktree) -> bool:
        theirs = (it for live in self._sessions.values() if (it := live.session.worktree))
        return tree.path.endswith(tuple(self._starting)) or any(
            os.path.basename(it.path) == os.path.basename(tree.path) for it in theirs
        )

    async def survey(self, cwd: str, env: dict[str, str], prune: bool) -> list[records.Leftover]:
        """Also in the repository of `cwd`. With `prune`, those that hold no work are removed."""
        trees = glob.glob(
            os.path.join(glob.escape(self._paths.worktrees), "*/*"), include_hidden=True
        )
        recorded = [it for live in self._sessions.values() if (it := live.session.worktree)]
        recorded += self._noted.values()
        # An agent can point its tree's .git at settings of its own, so a record is trusted first.
        trees = sorted(set(trees) - {it.path for it in recorded})
        named = map(repositories.identity, (cwd, *trees))
        ours = os.path.realpath(self._paths.worktrees)
        known = {each for each in named if not Path(each).is_relative_to(ours)}
        known |= {it.shared for it in recorded}
        found: list[records.Leftover] = []
        for shared in sorted(each for each in known if os.path.isfile(os.path.join(each, "HEAD"))):
            try:
                found += await self._of_repository(shared, env, prune)
            except CooeeError as error:
                found.append(_record(shared, None, None, str(error)))
        for path in (*trees, *self._noted):
            is_cut_off = not os.path.isdir(repositories.identity(path))
            if is_cut_off and os.path.isfile(os.path.join(path, ".git")):
                why = "its repository has moved or is gone; `git worktree repair` there may help"
                found.append(_record(os.path.dirname(path), path, None, why))
        return found

    async def _of_repository(
        self, shared: str, env: dict[str, str], prune: bool
    ) -> list[records.Leftover]:
        git = Git.of_repository(shared, env)
        main = (await layouts.of(Git(shared, env).using("safe.bareRepository=all"), shared)).main
        found, trees = [], await self._trees(git, shared, main)
        for tree in trees:
            if self._has_session(tree):
                continue
            path = tree.path if os.path.lexists(tree.path) else None
            branch = tree.branch if await removing.branch_tip(tree, env) else None
            found.append(record := _record(main, path, branch, await self._why_kept(tree, env)))
            if prune and not record["holds"] and not self._has_session(tree):
                record["holds"] = (
                    "; ".join(await removing.remove(tree, env, self.in_use(tree))) or None
                )
                record["pruned"] = not record["holds"]
        refs = await discarding.expire(git)
        for ref, ends in refs.items():
            record = _record(main, None, None, "discarded work")
            found.append({**record, "ref": ref, "expires_at": ends})
        left = {os.path.basename(each) for each in (*refs, *(it.path for it in trees))}
        for path, tree in list(self._noted.items()):
            if tree.shared == shared and os.path.basename(path) not in left:
                self._noted.drop(path)
        return found

    async def _why_kept(self, tree: Worktree, env: dict[str, str]) -> str:
        if os.path.lexists(tree.path) and self.in_use(tree):
            return "a session works in it"
        if tree.own and os.path.exists(os.path.join(tree.own, "locked")):
            return "it is locked; see `git worktree unlock`"
        try:
            work = await removing.only_in_tree(tree, env)
            return work[0].words if work else await removing.only_on_branch(tree, env)
        except (CooeeError, OSError) as error:
            return str(error)

    async def _trees(self, git: Git, shared: str, main: str) -> list[Worktree]:
        """With or without a session. None that is checked out in a folder that is not cooee's."""
        noted = {
            os.path.basename(it.path): it for it in self._noted.values() if it.shared == shared
        }
        ours, found = os.path.realpath(self._paths.worktrees), {}

        def add(path: str, own: str) -> None:
            known = noted.get(name := os.path.basename(path))
            found[name] = Worktree(
                path=path,
                own=own,
                shared=shared,
                origin=main,
                branch=known.branch if known else f"cooee/{name}",
                base=known.base if known else "HEAD",
                source=known.source if known else "",
                continued=bool(known and known.continued),
            )

        elsewhere = set()
        for link in glob.glob(os.path.join(glob.escape(shared), "worktrees", "*", "gitdir")):
            own = os.path.dirname(link)
            with contextlib.suppress(OSError):
                named = os.fsdecode(Path(link).read_bytes()).removesuffix("\n")
                path = os.path.realpath(os.path.dirname(os.path.join(own, named)))
                if Path(path).is_relative_to(ours):
                    add(path, own)
                else:
                    elsewhere.add(os.path.basename(path))
        patterns = "refs/heads/cooee/*", *(f"refs/heads/{it.branch}" for it in noted.values())
        listed = await git("for-each-ref", "--format=%(refname)%00%(worktreepath)%00", *patterns)
        for line in filter(None, listed.removesuffix("\0").split("\0\n")):
            ref, _, checkout = line.partition("\0")
            name = ref.removeprefix("refs/heads/")[len("cooee/") :]
            if (
                name not in (*found, *elsewhere)
                and not checkout
                and (name in noted or _is_ours(name))
            ):
                add(os.path.join(ours, os.path.basename(main), name), "")
        return list(found.values())


def _is_ours(name: str) -> bool:
    """It ends in the start of a session's id, unlike a branch that the person named cooee/…."""
    return bool(re.fullmatch(r"([a-z0-9-]+-)?[0-9a-f]{6}", name))


def _record(main: str, path: str | None, branch: str | None, holds: str) -> records.Leftover:
    return {
        "repository": well_formed(main),
        "path": path and well_formed(path),
        "branch": branch,
        "holds": well_formed(holds) or None,
        "ref": None,
        "expires_at": None,
        "pruned": False,
    }
