"""The settings of pi-roost, an extension that did part of cooee's job, which its users keep."""

import json
from collections.abc import Mapping
from pathlib import Path

from cooee.agents.pi.folders import agent_folder
from cooee.core.settings import Borrowed
from cooee.system.settings_files import contents


def read(cwd: str, env: Mapping[str, str]) -> Borrowed:
    user, project = _load(agent_folder(env) / "roost.json"), _load(Path(cwd, ".pi", "roost.json"))
    allowed = user.get("envAllowList")
    return Borrowed(
        left_arrow_of_user=_left_arrow(user),
        left_arrow_of_project=_left_arrow(project),
        env_allow=[*map(str, allowed), "PI_*"] if isinstance(allowed, list) else None,
    )


def _load(path: Path) -> dict[str, object]:
    try:
        found = json.loads(contents(str(path)))
    except (OSError, ValueError, RecursionError):  # another program's file, and its to complain of
        return {}
    return found if isinstance(found, dict) else {}


def _left_arrow(roost: dict[str, object]) -> bool | None:
    return value if isinstance(value := roost.get("leftArrowOpensAgents"), bool) else None
