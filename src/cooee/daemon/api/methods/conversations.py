"""Methods that take up conversations which were started outside cooee."""

import asyncio
import os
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
    process's. It also has those of the repository's last few worktrees that are gone."""
    cwd = call.caller.folder(params.cwd or None)
    env = await call.caller.environment(params.env, cwd)
    ours = {it.session.conversation: it.id for it in call.services.sessions.by_id.values()}
    folders = cwd, *call.services.sessions.leftovers.gone_folders(cwd)
    archives = list(_archives())
    saved = await asyncio.to_thread(
        lambda: [
            (name, archive, each)
            for name, archive in archives
            for folder in folders
            for each in archive.recent(folder, env)
        ]
    )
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
        for name, archive, each in saved
    ]
    return sorted(found, key=lambda each: -each["changed_at"])


class Adopt(Params):
    conversation: str
    cwd: str | None = None
    prompt: str | None = None
    flags: list[str] = []
    env: dict[str, str] | None = None
    size: tuple[Cells, Cells] = (120, 40)
    attached: bool = False


@method("session/adopt", changes=True)
async def adopt(call: Call, params: Adopt) -> records.Started:
    """Continues a conversation, given by its id or its file's absolute path, in its own folder or
    in `cwd`. `flags` go to the agent. Refused while another process has it open."""
    env = await call.caller.environment(params.env, call.caller.folder(None))
    for name, archive in _archives():
        if "\0" not in params.conversation and (found := archive.find(params.conversation, env)):
            cwd = call.caller.folder(params.cwd) if params.cwd else found.cwd
            if not (params.cwd or os.path.isdir(cwd)):
                raise CooeeError(f"its folder {cwd} is gone; give another with --cwd")
            moved_to = cwd if os.path.realpath(cwd) != os.path.realpath(found.cwd) else None
            start = StartParams(
                command=[*archive.resume_command(found.id, moved_to), *params.flags],
                cwd=cwd,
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
