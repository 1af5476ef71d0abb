"""The method that starts a session."""

from typing import Annotated

from msgspec import Meta

from cooee.core import records
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.sessions import starting
from cooee.daemon.state import show

Cells = Annotated[int, Meta(ge=1, le=1000)]


class StartParams(Params):
    command: Annotated[list[str], Meta(min_length=1)]
    cwd: str | None = None
    name: str | None = None
    prompt: str | None = None
    agent: str | None = None
    env: dict[str, str] | None = None
    size: tuple[Cells, Cells] = (120, 40)
    attached: bool = False
    worktree: bool = False
    host: str | None = None


@method("session/start", changes=True)
async def start(call: Call, params: StartParams) -> records.Started:
    """Starts a session. `cwd` and `env` default to the calling process's; `size` is columns and
    rows. With `attached`, its output waits up to 3 s for a terminal to attach. A command that
    resumes a conversation is refused while another process has that open; with `attached`, the
    session that has it is returned instead. With `worktree`, it gets a git worktree and
    a branch. On a `host`, it gets the login shell's environment there, and `cwd` counts from the
    home folder."""
    return await launch(call, params)


async def launch(call: Call, params: StartParams, adopted: str | None = None) -> records.Started:
    cwd = call.caller.folder(params.cwd)
    request = starting.Request(
        key=call.key,
        command=params.command,
        cwd=cwd,
        env=await call.caller.environment(params.env, cwd),
        inherited=await call.caller.inherited(call.inherited, cwd),
        name=params.name,
        agent=params.agent,
        prompt=params.prompt,
        size=params.size,
        attached=params.attached,
        worktree=params.worktree,
        adopted=adopted,
    )
    live, warnings = await starting.start(call.services.sessions, call.actor, request)
    return {**show.session(live.ledger), "warnings": warnings}
