"""Commands that `cooee setup` puts into other programs. Each release must go on answering them."""

from __future__ import annotations

import os

from cooee import agents
from cooee.cli.direct import run_directly, run_unless_interactive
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
        if not args.arguments or args.arguments[0] not in agents.IN_SHELL:
            raise UsageError(
                f"usage: cooee wrap {'|'.join(agents.IN_SHELL)} [ARGS]; it starts an interactive "
                "use under cooee, and runs any other directly"
            )
        if not (os.isatty(0) and os.isatty(1)) or "COOEE_SESSION" in os.environ:
            run_directly(args.arguments)
        run_unless_interactive(args.arguments)
        return start_attached(args.arguments)

    return action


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
