"""Asking a session's agent to mend its change, or to open a pull request for it."""

from cooee.core import landing, records
from cooee.core.actor import Actor
from cooee.core.errors import CooeeError
from cooee.core.model import Prompt
from cooee.daemon.jobs import checks
from cooee.daemon.sessions import preconditions, sending
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession


async def mend(sessions: Sessions, actor: Actor, live: LiveSession, key: str) -> records.Sent:
    if live.prompt(key):  # a repeat, by when there may be nothing left to mend
        return await sending.send(actor, live, "", False, key)
    tree, check = await _tree(sessions, live), live.session.check
    if not landing.needs_mending(tree):
        raise CooeeError(f"{live.session.name!r} has no conflict and no failed check")
    parts = [] if landing.can_merge(tree) else [landing.conflict_prompt(tree)]
    if check and check.state == "failed":
        job = next((it for it in live.ledger.all_jobs() if it.id == check.job), None)
        parts.append(checks.prompt(live, check, job))
    return await sending.send(actor, live, "\n\n".join(parts), False, key)


async def open_pull_request(
    sessions: Sessions, actor: Actor, live: LiveSession, key: str
) -> records.Sent:
    if not live.prompt(key):
        if (tree := await _tree(sessions, live))["status"] in ("empty", "merged"):
            raise CooeeError(f"{live.session.name!r} has no change that {tree['base']} lacks")
        preconditions.reachable(live)
        with live.change():
            text = landing.pull_request_prompt(tree)
            sending.add_prompt(live, Prompt(id=key, text=text, origin=actor.origin))
            live.session.wants_link = True
    return await sending.send(actor, live, "", False, key)


async def _tree(sessions: Sessions, live: LiveSession) -> records.Worktree:
    if live.session.agent == "plain":  # a shell would run the prompt's words
        raise CooeeError(f"{live.session.name!r} is not an agent, so it cannot be asked")
    await sessions.trees.fresh([live])
    if not (tree := show.worktree(live.session)):
        raise CooeeError(f"{live.session.name!r} has no worktree")
    return tree
