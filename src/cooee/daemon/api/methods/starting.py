"""Starting a session."""

from typing import Annotated

from msgspec import Meta

from cooee import agents
from cooee.core import records
from cooee.core.model import Prompt
from cooee.core.text import clean
from cooee.daemon import configuration
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.sessions.registry import Start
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
    sessions, cwd = call.services.sessions, call.caller.folder(params.cwd)
    env = await call.caller.environment(params.env, cwd)
    adapter = agents.choose(params.command, params.agent)
    settings = configuration.load(call.services.paths, cwd, env, adapter.NAME)
    session_id, prompt = call.key[:8], None
    if params.attached:
        call.caller.require_person("attach")
    if params.prompt is not None:
        prompt = Prompt(id=call.key, text=clean(params.prompt), origin=call.caller.origin)
    if (begun := sessions.by_id.get(session_id)) and begun.session.ended and not begun.session.born:
        sessions.discard(begun)  # the daemon died while it was carrying out this very request
    live = sessions.by_id.get(session_id) or await sessions.start(
        Start(
            id=session_id,
            command=params.command,
            cwd=cwd,
            env=env,
            settings=settings,
            name=params.name,
            adapter=adapter,
            prompt=prompt,
            size=params.size,
            attached=params.attached,
            worktree=params.worktree,
            adopted=adopted,
        )
    )
    return {**show.session(live.ledger), "warnings": settings.warnings}
