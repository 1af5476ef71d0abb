"""`cooee rule`."""

from __future__ import annotations

import argparse
import os
import time

from cooee.cli.output import BOLD, DIM, YELLOW, pad, print_json, style
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.display import rules
from cooee.core.errors import CooeeError
from cooee.core.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Rule


def rule(parser: Parser) -> Action:
    add = parser.verb("add", _add, "Allow a command for every agent in this folder's repository")
    add.epilog = "Allowing `npm test` allows whatever an agent makes that script do."
    add.add_argument("command", nargs="?", metavar="COMMAND", help="as one argument")
    add.add_argument("--prefix", action="store_true", help="also with any further arguments")
    add.add_argument("--edits", action="store_true", help=f"in place of a command: {rules.EDITS}")
    add_duration(add)
    add.add_argument("--cwd", metavar="DIR", help="a folder of another repository")
    add.add_argument("--host", metavar="NAME", help="on that machine, where DIR is")
    parser.verb("ls", _ls, "List the rules, and how often each has answered")
    parser.verb("rm", _rm, "Revoke a rule").add_argument("rule", metavar="ID")
    return parser.run_verb


def add_duration(parser: Parser) -> None:
    told = f"how long the rule lasts: 30m, 8h, 7d or ever (default: {rules.USUAL})"
    parser.add_argument("--for", dest="duration", type=_duration, metavar="DURATION", help=told)


def _duration(text: str) -> str:
    try:
        rules.seconds(text)
    except CooeeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def _add(args: Arguments) -> None:
    if args.edits == (args.command is not None) or (args.edits and args.prefix):
        args.parser.error("give either COMMAND or --edits")
    if args.host and not args.cwd:
        args.parser.error("with --host, give the repository's folder there as --cwd")
    added: Rule = Client().call(
        "rule/add",
        command=args.command,
        edits=args.edits,
        prefix=args.prefix,
        duration=args.duration or rules.USUAL,
        cwd=args.cwd if args.host else os.path.abspath(args.cwd or "."),
        host=args.host,
    )
    print_json(added) if args.json else print(added["id"])


def _ls(args: Arguments) -> None:
    found: list[Rule] = Client().call("rule/list")
    if args.json:
        print_json(found)
        return
    places: dict[str, list[str]] = {}
    for it in found:
        facts = pad(rules.left(it, time.time()), 10) + pad(count(it["uses"], "use"), 10)
        line = f"  {style(it['id'], YELLOW)}  {style(facts, DIM)}{rules.what(it)}"
        places.setdefault(rules.place(it), []).append(line)
    blocks = ("\n".join([style(place, BOLD), *lines]) for place, lines in places.items())
    print("\n\n".join(blocks) or "No rules. Try `cooee rule add 'npm test'` in a repository.")


def _rm(args: Arguments) -> None:
    removed: Rule = Client().call("rule/remove", rule=args.rule)
    if args.json:
        print_json(removed)
