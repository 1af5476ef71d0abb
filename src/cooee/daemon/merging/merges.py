"""Merging sessions, one at a time in each repository.

A merge is committed and checked in a scratch checkout, and then one step moves the branch. Each
attempt is stored before it has any effect, so whoever next takes the repository's lock can tell
whether it landed, and finish or clear away what a killed daemon left.
"""

import contextlib
import os
import secrets

from msgspec import Struct, structs

from cooee.core import limits, records
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.model import Check, Process, Worktree
from cooee.core.text import clean, one_line, well_formed
from cooee.daemon import configuration
from cooee.daemon.holders import launching
from cooee.daemon.jobs import checks
from cooee.daemon.merging import candidates, moving, scratch
from cooee.daemon.merging.candidates import Candidate
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.daemon.tasks import Tasks
from cooee.daemon.worktrees import changes, locks, submodules
from cooee.system import inherited, processes
from cooee.system.git import Git

METHOD = "session/merge"
_TRIES = 3  # the person may commit to the branch while the check runs
_MESSAGE = 1 << 16


class Wish(Struct, frozen=True):
    key: str  # the same for a repeat of the request
    tree: str | None  # the files that were reviewed
    squash: bool
    message: str
    env: dict[str, str]  # the person's


class _Attempt(Struct, frozen=True, kw_only=True):
    key: str
    session: str
    tree: Worktree
    folder: str  # of the scratch checkout
    job: str  # its check
    head: str  # the session's last commit
    squash: bool
    work: str | None = None  # `head`, or the commit of what was not committed
    result: str | None = None
    mover: Process | None = None
    checkout: str | None = None  # of the branch, which the mover changes too
    tip: str = ""  # where the branch was


