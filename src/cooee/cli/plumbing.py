"""Commands that `cooee setup` puts into other programs. Each release must go on answering them."""

from __future__ import annotations

import os

from cooee.cli.output import print_json
from cooee.cli.parsing import Arguments, Parser
from cooee.cli.start import start_attached
from cooee.core.errors import CooeeError
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action

# Each agent's flags and subcommands that hold no conversation in its TUI.
_NOT_INTERACTIVE = {
    "claude": (
        "-p --print -v --version -h --help --bg --background",
        "agents attach auth auto-mode config doctor install logs mcp plugin plugins respawn rm "
        "setup-token stop update upgrade",
    ),
    "codex": (
        "-V --version -h --help",
        "exec e review login logout mcp mcp-server plugin app app-server remote-control completion "
        "sandbox debug apply a cloud exec-server features update doctor archive unarchive help",
    ),
}


def is_interactive(agent: str, arguments: list[str]) -> bool:
    flags, subcommands = (words.split() for words in _NOT_INTERACTIVE[agent])
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return not any(word in flags or word in subcommands for word in own)


def wrap(parser: Parser) -> Action:
    parser.untouched = True

    def action(args: Arguments) -> int:
        agent, *arguments = args.arguments or [""]
        if agent not in _NOT_INTERACTIVE:
            parser.error(f"wrap takes {' or '.join(_NOT_INTERACTIVE)}, then its arguments")
        at_terminal = os.isatty(0) and os.isatty(1) and "COOEE_SESSION" not in os.environ
        if at_terminal and is_interactive(agent, arguments):
            return start_attached([agent, *arguments])
        try:
            os.execvp(agent, args.arguments)
        except FileNotFoundError:
            raise CooeeError(f"no command {agent!r}; check your PATH") from None

    return action


def pi_context(parser: Parser) -> Action:
    def action(args: Arguments) -> None:
        from cooee.daemon import configuration

        paths = Paths()
        left_arrow = configuration.load(paths, os.getcwd(), os.environ).left_arrow_opens_agents
        print_json(
            {
                "api_socket": paths.api_socket,
                "wire_socket": paths.wire_socket,
                "left_arrow": left_arrow,
            }
        )

    return action
