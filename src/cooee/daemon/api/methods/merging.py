"""Methods that land a session's change."""

from typing import Annotated

from msgspec import Meta

from cooee.core import records
from cooee.daemon.api.methods.table import Call, One, method
from cooee.daemon.merging import candidates, merges, requests
from cooee.daemon.review import progress


class Reviewed(One):
    tree: Annotated[str, Meta(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?\Z")] | None = None


@method("merge/plan", public=False)
async def plan(call: Call, params: Reviewed) -> records.MergePlan:
    live = call.session(params.session)
    return await call.services.merges.plan(live, params.tree, len(progress.load(live).notes))


class Merge(Reviewed):
    squash: bool = False
    message: str = ""


@method(merges.METHOD, changes=True)
async def merge(call: Call, params: Merge) -> records.Merged:
    """Merges its worktree into the branch that it came from, once the check has passed on the
    result. `message` also commits what is uncommitted. Refused unless its files are `tree`, which
    by default is what `session/diff` last showed the person. Only for the person."""
    call.actor.require_person("merge")
    tree = candidates.worktree_of(live := call.session(params.session))
    env = await call.caller.environment(None, tree.origin)
    wish = merges.Wish(call.key, params.tree, params.squash, params.message, env)
    return await call.services.merges.merge(call.actor, live, wish)


@method("session/mend", changes=True)
async def mend(call: Call, params: One) -> records.Sent:
    """Asks the agent to resolve its conflicts, or to fix what made its check fail."""
    live = call.session(params.session)
    return await requests.mend(call.services.sessions, call.actor, live, call.key)


@method("session/pull_request", changes=True)
async def pull_request(call: Call, params: One) -> records.Sent:
    """Asks the agent to open one. The address in its answer becomes `worktree.pull_request`."""
    live = call.session(params.session)
    return await requests.open_pull_request(call.services.sessions, call.actor, live, call.key)
