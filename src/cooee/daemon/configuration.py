"""Finding the settings that apply in a folder. They are read afresh at each use."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from cooee.agents.pi.conversations import agent_folder
from cooee.core import limits
from cooee.core.settings import Settings, apply
from cooee.system.paths import Paths

PROJECT_FILE = ".cooee.toml"
_LIMIT = 64 * limits.KIB


def load(paths: Paths, cwd: str, env: Mapping[str, str], agent: str = "") -> Settings:
    """`env` says where pi-roost's settings are, which ours outrank."""
    settings, roost = Settings(), _read_roost(agent_folder(env) / "roost.json")
    _apply_left_arrow(settings, roost)
    _read(settings, paths.config, project=False)
    _apply_left_arrow(settings, _read_roost(Path(cwd, ".pi", "roost.json")))
    if project := _project_file(cwd):
        _read(settings, project, project=True)
    if (
        agent == "pi"
        and settings.env_allow != []
        and isinstance(allowed := roost.get("envAllowList"), list)
    ):
        settings.env_allow = [*(settings.env_allow or []), *map(str, allowed), "PI_*"]
    return settings


def of_user(paths: Paths) -> Settings:
    """For what belongs to no folder."""
    _read(settings := Settings(), paths.config, project=False)
    return settings


def _read_roost(path: Path) -> dict[str, object]:
    try:
        found = json.loads(_contents(str(path)))
    except (OSError, ValueError, RecursionError):  # another program's file, and its to complain of
        return {}
    return found if isinstance(found, dict) else {}


def _apply_left_arrow(settings: Settings, roost: dict[str, object]) -> None:
    if isinstance(value := roost.get("leftArrowOpensAgents"), bool):
        settings.left_arrow_opens_agents = value


def _up_to_repository(folder: str) -> list[Path]:
    """`folder` and its parents, as far as the first that is a repository's root."""
    found = []
    for each in (Path(folder), *Path(folder).parents):
        found.append(each)
        if os.path.lexists(each / ".git"):
            break
    return found


def repository(folder: str) -> str | None:
    top = _up_to_repository(folder)[-1]
    return str(top) if os.path.lexists(top / ".git") else None


def _project_file(folder: str) -> str | None:
    candidates = (str(each / PROJECT_FILE) for each in _up_to_repository(folder))
    return next(filter(os.path.lexists, candidates), None)


def _contents(path: str) -> bytes:
    if not os.path.isfile(path):  # a pipe or a device would block the daemon
        raise OSError(0, "not a file")
    with open(path, "rb") as file:
        data = file.read(_LIMIT + 1)
    if len(data) > _LIMIT:
        raise OSError(0, f"over the limit of {limits.describe(_LIMIT)}")
    return data


def _read(settings: Settings, path: str, project: bool) -> None:
    try:
        if os.path.lexists(path):
            apply(settings, path, _contents(path), project=project)
    except OSError as error:
        settings.warn(path, f"ignored: {error.strerror}", about_env=not project)
