"""How one agent view is set up."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cooee import agents
from cooee.system.paths import Paths
from cooee.view.look import Look


def _installed_agents() -> dict[str, list[str]]:
    """Each choice for a new session, with its command. With none, the task is the command."""
    return {
        **{name: [name] for name in agents.REAL if shutil.which(name)},
        "command": [],
    }


@dataclass(frozen=True)
class Options:
    paths: Paths
    look: Look
    read_only: bool = False
    selected: str | None = None
    moved: bool = False  # the selected session has just been left with ←, for the first time
    label: str = ""
    hint: str = ""  # a line below the header
    agents: dict[str, list[str]] = field(default_factory=_installed_agents)
    folder: str = field(default_factory=os.getcwd)
    clock: Callable[[], float] = time.monotonic
