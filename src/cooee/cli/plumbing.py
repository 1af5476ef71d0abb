"""Commands that `cooee setup` puts into other programs. Each release must go on answering them."""

from __future__ import annotations

import os

from cooee import agents
from cooee.cli.direct import run_directly
from cooee.cli.output import print_json
from cooee.cli.parsing import Arguments, Parser, UsageError
from cooee.cli.start import start_attached
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def wrap(parser: Parser) -> Action:
    parser.untouched = True

    def action(args: Arguments) -> int:
        words = args.arguments[1:] if args.arguments[:1] == ["command"] else args.arguments
        if not any(name in word for word in words for name in agents.IN_SHELL):
            raise UsageError(
                f"usage: cooee wrap {'|'.join(agents.IN_SHELL)} [ARGS]; it starts an interactive "
                "use under cooee, and runs any other directly"
            )
        at_terminal = os.isatty(0) and os.isatty(1) and "COOEE_SESSION" not in os.environ
        if not (at_terminal and _is_conversation(words)):
            run_directly(words)
        return start_attached(words)

    return action


def _is_conversation(words: list[str]) -> bool:
    agent, command = agents.choose(words, None), words
    if agent is agents.PLAIN:  # it may be behind `env` or the like
        from cooee.agents import wrappers

        found = wrappers.read(words, None)
        agent, command = found.agent, found.command
    return agent.in_shell and agent.is_interactive(command[1:])


def context(parser: Parser) -> Action:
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
