"""One adapter for each agent. To add an agent, add its folder and name it in `ADAPTERS`."""

import os
from typing import Any

from cooee.agents.adapter import Adapter
from cooee.agents.claude.adapter import Claude
from cooee.agents.codex.adapter import Codex
from cooee.agents.demo.adapter import Demo
from cooee.agents.pi.adapter import Pi
from cooee.agents.plain import Plain
from cooee.core.errors import CooeeError

ADAPTERS: dict[str, type[Adapter[Any]]] = {
    each.NAME: each for each in (Claude, Codex, Pi, Demo, Plain)
}


def choose(command: list[str], name: str | None) -> type[Adapter[Any]]:
    if name is None:
        program = os.path.basename(command[0])
        return next((each for each in ADAPTERS.values() if program in each.PROGRAMS), Plain)
    if name not in ADAPTERS:
        real = ", ".join(each for each in ADAPTERS if each != Demo.NAME)
        raise CooeeError(f"no agent {name!r}; choose from {real}")
    return ADAPTERS[name]
