"""Finding the settings that apply in a folder. They are read afresh at each use."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from cooee import agents
from cooee.core.settings import Settings, apply
from cooee.system import repositories
from cooee.system.paths import Paths
from cooee.system.settings_files import contents

PROJECT_FILE = ".cooee.toml"


def load(paths: Paths, cwd: str, env: Mapping[str, str], agent: str = "") -> Settings:
    """`env` says where the agents keep their own files. Ours outrank what is borrowed from those,
    and a project's outrank the user's."""
    settings = Settings()
    borrowed = {
        name: found for name, it in agents.REAL.items() if (found := it.borrowed_settings(cwd, env))
    }
    _borrow_left_arrow(settings, (each.left_arrow_of_user for each in borrowed.values()))
    _read(settings, paths.config, project=False)
    _narrow(settings, cwd)
    _borrow_left_arrow(settings, (each.left_arrow_of_project for each in borrowed.values()))
    if project := _project_file(cwd):
        _read(settings, project, project=True)
    # An empty list is also what a slip in our own file leaves, and nothing may widen that.
    if (own := borrowed.get(agent)) and own.env_allow and settings.env_allow != []:
        settings.env_allow = [*(settings.env_allow or []), *own.env_allow]
    return settings


def of_user(paths: Paths) -> Settings:
    """For what belongs to no folder."""
    _read(settings := Settings(), paths.config, project=False)
    return settings


def for_repository(paths: Paths, folder: str) -> Settings:
    """The user's own, as they are for the repository that `folder` is in."""
    _narrow(settings := of_user(paths), folder)
    return settings


def _narrow(settings: Settings, folder: str) -> None:
    """A path that is no repository's top must not stand for one further up, such as of dotfiles."""
    for given, fields in settings.repositories.items():
        path = os.path.expanduser(given)
        top = os.path.lexists(os.path.join(path, ".git"))
        named = repositories.identity(path) if top else os.path.realpath(path)
        if named == repositories.identity(folder):
            for name, value in fields.items():
                setattr(settings, name, value)


def _borrow_left_arrow(settings: Settings, values: Iterable[bool | None]) -> None:
    for value in values:
        if value is not None:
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


def _read(settings: Settings, path: str, project: bool) -> None:
    try:
        if os.path.lexists(path):
            apply(settings, path, contents(path), project=project)
    except OSError as error:
        settings.warn(path, f"ignored: {error.strerror}", not project, not project)
