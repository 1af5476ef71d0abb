"""`cooee host`."""

from __future__ import annotations

import argparse
import shlex

from cooee.cli.output import GREEN, RED, Slow, print_json, style
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Host


def host(parser: Parser) -> Action:
    parser.trailing = "ssh"
    add = parser.verb("add", _add, "Join another machine's cooee; its sessions become NAME/S")
    add.usage = "%(prog)s NAME [--command PATH] -- SSH_ARGS..."
    add.epilog = "SSH_ARGS are what you give to ssh, such as user@box. By default, NAME."
    add.add_argument("name", metavar="NAME", help="letters, digits, - . and _")
    add.add_argument("destination", nargs="?", help=argparse.SUPPRESS)  # with no "--" before it
    add.add_argument("--command", metavar="PATH", help="where cooee is on that machine")
    parser.verb("ls", _ls, "List the hosts, and try again at once those that are unreachable")
    parser.verb("rm", _rm, "Forget a host; its sessions run on").add_argument(
        "name", metavar="NAME"
    )
    return parser.run_verb


def describe(it: Host) -> str:
    if not it["reachable"]:
        return f"unreachable: {one_line(it['error'] or 'still connecting')}"
    return f"cooee {it['version']}, {count(it['sessions'], 'session')}"


def _line(it: Host) -> str:
    told = style(describe(it), GREEN if it["reachable"] else RED)
    return f"{it['name']}  (ssh {one_line(shlex.join(it['ssh']))})  {told}"


def _add(args: Arguments) -> None:
    with Slow(f"connecting to {args.name}"):
        added = Client().call(
            "host/add",
            name=args.name,
            ssh=args.ssh or [args.destination or args.name],
            command=args.command,
        )
    print_json(added) if args.json else print(_line(added))


def _ls(args: Arguments) -> None:
    hosts = Client().call("host/list")
    if args.json:
        print_json(hosts)
    else:
        print("\n".join(map(_line, hosts)) or "No hosts. Try `cooee host add box -- user@box`.")


def _rm(args: Arguments) -> None:
    Client().call("host/remove", name=args.name)
