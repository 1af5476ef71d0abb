"""One folder for each agent. To add an agent, add its folder and name it in `AGENTS`."""

import os

from cooee.agents import claude, codex, copilot, demo, gemini, opencode, pi
from cooee.agents.description import Description
from cooee.core.errors import CooeeError

PLAIN = Description("plain", "plain:Plain")
AGENTS = {
    each.name: each
    for each in (
        claude.AGENT,
        codex.AGENT,
        pi.AGENT,
        opencode.AGENT,
        copilot.AGENT,
        gemini.AGENT,
        demo.AGENT,
        PLAIN,
    )
}
# Those that people install, and start by name.
REAL = {name: each for name, each in AGENTS.items() if each.programs}
IN_SHELL = [name for name, each in REAL.items() if each.in_shell]
EXAMPLE = next(iter(REAL))  # for messages that show how to start one


def choose(command: list[str], name: str | None) -> Description:
    if name is None:
        program = os.path.basename(command[0])
        return next((each for each in REAL.values() if program in each.programs), PLAIN)
    if name not in AGENTS:
        raise CooeeError(f"no agent {name!r}; choose from {', '.join([*REAL, PLAIN.name])}")
    return AGENTS[name]


def keeps_left(name: str) -> bool:
    """← on its empty prompt is a key of its own, so only the detach key leaves it."""
    return name in AGENTS and "left_key" in AGENTS[name].lacks
