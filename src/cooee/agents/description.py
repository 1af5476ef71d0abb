"""What is known of an agent without loading its adapter.

Every command imports the descriptions, so they use neither `typing` nor msgspec.
"""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from cooee.agents.adapter import Adapter
    from cooee.core.settings import Borrowed


class Description:
    def __init__(
        self,
        name: str,
        adapter: str,
        *,
        title: str = "",
        programs: str = "",
        package: str = "",
        tested: str = "",
        oldest: str = "",
        direct_flags: str = "",
        direct_subcommands: str = "",
        in_shell: bool = False,
        set_up: str = "",
        context_command: str = "",
        borrowed_settings: str = "",
        shared_folder: str = "",
        model_flag: str = "",
        models: str = "",
        mode_flag: str = "",
        modes: str = "",
        lacks: Mapping[str, str] | None = None,
        limits: Mapping[str, str] | None = None,
    ) -> None:
        """Code is named as "module:attribute", below `cooee.agents`, and imported when it is used.

        `programs`: the file names by which a command is known to be this agent. An agent with any
            gets `cooee NAME`, and a place in the composers and in `cooee doctor`.
        `package`: its name on npm, by which `npx` runs it.
        `tested`: the version that the tests run.
        `oldest`: the first version that the adapter fits. An older one runs as a plain program.
        `direct_flags`, `direct_subcommands`: uses that hold no conversation, and need no session.
        `in_shell`: `cooee setup shell` makes a typed NAME start under cooee.
        `set_up`: what `cooee setup NAME` does, which is then the `run` of its folder's `setup.py`.
        `context_command`: the hidden command by which what that installs finds the daemon.
        `borrowed_settings`: a function that reads settings of ours from the agent's own files.
        `shared_folder`: a function that names its folder under `shared/`, for this version.
        `model_flag`, `models`: how a composer chooses its model, and the names that it suggests.
        `mode_flag`, `modes`: how a composer chooses what it may do unasked, and the choices.
        `lacks`, `limits`: the `features.py` that it makes impossible, and those that work only in
            part, each with a sentence for the person.
        """
        self.name, self.title, self.tested = name, title, tested
        self.oldest = oldest
        self.programs, self.package = programs.split(), package or None
        self.in_shell, self.set_up, self.context_command = in_shell, set_up, context_command
        self._direct = {*direct_flags.split(), *direct_subcommands.split()}
        self._adapter, self._borrowed_settings = adapter, borrowed_settings
        self._shared_folder, self.shares_files = shared_folder, bool(shared_folder)
        self.model_flag, self.models = model_flag, models.split()
        self.mode_flag, self.modes = mode_flag, modes.split()
        self.lacks, self.limits = dict(lacks or {}), dict(limits or {})

    def is_interactive(self, arguments: list[str]) -> bool:
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        return self._direct.isdisjoint(own)

    def adapter(self) -> type[Adapter[Any]]:
        found: type[Adapter[Any]] = _load(self._adapter)
        return found

    def run_set_up(self, undo: bool) -> str:
        """What to tell the user."""
        return str(_load(f"{self.name}.setup:run")(undo))

    def set_up_at(self) -> str | None:
        """Where `cooee setup NAME` has put something, if it has."""
        found: str | None = _load(f"{self.name}.setup:installed")() if self.set_up else None
        return found

    def borrowed_settings(self, cwd: str, env: Mapping[str, str]) -> Borrowed | None:
        return _load(self._borrowed_settings)(cwd, env) if self._borrowed_settings else None

    def shared_folder(self) -> str | None:
        return str(_load(self._shared_folder)()) if self._shared_folder else None


def _load(place: str) -> Any:
    module, _, attribute = place.partition(":")
    return getattr(import_module(f"cooee.agents.{module}"), attribute)
