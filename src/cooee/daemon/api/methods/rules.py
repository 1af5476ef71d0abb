"""Methods about rules."""

import os

from cooee.core import records
from cooee.core.display.rules import USUAL
from cooee.core.errors import CooeeError
from cooee.core.rules.rule import Rule
from cooee.daemon.api.methods.table import Call, Params, Via, method
from cooee.daemon.asks import answering
from cooee.daemon.tasks import paced
from cooee.system import repositories

_HOST_WAIT = 3.0


class Add(Params):
    command: str | None = None
    edits: bool = False
    prefix: bool = False
    duration: str = USUAL
    cwd: str | None = None
    host: str | None = None


@method("rule/add", changes=True)
async def add(call: Call, params: Add) -> records.Rule:
    """Allows a `command`, or with `prefix` all that begin with it, or else `edits` inside each
    session's own worktree. It holds in the repository of `cwd` for `duration` (`30m`, `8h`, `7d` or
    `ever`), and answers the open asks that it covers."""
    call.actor.require_person("make a rule")
    if params.edits == (params.command is not None) or (params.edits and params.prefix):
        raise CooeeError("give either a command or `edits`")
    folder = call.caller.folder(params.cwd)
    if "\0" in folder or not os.path.isabs(folder) or not os.path.isdir(folder):
        raise CooeeError(f"{folder[:200]!r} is not the whole path of a folder")
    if not (tree := repositories.tree_of(folder)):
        raise CooeeError(f"{folder[:200]} is not in a git repository, and a rule belongs to one")
    rules = call.services.rules
    wanted = Rule(repository=tree.repository, command=params.command, prefix=params.prefix)
    rule = rules.add(call.actor, wanted, params.duration)
    rules.settle_open()
    return rules.show(rule)


@method("rule/list")
async def list_rules(call: Call, params: Params) -> list[records.Rule]:
    """The rules that stand, oldest first; then those of each host that can be reached."""
    rules = call.services.rules
    found = [rules.show(rule) async for rule in paced(rules.standing())]
    if call.mirrors:
        theirs = await call.services.hosts.ask_each("rule/list", {}, _HOST_WAIT)
        found += (rule for each in theirs.values() for rule in each or ())
    return found


class Remove(Params):
    rule: str


@method("rule/remove", changes=True)
async def remove(call: Call, params: Remove) -> records.Rule:
    """Revokes one, by its id or a unique beginning of that."""
    return call.services.rules.remove(call.actor, params.rule)


class Always(Params):
    ask: str
    prefix: str | None = None
    duration: str = USUAL
    via: Via = "api"


@method("ask/always", changes=True)
async def always(call: Call, params: Always) -> records.Ask:
    """Allows a permission, and makes a rule for its exact command, for a `prefix` of that, or for
    edits. If no such rule can be made, nothing is answered."""
    asks, device = call.services.asks, call.caller.device
    ask = asks.find(params.ask)
    given = answering.Given(key=call.key, via=params.via, device=device.name if device else None)
    answered = await call.services.rules.always(
        call.actor, asks.owner_of(ask), ask, given, params.prefix, params.duration
    )
    return asks.show(answered)
