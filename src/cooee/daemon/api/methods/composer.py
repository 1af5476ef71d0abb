"""Starting a session from a front end's composer: an agent, a task and a folder."""

import contextlib
import os
import shutil
import sqlite3
from typing import Annotated

from msgspec import Meta

from cooee import agents
from cooee.core import limits, presets, records
from cooee.core.errors import CooeeError
from cooee.core.model import Session
from cooee.core.session import names
from cooee.daemon import configuration
from cooee.daemon.api.methods.groups import GroupParams, launch_group
from cooee.daemon.api.methods.starting import StartParams, launch
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.sessions import choices
from cooee.system import login

_FOLDERS, _FOLDERS_OF_A_HOST = 12, 4


class Offer(Params):
    agents: dict[str, list[str]]


@method("view/offer", public=False)
async def offer(call: Call, params: Offer) -> None:
    """For the demo, whose composer must not offer real agents."""
    call.actor.require_desk("choose what the composer offers")
    call.services.offered.update(params.agents)


@method("view/launchers", public=False)
async def launchers(call: Call, params: Params) -> dict[str, list[str]]:
    among = reversed(call.services.sessions.by_id.values())
    recent = filter(os.path.isdir, dict.fromkeys(_folder(live.session) for live in among))
    folders = list(recent)[:_FOLDERS] or [os.path.expanduser("~")]
    for mirror in call.mirrors:
        theirs = (it for entry in mirror.listed() if (it := entry.row["session"]))
        used = list(dict.fromkeys(it["repository"] or it["cwd"] for it in theirs))
        folders += (f"{mirror.name}:{each}" for each in used[-_FOLDERS_OF_A_HOST:] or ["~"])
    return {"agents": await _installed(call), "folders": folders}


def _folder(session: Session) -> str:
    return session.worktree.origin if session.worktree else session.cwd


async def _installed(call: Call) -> list[str]:
    if not (found := list(call.services.offered)):
        path = (await login.look(os.path.expanduser("~")))[0].get("PATH", "")
        found = [name for name in agents.REAL if shutil.which(name, path=path)]
    return [*found, presets.SHELL]


class Place(Params):
    folder: str  # HOST:FOLDER for another machine's
    agents: list[str] | None = (
        None  # those installed here, if the caller knows: finding out is slow
    )


@method("view/choices", public=False)
async def offer_choices(call: Call, params: Place) -> records.Choices:
    services, folder = call.services, call.caller.folder(params.folder)
    installed = await _installed(call) if params.agents is None else params.agents
    known = list(configuration.of_user(services.paths).presets)
    env = dict(os.environ)
    return await choices.offer(services.store, services.sessions, folder, env, installed, known)


class Start(Params):
    agent: str  # or a preset
    task: str
    folder: str
    worktree: bool = False
    command: list[str] | None = None  # that runs the agent
    env: dict[str, str] | None = None
    others: list[str] = []  # that get the same task, as a group
    tuning: dict[str, choices.Tuning] = {}
    name: str = ""
    base: str = ""
    branch: str = ""
    after: Annotated[list[str], Meta(max_length=limits.AFTER)] = []


@method("view/start", changes=True, public=False)
async def start(call: Call, params: Start) -> records.Started:
    """Of a group it gives the first, with the warnings of all."""
    chosen = [params.agent, *params.others]
    presets.check_group(len(chosen))
    known = configuration.of_user(call.services.paths).presets
    wishes = [_wish(call, params, each, known) for each in chosen]
    if params.others:
        if presets.SHELL in chosen or params.branch:
            raise CooeeError("several sessions cannot share a shell command, or one branch")
        it = wishes[0]
        group = GroupParams(
            presets=chosen, cwd=it.cwd, env=it.env, prompt=it.prompt, name=it.name, base=it.base
        )
        group.after = it.after
        members = await launch_group(call, group, wishes)
        started = members[0]
        started["warnings"] = list(dict.fromkeys(w for each in members for w in each["warnings"]))
    else:
        started = await launch(call, wishes[0])
    # A task typed in haste must not run as a shell command, nor go to several agents.
    if call.caller.origin == "person" and params.agent != presets.SHELL:
        tuning = {name: it for name, it in params.tuning.items() if name in chosen}
        last = choices.Last(
            params.agent * (not params.others), params.worktree, params.base, tuning
        )
        with contextlib.suppress(sqlite3.Error):  # it has started, whatever the disk says now
            choices.remember(call.services.store, call.caller.folder(params.folder), last)
    return started


def _wish(call: Call, params: Start, agent: str, known: dict[str, list[str]]) -> StartParams:
    task = params.task if params.task.strip() else None
    if agent in known:
        wish = StartParams(command=known[agent], prompt=task)
    elif agent != presets.SHELL:
        own = params.command if agent == params.agent else None
        command = own or call.services.offered.get(agent, [agent])
        flags = choices.flags(agent, params.tuning.get(agent, choices.Tuning()))
        wish = StartParams(command=command + flags, agent=agent, prompt=task)
    elif task:
        shell = (params.env or {}).get("SHELL") or login.shell()
        wish = StartParams(command=[shell, "-c", task], name=names.from_prompt(task))
    else:
        raise CooeeError("the command is empty; type one")
    wish.cwd, wish.env, wish.worktree = params.folder, params.env, params.worktree
    wish.name, wish.after = params.name or wish.name, params.after
    wish.base, wish.branch = params.base or None, params.branch or None
    return wish
