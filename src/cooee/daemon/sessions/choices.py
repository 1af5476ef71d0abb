"""What a composer offers for a folder, and what was last chosen in its repository."""

import contextlib
import time

from msgspec import Struct

from cooee import agents
from cooee.core import limits, records
from cooee.core.errors import CooeeError
from cooee.core.model import Session
from cooee.core.text import well_formed
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.system import repositories
from cooee.system.git import Git

_REPOSITORIES, _BRANCHES, _MODELS = 200, 100, 8


class Tuning(Struct, frozen=True):
    """Empty for the agent's own default."""

    model: str = ""
    mode: str = ""


class Last(Struct, frozen=True):
    agent: str = ""
    worktree: bool = False
    base: str = ""
    tuning: dict[str, Tuning] = {}  # by agent
    at: float = 0


def flags(name: str, tuning: Tuning) -> list[str]:
    agent, model, mode = agents.choose([name], name), tuning.model.strip(), tuning.mode
    limits.check_text("the model", model, limits.NAME)
    if model and not (agent.model_flag and _is_word(model)):
        raise CooeeError(f"{model!r} names no model of {name}; give one word")
    if mode and mode not in agent.modes:
        raise CooeeError(f"{name} has no mode {mode[:80]!r}")
    return [agent.model_flag, model] * bool(model) + [agent.mode_flag, mode] * bool(mode)


def _is_word(model: str) -> bool:
    return model.isprintable() and " " not in model and not model.startswith("-")


def _stored(store: Store) -> StoredDict[Last]:
    return StoredDict(store, "last choices", Last)


def _key(folder: str) -> str:
    return well_formed(repositories.identity(folder))


def remember(store: Store, folder: str, chosen: Last) -> None:
    """The tuning of other agents stays, and so does the agent if `chosen` has none."""
    stored, key = _stored(store), _key(folder)
    before = stored.get(key, Last())
    agent, tuning = chosen.agent or before.agent, before.tuning | chosen.tuning
    stored.put(key, Last(agent, chosen.worktree, chosen.base, tuning, time.time()))
    for each in sorted(stored, key=lambda it: -stored[it].at)[_REPOSITORIES:]:
        stored.drop(each)


async def offer(
    store: Store,
    sessions: Sessions,
    folder: str,
    env: dict[str, str],
    installed: list[str],
    presets: list[str],
) -> records.Choices:
    last, key, branches = _stored(store).get(_key(folder)), _key(folder), []
    with contextlib.suppress(CooeeError):  # it is in no repository
        options = "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads/"
        branches = well_formed(await Git(folder, env)("for-each-ref", *options)).split("\n")
    newest_first = [live.session for live in reversed(sessions.by_id.values())]
    trees = [(it.name, it.worktree) for it in newest_first if it.worktree]
    taken = {"", *(tree.branch for _, tree in trees if tree.shared == key)}
    queued = [it.name for it in newest_first if it.is_queued and _key(it.cwd) == key]
    tuning = last.tuning if last else {}
    return {
        "launchers": [
            _launcher(name, name in presets, tuning.get(name, Tuning()), newest_first)
            for name in dict.fromkeys((*installed, *presets))
        ],
        "agent": last.agent if last else "",
        "worktree": last.worktree if last else None,
        # A session as the base is for one start, and a branch may have gone.
        "base": last.base if last and last.base in branches and last.base not in taken else "",
        "branches": [each for each in branches if each not in taken][:_BRANCHES],
        "sessions": [*queued, *(name for name, tree in trees if tree.shared == key)][:_BRANCHES],
    }


def _launcher(name: str, is_preset: bool, last: Tuning, used: list[Session]) -> records.Launcher:
    agent = None if is_preset else agents.AGENTS.get(name)
    if not (agent and agent.model_flag):
        return {"name": name, "tunable": False, "models": [], "modes": [], "model": "", "mode": ""}
    seen = (it.model for it in used if it.agent == name and it.model and _is_word(it.model))
    return {
        "name": name,
        "tunable": True,
        "models": list(dict.fromkeys((*agent.models, *seen)))[:_MODELS],
        "modes": agent.modes,
        "model": last.model,
        "mode": last.mode if last.mode in agent.modes else "",
    }
