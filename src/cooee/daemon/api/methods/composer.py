"""Starting a session from a front end's composer: an agent, a task and a folder."""

import os
import shutil

from cooee import agents
from cooee.core import records
from cooee.core.errors import CooeeError
from cooee.core.model import Session
from cooee.core.session import names
from cooee.daemon.api.methods.starting import StartParams, launch
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.system import login

COMMAND = "command"  # in place of an agent: the task is a shell command
_FOLDERS = 12


class Offer(Params):
    agents: dict[str, list[str]]


@method("view/offer", public=False)
async def offer(call: Call, params: Offer) -> None:
    """For the demo, whose composer must not offer real agents."""
    call.actor.require_desk("choose what the composer offers")
    call.services.offered.update(params.agents)


@method("view/launchers", public=False)
async def launchers(call: Call, params: Params) -> dict[str, list[str]]:
    home = os.path.expanduser("~")
    among = reversed(call.services.sessions.by_id.values())
    recent = filter(os.path.isdir, dict.fromkeys(_folder(live.session) for live in among))
    if not (found := list(call.services.offered)):
        path = (await login.look(home))[0].get("PATH", "")
        found = [name for name in agents.REAL if shutil.which(name, path=path)]
    return {"agents": [*found, COMMAND], "folders": list(recent)[:_FOLDERS] or [home]}


def _folder(session: Session) -> str:
    return session.worktree.origin if session.worktree else session.cwd


class Start(Params):
    agent: str
    task: str
    folder: str
    worktree: bool = False
    command: list[str] | None = None  # that runs the agent
    env: dict[str, str] | None = None


@method("view/start", changes=True, public=False)
async def start(call: Call, params: Start) -> records.Started:
    task, agent = params.task if params.task.strip() else None, params.agent
    if agent != COMMAND:
        command = params.command or call.services.offered.get(agent, [agent])
        wish = StartParams(command=command, agent=agent, prompt=task)
    elif task:
        shell = (params.env or {}).get("SHELL") or login.shell()
        wish = StartParams(command=[shell, "-c", task], name=names.from_prompt(task))
    else:
        raise CooeeError("the command is empty; type one")
    wish.cwd, wish.env, wish.worktree = params.folder, params.env, params.worktree
    return await launch(call, wish)
