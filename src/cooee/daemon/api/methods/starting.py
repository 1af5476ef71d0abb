"""The method that starts a session."""

from typing import Annotated

from msgspec import Meta

from cooee import agents
from cooee.core import limits, presets, records
from cooee.core.errors import BAD_PARAMS, CooeeError
from cooee.daemon import configuration
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.sessions import bases, starting
from cooee.daemon.state import show

Cells = Annotated[int, Meta(ge=1, le=1000)]


class Common(Params):
    """What the sessions of a group share."""

    cwd: str | None = None
    name: str | None = None
    prompt: str | None = None
    env: dict[str, str] | None = None
    size: tuple[Cells, Cells] = (120, 40)
    base: str | None = None
    after: Annotated[list[str], Meta(max_length=limits.AFTER)] = []
    host: str | None = None


class StartParams(Common):
    command: list[str] = []
    preset: str | None = None
    agent: str | None = None
    attached: bool = False
    worktree: bool = False
    branch: str | None = None


@method("session/start", changes=True)
async def start(call: Call, params: StartParams) -> records.Started:
    """Starts a session. `cwd` and `env` default to the calling process's; `size` is columns and
    rows. With `attached`, its output waits up to 3 s for a terminal to attach. A command that
    resumes a conversation is refused while another process has that open; with `attached`, the
    session that has it is returned instead. With `worktree`, it gets a git worktree and
    a branch. So it does with a `base`, which is a ref or a session to begin from, or with an
    existing `branch` to continue. A `preset`'s words go before those of `command`. On a `host`, it
    gets the login shell's environment there, and `cwd` counts from the home folder. With `after`,
    or past `max_working`, it may be queued: `waits` is then set, and `note` says why."""
    if params.preset is not None:
        own = configuration.of_user(call.services.paths)
        preset = presets.command(params.preset, own.presets, agents.REAL, own.warnings)
        params.command = [*preset, *params.command]
    if not params.command:
        raise CooeeError("give a `command`, or a `preset`", BAD_PARAMS)
    return await launch(call, params)


async def launch(
    call: Call, params: StartParams, adopted: str | None = None, group: str | None = None
) -> records.Started:
    sessions, cwd = call.services.sessions, call.caller.folder(params.cwd)
    env = await call.caller.environment(params.env, cwd)
    base, cwd = await bases.read(sessions, call.key, cwd, env, params.base, params.branch)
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
        worktree=params.worktree or base != bases.Base(),
        base=base,
        group=group,
        after=params.after,
        adopted=adopted,
        parent=call.caller.inside.id if call.caller.inside else None,
    )
    live, warnings = await starting.start(sessions, call.services.starts, call.actor, request)
    return {**show.session(live.ledger), "warnings": warnings}
