"""What follows a turn in a worktree: its check, and the link of a pull request that it opened."""

import contextlib
from functools import partial

from cooee.core import landing
from cooee.core.errors import CooeeError
from cooee.core.model import Check
from cooee.daemon import configuration
from cooee.daemon.jobs import checks
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import Tasks
from cooee.daemon.worktrees.measuring import Measure


class TurnEnds:
    def __init__(self, sessions: Sessions, tasks: Tasks) -> None:
        self._paths, self._tasks = sessions.paths, tasks
        sessions.after_change.append(self._tend)
        sessions.trees.on_measured = self._on_measured

    def _tend(self, live: LiveSession) -> None:
        if not live.removed and _is_outdated(live):
            self._tasks.start(live.persist(partial(_drop_if_outdated, live)))

    async def _on_measured(self, live: LiveSession, found: Measure, as_of: float) -> None:
        """Before the measure is stored, which the turn's alert and `cooee wait` wait for."""
        it, turn = live.session, live.ledger.turn
        if it.state not in ("done", "idle") or as_of != it.changed_at or it.removing:
            return
        if it.wants_link and turn and (link := landing.link_in(turn.answer or "")):
            await live.persist(partial(_note_link, live, link))
        if it.check and it.check.state == "failed" and found.state.status in ("empty", "merged"):
            await live.persist(partial(checks.drop, live))
        if it.check and (it.check.state != "passed" or it.check.tree == found.tree):
            return
        if it.tree_state and it.tree_state.as_of == as_of:  # a later look, not a turn's end
            return
        settings = configuration.for_repository(self._paths, it.cwd)
        has_change = found.state.status in ("uncommitted", "ready", "conflicts")
        if has_change and settings.worktree_check.strip() and (turn or it.state == "done"):
            check = Check(
                job=checks.new_id(),
                command=settings.worktree_check,
                tree=found.tree,
                fix_attempts=settings.worktree_fix_attempts,
            )
            with contextlib.suppress(CooeeError, OSError):  # as at the limit of jobs
                await live.persist(partial(self._start, live, check))
        elif it.check:
            await live.persist(partial(checks.drop, live))

    def _start(self, live: LiveSession, check: Check) -> None:
        if (turn := live.ledger.turn) and turn.origin == "person":
            live.session.fixes = 0
        if tree := live.session.worktree:
            checks.start(self._paths, live, check, tree.path)


def _is_outdated(live: LiveSession) -> bool:
    """One that has passed is kept, to spare a run after a turn that changes nothing."""
    check = live.session.check
    return bool(check and check.state != "passed" and live.session.state == "working")


def _drop_if_outdated(live: LiveSession) -> None:
    if _is_outdated(live):
        checks.drop(live)


def _note_link(live: LiveSession, link: str) -> None:
    live.session.pull_request, live.session.wants_link = link, False
