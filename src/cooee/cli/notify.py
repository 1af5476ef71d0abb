"""`cooee notify`."""

from __future__ import annotations

from cooee.cli.output import GREEN, RED, Slow, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.daemon.configuration import of_user
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Target


def notify(parser: Parser) -> Action:
    parser.verb("test", _test, "Send a test alert, and print one line for each target")
    return parser.run_verb


def _test(args: Arguments) -> int:
    for warning in of_user(paths := Paths()).warnings:
        warn(warning)
    with Slow("sending"):
        targets: list[Target] = Client().call("notify/test")
    if args.json:
        print_json(targets)
    elif not targets:
        raise CooeeError(
            f"there is no target; set notify.urls in {paths.config}, "
            "or turn notifications on in the page of `cooee web start`"
        )
    for each in [] if args.json else targets:
        told = (
            style(f"failed: {one_line(each['error'])}", RED)
            if each["error"]
            else style("sent", GREEN)
        )
        print(f"{each['target']}: {told}")
    return int(not targets or any(each["error"] for each in targets))
