"""Methods that give one task to several sessions, compare them, and keep one."""

import hashlib
from typing import Annotated

from msgspec import Meta, structs

from cooee import agents
from cooee.agents import wrappers
from cooee.core import limits, presets, records
from cooee.core.display import comparing
from cooee.core.errors import CooeeError
from cooee.core.session import names
from cooee.core.text import shorten
from cooee.daemon import configuration
from cooee.daemon.api.methods.starting import Common, StartParams, launch
from cooee.daemon.api.methods.table import Call, One, Params, method
from cooee.daemon.holders import launching
from cooee.daemon.sessions import groups


class GroupParams(Common, kw_only=True):
    presets: Annotated[list[str], Meta(min_length=2)]
    commands: dict[str, Annotated[list[str], Meta(min_length=1)]] = {}


@method("group/start", changes=True)
async def start(call: Call, params: GroupParams) -> list[records.Started]:
    """Starts a session for each of `presets`, each in a worktree, as one group. A preset is one
    of `commands`, one in the settings, or an agent's name, and may be repeated. The rest is as for
    `session/start`. If one fails after the first has started, it is left out, with a warning."""
    presets.check_group(len(params.presets))
    own = configuration.of_user(call.services.paths)
    known = own.presets | params.commands
    commands = [presets.command(each, known, agents.REAL, own.warnings) for each in params.presets]
    return await launch_group(call, params, [StartParams(command=each) for each in commands])


async def launch_group(
    call: Call, params: GroupParams, members: list[StartParams]
) -> list[records.Started]:
    """Of each of `members`, only the command and the agent count."""
    cwd = call.caller.folder(params.cwd)
    env = await call.caller.environment(params.env, cwd)
    for each in members:  # so that a slip starts none
        it = wrappers.read(each.command, each.agent)
        launching.check_runnable(it.wrapper or it.command, cwd, it.environment(env))
    task = (
        names.from_prompt(params.prompt or "")
        if params.name is None
        else names.checked(params.name)
    )
    common = {name: getattr(params, name) for name in Common.__struct_fields__}
    started: list[records.Started] = []
    for at, name in enumerate(presets.member_names(params.presets, task)):
        wish = structs.replace(members[at], **common)
        wish.name, wish.worktree = shorten(name, limits.NAME), True
        key = hashlib.sha256(f"{call.key} {at}".encode()).hexdigest()[:32]
        try:
            started.append(await launch(structs.replace(call, key=key), wish, group=call.key[:8]))
        except CooeeError as error:
            if not started:
                raise
            started[0]["warnings"].insert(0, f"{name!r} did not start: {error}")
    return started


@method("group/compare")
async def compare(call: Call, params: One) -> list[records.Member]:
    """Each session of its group, with its last answer and the time that its turns have taken."""
    services = call.services
    return await groups.compare(services.sessions, services.store, call.session(params.session))


class Of(Params):
    of: str  # not `session`, which would send the call to its host: the words are this machine's


@method("view/comparison", public=False)
async def comparison(call: Call, params: Of) -> records.Comparison:
    members = await call.services.dispatch("group/compare", {"session": params.of}, call.caller)
    facts = comparing.facts(members)
    return {
        "members": members,
        "labels": comparing.labels(members),
        "facts": [{"label": label, "words": words} for label, words in facts.items()],
    }


@method("group/keep", changes=True)
async def keep(call: Call, params: One) -> list[records.Dropped]:
    """Discards the others of its group, as `session/discard` does. Only for the person."""
    return await groups.keep(call.services.sessions, call.actor, call.session(params.session))
