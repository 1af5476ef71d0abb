"""Uses of an agent that are no conversation, and so need no session."""

from __future__ import annotations

import os

from cooee import agents
from cooee.core.errors import CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def run_directly(command: list[str]) -> NoReturn:
    try:
        os.execvp(command[0], command)
    except FileNotFoundError:
        raise CooeeError(f"no command {command[0]!r}; check your PATH") from None


def run_unless_interactive(command: list[str]) -> None:
    if not agents.REAL[command[0]].is_interactive(command[1:]):
        run_directly(command)
