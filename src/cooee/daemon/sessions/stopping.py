"""Stopping a session, and removing it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cooee.core import records
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.core.session import endings
from cooee.daemon.sessions import preconditions
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import paced
from cooee.daemon.worktrees import changes, discarding, removing
from cooee.system import processes

T = TypeVar("T")
log = logging.getLogger(__name__)
_EXIT_TIME = 0.0002  # of one process


async def stop(sessions: Sessions, live: LiveSession, to_remove: bool = False) -> bool:
    """Ends the program, then all that it started and left behind. False if the disk is full: the
    processes are gone all the same, and the record follows once there is room."""
    preconditions.known_protocol(live)
    async with live.process_lock:
        membership, is_stored = sessions.membership, True
        # Once the holder has left, they are harder to find.
        started = [] if live.session.ended else await membership.leftovers(live)
        # One that is over may have a prompt that a resume would send.
        if not live.removed and (to_remove or not live.session.over or live.ledger.prompts):
            is_stored = live.insist_or_owe(lambda: endings.stop(live.ledger, to_remove))
        if not is_stored:
            sessions.store_later(live)
            await processes.end(filter(None, [live.session.process]))
        elif not await live.watch.until(lambda: live.session.ended, 2 * processes.STOP_GRACE):
            await processes.end(filter(None, [live.session.process]))
            await sessions.end_holder(live)  # which does not respond
            is_stored = await live.watch.until(lambda: live.session.ended, processes.STOP_GRACE)
        # Most are on their way out. A thread that looked at each meanwhile would lose its core to
        # them while it holds the interpreter, and the loop would wait for that.
        await asyncio.sleep(min(len(started) * _EXIT_TIME, 0.5))
        ours = membership.ours()
        await processes.end(each for each in started if each.pid not in ours)
        await processes.end_all(lambda: membership.leftovers(live))
    return is_stored


async def remove(sessions: Sessions, actor: Actor, live: LiveSession) -> list[str]:
    """What was kept of its worktree, and why."""

    async def unless_it_holds_work(tree: Worktree, env: dict[str, str]) -> list[str]:
        if kept := await removing.remove(tree, env, sessions.leftovers.in_use(tree, live)):
            sessions.leftovers.note(tree)
        return kept

    return await _remove(sessions, actor, live, unless_it_holds_work) or []


async def discard(sessions: Sessions, actor: Actor, live: LiveSession) -> records.Discarded:
    """Removes it with all that its worktree holds."""
    actor.require_person("discard work")

    def refuse_if_used(tree: Worktree | None) -> None:
        if tree and sessions.leftovers.in_use(tree, live):
            raise CooeeError(f"cannot discard {tree.branch}: {removing.IN_USE}; stop that first")

    async def with_its_work(tree: Worktree, env: dict[str, str]) -> records.Discarded:
        refuse_if_used(tree)
        sessions.leftovers.note(tree)
        return await discarding.discard(tree, env)

    refuse_if_used(live.session.worktree)  # before it is stopped for nothing
    done = await _remove(sessions, actor, live, with_its_work)
    return done or {"saved": [], "lost": [], "ref": None}


async def _remove(
    sessions: Sessions,
    actor: Actor,
    live: LiveSession,
    remove_tree: Callable[[Worktree, dict[str, str]], Awaitable[T]],
) -> T | None:
    """The log says who did it, as nothing else is left to tell."""
    if live.ledger.awaits_person:  # or it could take the conversation up anew, with a "Yes"
        actor.require_person("remove a session that waits on an [irreversible] question")
    try:
        is_stored = await stop(sessions, live, to_remove=True)
        await sessions.jobs.stop_all(live)
        if not is_stored:
            raise CooeeError(
                f"{live.session.name!r} is stopped; remove it again once the disk has room"
            )
        await sessions.holder_gone(live)
        async with live.process_lock:
            if live.removed:  # another call was first
                return None
            outcome = None
            if tree := live.session.worktree:
                outcome = await remove_tree(tree, changes.environment(sessions.paths, live))
                if live.session.conversation:
                    sessions.leftovers.note_conversation(live.session.cwd, tree)
            await _shed_prompts(live)
            await sessions.shed_history(live)
            if not live.removed:
                sessions.note_removal(live)
                await sessions.discard(live)
        log.info("session %s was removed (by: %s)", live.id, actor.origin)
    except Exception:
        if not live.removed:
            sessions.call_off_removal(live)
        raise
    return outcome


async def _shed_prompts(live: LiveSession) -> None:
    """One at a time, since deleting a text takes time by its length."""
    async for key in paced([each.id for each in live.ledger.prompts]):
        if not live.removed and (prompt := live.ledger.prompt(key)):
            with live.change(deliver=False):
                live.ledger.mark(prompt, "failed", endings.NOT_TAKEN)
