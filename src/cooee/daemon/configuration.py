"""Finding the settings that apply in a folder. They are read afresh at each use."""

import os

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


def _project_file(folder: str) -> str | None:
    """The nearest one, looking no higher than the repository's root."""
    while True:
        if os.path.lexists(path := os.path.join(folder, PROJECT_FILE)):
            return path
        if os.path.lexists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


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
