"""Finding the settings that apply in a folder. They are read afresh at each use."""

import os
from pathlib import Path

from cooee.core import limits
from cooee.core.settings import Settings, apply
from cooee.system.paths import Paths

PROJECT_FILE = ".cooee.toml"
_LIMIT = 64 * limits.KIB


def load(paths: Paths, cwd: str | None = None) -> Settings:
    settings = Settings()
    _read(settings, paths.config, project=False)
    if cwd and (project := _project_file(cwd)):
        _read(settings, project, project=True)
    return settings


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


def _read(settings: Settings, path: str, project: bool) -> None:
    if not os.path.lexists(path):
        return
    try:
        if not os.path.isfile(path):  # a pipe or a device would block the daemon
            raise OSError(0, "not a file")
        with open(path, "rb") as file:
            data = file.read(_LIMIT + 1)
        if len(data) > _LIMIT:
            raise OSError(0, f"over the limit of {limits.describe(_LIMIT)}")
    except OSError as error:
        settings.warn(path, f"ignored: {error.strerror}", about_env=not project)
    else:
        apply(settings, path, data, project=project)
