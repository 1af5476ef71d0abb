"""Uses of an agent that are no conversation, and so need no session."""

from __future__ import annotations

import os

from cooee.core.errors import CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Each agent's flags and subcommands that hold no conversation in its TUI.
_NOT_INTERACTIVE = {
    "claude": (
        "-p --print -v --version -h --help --bg --background",
        "agents attach auth auto-mode config doctor install logs mcp plugin plugins respawn rm "
        "setup-token stop update upgrade",
    ),
    "pi": (
        "-p --print -v --version -h --help --list-models --export",
        "install remove uninstall update list config auth mcp",
    ),
    "codex": (
        "-V --version -h --help",
        "exec e review login logout mcp mcp-server plugin app app-server remote-control completion "
        "sandbox debug apply a cloud exec-server features update doctor archive unarchive help",
    ),
}


def run_directly(command: list[str]) -> NoReturn:
    try:
        os.execvp(command[0], command)
    except FileNotFoundError:
        raise CooeeError(f"no command {command[0]!r}; check your PATH") from None


def run_unless_interactive(command: list[str]) -> None:
    flags, subcommands = (words.split() for words in _NOT_INTERACTIVE[command[0]])
    own = command[1 : command.index("--")] if "--" in command else command[1:]
    if any(word in flags or word in subcommands for word in own):
        run_directly(command)
