"""Commands about the daemon and its API."""

from __future__ import annotations

import json

from cooee.cli.output import print_json
from cooee.cli.parsing import Arguments, Parser, text_or_stdin
from cooee.client import connection
from cooee.core.errors import CooeeError
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def daemon(parser: Parser) -> Action:
    parser.add_argument(
        "verb", choices=("status", "start", "stop", "restart"), help="status starts nothing"
    )
    parser.json()

    def action(args: Arguments) -> None:
        paths = Paths()
        if args.verb in ("stop", "restart"):
            connection.stop_daemon(paths)
        if args.verb == "stop":
            return
        if args.verb != "status":
            status = connection.call(paths, "daemon/status", {})
        elif not (status := connection.call_if_running(paths, "daemon/status")):
            raise CooeeError("the daemon is not running; any command that needs it starts it")
        if args.json:
            print_json(status)
        else:
            print("\n".join(f"{name:<12} {value}" for name, value in status.items()))

    return action


def api(parser: Parser) -> Action:
    parser.intermixed = True
    parser.add_argument("method", metavar="METHOD", help="such as session/list")
    parser.add_argument(
        "params", nargs="?", default="{}", metavar="JSON", help="its parameters; - reads stdin"
    )
    parser.json()

    def action(args: Arguments) -> None:
        try:
            params = json.loads(text_or_stdin(args.params, "the input").removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            parser.error(f"the parameters are not JSON ({error})")
        if not isinstance(params, dict):
            parser.error("the parameters must be a JSON object")
        print_json(connection.call(Paths(), args.method, params))

    return action