class Merges:
    def __init__(self, store: Store, sessions: Sessions, tasks: Tasks) -> None:
        self._store, self._sessions, self._tasks = store, sessions, tasks
        self._paths, self._attempts = sessions.paths, StoredDict(store, "merges", _Attempt)

    def recover(self) -> None:
        async def settle(shared: str) -> None:
            async with locks.of(shared):
                await self._settle_all(shared)

        for shared in {each.tree.shared for each in self._attempts.values()}:
            self._tasks.start(settle(shared))

    async def plan(self, live: LiveSession, reviewed: str | None, notes: int) -> records.MergePlan:
        """Raises what a merge would, short of its hooks and its check."""
        tree = candidates.worktree_of(live)
        self._sessions.trees.refresh(live)
        it = await candidates.of(self._paths, live, reviewed or candidates.last_shown(live))
        await moving.checkout_of(tree, it, changes.environment(self._paths, live))
        return {
            "base": candidates.base_name(tree),
            "tree": it.change.tree,
            "commits": int(await it.change.git("rev-list", "--count", f"{it.tip}..{it.head}")),
            "uncommitted": it.is_uncommitted,
            "check": configuration.for_repository(self._paths, tree.path).worktree_check.strip(),
            "notes": notes,
        }

    async def merge(self, actor: Actor, live: LiveSession, wish: Wish) -> records.Merged:
        actor.require_person("merge")
        limits.check_text("the message", wish.message, _MESSAGE)
        if "\0" in wish.message:
            raise CooeeError("the message holds a NUL")
        tree, reviewed = candidates.worktree_of(live), wish.tree or candidates.last_shown(live)
        has_begun = any(each.key == wish.key for each in self._attempts.values())
        if not (has_begun or self._store.request(wish.key)):
            # The files are those of now, however long it waits for its turn.
            reviewed = (await candidates.unchanged(self._paths, live, reviewed)).tree
        wish = structs.replace(wish, tree=reviewed, message=clean(wish.message).strip())
        try:
            async with locks.of(tree.shared):
                return await self._in_turn(live, tree, wish)
        except OSError as error:
            raise CooeeError(well_formed(f"cannot merge: {error}")) from None
        finally:
            for other in self._sessions.trees.of_repository(tree.shared):
                self._sessions.trees.refresh(other)

    async def _in_turn(self, live: LiveSession, tree: Worktree, wish: Wish) -> records.Merged:
        await self._settle_all(tree.shared)
        for _ in range(_TRIES):
            if self._store.request(wish.key):
                break
            it = await candidates.of(self._paths, live, wish.tree)
            if it.is_uncommitted and not wish.message:
                name = live.session.name
                raise CooeeError(f"{name!r} has uncommitted work; --message TEXT commits it too")
            await moving.checkout_of(tree, it, wish.env)
            try:
                await self._attempt(live, tree, it, wish)
            except (CooeeError, OSError):
                await self._settle_all(tree.shared)
                raise
            await self._settle_all(tree.shared)
        if not (done := self._store.request(wish.key)):
            raise CooeeError(f"{candidates.base_name(tree)} keeps moving; try again")
        merged: records.Merged = done[1]  # type: ignore[assignment]
        return merged

    async def _attempt(self, live: LiveSession, tree: Worktree, it: Candidate, wish: Wish) -> None:
        """Returns if it has landed, or another has moved the branch."""
        settings = configuration.for_repository(self._paths, tree.path)
        command, recipe = settings.worktree_check.strip(), launching.recipe_of(self._paths, live.id)
        folder = os.path.join(os.path.realpath(live.folder), f"merge-{secrets.token_hex(4)}")
        attempt = _Attempt(
            key=wish.key,
            session=live.id,
            tree=tree,
            folder=folder,
            job=checks.new_id(),
            head=it.head,
            squash=wish.squash,
        )
        self._attempts.put(folder, attempt)
        place = scratch.Scratch(tree, folder, wish.env)
        set_up = scratch.SetUp(settings.worktree_setup, recipe.env, recipe.inherited, bool(command))
        await place.open(it, set_up)
        work = await place.commit_work(it, wish.message)
        if wish.squash:
            message = wish.message or await scratch.usual_message(it, live.session.name)
            result = await place.squash(it, message)
        else:
            result = await place.merge(it, work, "" if it.is_uncommitted else wish.message)
        if command:
            await place.restore(result)
            base = candidates.base_name(tree)
            check = Check(job=attempt.job, command=command, tree=it.change.tree, merged_into=base)
            await self._check(live, check, place.path)
        now = await candidates.unchanged(self._paths, live, it.change.tree)
        if (now.source_tip, now.head) != (it.tip, it.head):
            return

        checkout = await moving.checkout_of(tree, it, wish.env)
        attempt = structs.replace(attempt, work=work, result=result, checkout=checkout, tip=it.tip)

        def note(mover: Process | None) -> None:
            self._attempts.put(folder, structs.replace(attempt, mover=mover))

        umask = recipe.inherited.get("umask", inherited.USUAL_UMASK)
        told = await moving.move(tree, checkout, (it.tip, result), wish.env, umask, note)
        if told and await changes.resolve(it.change.git, tree.source) == [it.tip]:
            raise CooeeError(f"nothing was merged: {told}")

    async def _check(self, live: LiveSession, check: Check, folder: str) -> None:
        candidates.require_at_rest(live)
        with live.change():
            checks.start(self._paths, live, check, folder)
        await live.watch.until(lambda: live.removed or check.job not in live.ledger.jobs)
        candidates.require_at_rest(live)
        now = live.session.check
        if not now or now.job != check.job or not now.state:
            raise CooeeError("the check was stopped, so nothing was merged")
        if now.state != "passed":
            raise CooeeError(
                f"`{one_line(check.command)[:80]}` failed on the merged result; "
                f"`cooee job log {check.job}` shows why, and {candidates.send_back(live)}"
            )

    async def _settle_all(self, shared: str) -> None:
        """With the repository's lock."""
        for attempt in [each for each in self._attempts.values() if each.tree.shared == shared]:
            await self._settle(attempt)

    async def _settle(self, it: _Attempt) -> None:
        live = self._sessions.by_id.get(it.session)
        env = changes.environment(self._paths, live) if live else dict(os.environ)
        if it.mover:
            await processes.wait_for_exit(it.mover)
        if it.result and await _has(it.tree, it.result, env):
            with contextlib.suppress(CooeeError):  # it is merged all the same
                await _bring_along(it, env)
            with contextlib.suppress(CooeeError):
                await submodules.share_commits(it.tree, env, for_good=True)
            base = candidates.base_name(it.tree)
            merged: records.Merged = {"base": base, "commit": it.result, "squashed": it.squash}
            if not self._store.request(it.key):
                self._store.save_request(it.key, METHOD, merged)
        elif it.result and it.checkout:
            await moving.put_back(it.checkout, (it.tip, it.result), env)
        if live and (job := live.ledger.jobs.get(it.job)):
            with contextlib.suppress(CooeeError):
                await self._sessions.jobs.stop(live, job)
        await scratch.remove(it.tree.shared, it.folder, env)
        self._attempts.drop(it.folder)
        if live:
            self._sessions.trees.refresh(live)


async def _has(tree: Worktree, commit: str, env: dict[str, str]) -> bool:
    git = Git.of_repository(tree.shared, env)
    with contextlib.suppress(CooeeError):  # the branch or the repository may be gone by now
        return await git("merge-base", commit, tree.source, accept=1) == commit
    return False


async def _bring_along(it: _Attempt, env: dict[str, str]) -> None:
    """Gives the session's branch the commit of what it had not committed. No file changes."""
    if it.work and it.work != it.head:
        git = Git(it.tree.path, env, it.tree.own)
        if await changes.resolve(git, "HEAD") != [it.work]:
            await git("update-ref", "-m", "commit: cooee merge", "HEAD", it.work, it.head)
        await git("reset", "--quiet")
