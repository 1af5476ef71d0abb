"""Looking at a session's change, and marking its files as seen."""

import asyncio
import contextlib
from weakref import WeakKeyDictionary

from cooee.core import limits, records
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.text import well_formed
from cooee.daemon.review import listing, progress
from cooee.daemon.review.highlighter import Highlighter
from cooee.daemon.state.live import LiveSession
from cooee.daemon.worktrees import changes, comparing
from cooee.daemon.worktrees.changes import Change
from cooee.system.paths import Paths

_KEPT_LISTINGS = 4
_NAMED = 5  # of the files that are left out


class Reviews:
    def __init__(self, paths: Paths) -> None:
        self.highlighter = Highlighter()
        self.sending = WeakKeyDictionary[LiveSession, asyncio.Lock]()
        self._paths = paths
        self._listings: dict[tuple[str, str, str], listing.Listing] = {}

    async def current(self, live: LiveSession) -> Change:
        return await changes.of(self._paths, live)

    async def last(self, live: LiveSession) -> Change:
        """With no new look at the files, if there has been one. It can read any object."""
        return changes.latest.get(live) or await self.current(live)

    async def files(self, change: Change, base: str, tree: str) -> listing.Listing:
        if (key := (change.objects, base, tree)) not in self._listings:
            self._listings[key] = await listing.files(change, base, tree)
            for old in list(self._listings)[:-_KEPT_LISTINGS]:
                del self._listings[old]
        return self._listings[key]

    async def diff(self, live: LiveSession, only_new: bool, fresh: bool) -> records.Diff:
        change = await (self.current if fresh else self.last)(live)
        reviewed = progress.load(live).reviewed
        earlier = await _on_todays_base(change, reviewed) if only_new and reviewed else None
        base = earlier or change.base
        found, commits = await asyncio.gather(
            self.files(change, base, change.tree), listing.commits(change)
        )
        so_far = progress.load(live)
        seen = set(so_far.seen)
        return {
            "session": live.id,
            "folder": well_formed(change.top),
            "shared": not live.session.worktree,
            "base": base,
            "tree": change.tree,
            "uncommitted": bool(found.files) and change.tree != change.head_tree,
            "has_new": bool(reviewed and reviewed.tree != change.tree),
            "only_new": bool(earlier),
            "commits": commits[: limits.DIFF_COMMITS],
            "more_commits": len(commits) > limits.DIFF_COMMITS,
            "files": [{**it, "seen": True} if it["id"] in seen else it for it in found.files],
            "more_files": found.more,
            "added": found.added,
            "removed": found.removed,
            "left_out": list(map(well_formed, change.left_out[:_NAMED])),
            "more_left_out": max(0, len(change.left_out) - _NAMED),
            "notes": so_far.notes,
        }

    async def mark(
        self, actor: Actor, live: LiveSession, base: str, tree: str, file: str, seen: bool
    ) -> None:
        """`base` and `tree` are those on show. Once all their files are seen, that is a review."""
        actor.require_person("mark a file as seen")
        change = await self.last(live)
        ids = {each["id"] for each in (await self.files(change, base, tree)).files}
        if file not in ids:
            raise CooeeError("that file is not in its change; look at the change again")
        so_far = progress.load(live)
        others = [each for each in so_far.seen if each != file][-2 * limits.DIFF_FILES :]
        so_far.seen, so_far.shown = others + [file] * seen, progress.Reviewed(change.base, tree)
        if ids <= set(so_far.seen):
            so_far.reviewed = so_far.shown
        progress.save(live, so_far)


async def _on_todays_base(change: Change, reviewed: progress.Reviewed) -> str | None:
    """What was reviewed, merged with what the branch has caught up with since, so that others'
    work does not show as new. None if git has pruned it."""
    if not (await changes.resolve(change.git, reviewed.tree))[0]:
        return None
    if reviewed.base != change.base:
        with contextlib.suppress(CooeeError):
            work = await comparing.own_commit(change.git, reviewed.tree, reviewed.base)
            if trial := await comparing.try_merge(change.git, change.base, work):
                return trial.tree
    return reviewed.tree
