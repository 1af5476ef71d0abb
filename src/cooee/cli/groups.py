"""`cooee compare` and `cooee keep`."""

from __future__ import annotations

import sys

from cooee.cli import output
from cooee.cli.output import BOLD, DIM, print_json, style
from cooee.cli.parsing import Arguments, Parser
from cooee.cli.removing import confirm_discard
from cooee.client.api import Client
from cooee.core.display import comparing
from cooee.core.text import one_line, visible
from cooee.core.worktrees import loss_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cooee.cli.parsing import Action
    from cooee.core.records import Member


def compare(parser: Parser) -> Action:
    parser.epilog = "S is any session of the group. Several `cooee run --preset` start one."
    parser.session()
    parser.json()

    def action(args: Arguments) -> None:
        members = Client().call("group/compare", session=args.session)
        if args.json:
            print_json(members)
        else:
            print("\n".join(_lines(members)))

    return action


def _lines(members: list[Member]) -> Iterator[str]:
    table = {"": comparing.labels(members), "id": [it["session"]["id"] for it in members]}
    table |= comparing.facts(members)
    margin = max(map(len, table))
    widest = max(output.width(word) for words in table.values() for word in words)
    width = min(widest, max(8, (output.columns() - margin) // max(1, len(members)) - 2))
    for label, words in table.items():
        line = "  ".join(output.pad(word, width) for word in words).rstrip()
        yield f"{style(label.ljust(margin), DIM)}  {line if label else style(line, BOLD)}"
    for it in members:
        if answer := it["answer"]:
            yield "\n" + style(one_line(it["session"]["name"]), BOLD)
            yield output.indent(visible(answer))


def keep(parser: Parser) -> Action:
    parser.epilog = "A ref keeps the others' work for 30 days, as after `cooee rm --discard`."
    parser.session()
    parser.add_argument("--yes", action="store_true", help="do not ask at a terminal")
    parser.json()

    def action(args: Arguments) -> None:
        session = (client := Client()).session(args.session)
        if not args.yes and sys.stdin.isatty() and sys.stderr.isatty():
            members = [it["session"] for it in client.call("group/compare", session=session["id"])]
            confirm_discard(client, [it for it in members if it["id"] != session["id"]])
        with output.Slow("discarding the others"):
            dropped = client.call("group/keep", session=session["id"])
        if args.json:
            print_json(dropped)
            return
        for it in dropped:
            print(f"discarded {one_line(it['name'])}", *loss_lines(it), sep="\n  ")
            if it["ref"]:
                print(style(f"  To get it back: git branch NAME {one_line(it['ref'])}", DIM))
        print(f"kept {one_line(session['name'])}")

    return action
