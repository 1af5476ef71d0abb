"""Methods that clean up worktrees."""

from cooee.core import records
from cooee.daemon.api.methods.table import Call, One, Params, method
from cooee.daemon.sessions import stopping
from cooee.daemon.state import show
from cooee.daemon.worktrees import changes, discarding


@method("worktree/look", public=False)
async def look(call: Call, params: One) -> records.Session:
    """`session/get`, which waits for the worktree's state however long that takes."""
    await call.services.sessions.trees.fresh([live := call.session(params.session)])
    return show.session(live.ledger)


@method("worktree/losses", public=False)
async def losses(call: Call, params: One) -> records.Losses:
    """What `session/discard` would take now."""
    live = call.session(params.session)
    if not (tree := live.session.worktree):
        return {"saved": [], "lost": []}
    return await discarding.losses(tree, changes.environment(call.services.paths, live))


@method("session/discard", changes=True)
async def discard(call: Call, params: One) -> records.Discarded:
    """Removes the session with its worktree and branch, whatever they hold. `ref` keeps what is
    `saved` for 30 days. What is `lost`, such as ignored files, is gone. Only for the person."""
    return await stopping.discard(call.services.sessions, call.actor, call.session(params.session))


class Where(Params):
    cwd: str | None = None
    env: dict[str, str] | None = None
    host: str | None = None


async def _survey(call: Call, params: Where, prune: bool) -> list[records.Leftover]:
    env = await call.caller.environment(params.env, cwd := call.caller.folder(params.cwd))
    return await call.services.sessions.leftovers.survey(cwd, env, prune)


@method("worktree/list")
async def leftovers(call: Call, params: Where) -> list[records.Leftover]:
    """Trees and branches that have outlived their sessions, and refs to discarded work. `holds`
    says why one is not safe to prune. The repository of `cwd` is searched too."""
    return await _survey(call, params, prune=False)


@method("worktree/prune", changes=True)
async def prune(call: Call, params: Where) -> list[records.Leftover]:
    """The same list, after removing those that hold nothing. They are `pruned`."""
    return await _survey(call, params, prune=True)
