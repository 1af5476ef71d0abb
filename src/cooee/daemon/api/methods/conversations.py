"""Methods that take up conversations which were started outside cooee."""

from collections.abc import Iterator

from cooee import agents
from cooee.agents.adapter import Archive
from cooee.core import records
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.session import names
from cooee.daemon.api.methods.starting import Cells, StartParams, launch
from cooee.daemon.api.methods.table import Call, Params, method


def _archives() -> Iterator[tuple[str, Archive]]:
    for name, agent in agents.AGENTS.items():
        if archive := agent.adapter().ARCHIVE:
            yield name, archive


class Recent(Params):
    cwd: str | None = None
    env: dict[str, str] | None = None


@method("conversation/list")
async def recent(call: Call, params: Recent) -> list[records.Conversation]:
    """The latest saved conversations of a folder, newest first. `pid` is the process that has one
    open, and `session` is cooee's own for it. `cwd` and `env` default to the calling
    process's."""
    cwd = call.caller.folder(params.cwd or None)
    env = await call.caller.environment(params.env, cwd)
    ours = {it.session.conversation: it.id for it in call.services.sessions.by_id.values()}
    found: list[records.Conversation] = [
        {
            "agent": name,
            "conversation": each.id,
            "cwd": each.cwd,
            "title": each.title[:200],
            "changed_at": each.changed_at,
            "pid": archive.writer(each.id, env),
            "session": ours.get(each.id),
        }
        for name, archive in _archives()
        for each in archive.recent(cwd, env)
    ]
    return sorted(found, key=lambda each: -each["changed_at"])


class Adopt(Params):
    conversation: str
    prompt: str | None = None
    flags: list[str] = []
    env: dict[str, str] | None = None
    size: tuple[Cells, Cells] = (120, 40)
    attached: bool = False


@method("session/adopt", changes=True)
async def adopt(call: Call, params: Adopt) -> records.Started:
    """Continues a conversation, given by its id or its file's absolute path, in its own folder.
    `flags` go to the agent. Refused while another process has it open."""
    env = await call.caller.environment(params.env, call.caller.folder(None))
    for name, archive in _archives():
        if "\0" not in params.conversation and (found := archive.find(params.conversation, env)):
            start = StartParams(
                command=[*archive.resume_command(found.id), *params.flags],
                cwd=found.cwd,
                name=names.from_prompt(found.title) or None,
                prompt=params.prompt,
                agent=name,
                env=env,
                size=params.size,
                attached=params.attached,
            )
            return await launch(call, start, adopted=found.id)
    wanted = params.conversation[:200]
    raise CooeeError(f"no conversation {wanted!r}; `cooee adopt` lists this folder's", NOT_FOUND)
