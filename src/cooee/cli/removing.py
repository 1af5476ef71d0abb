"""`cooee rm` and `cooee worktrees`."""

from __future__ import annotations

import os
import sys
import time

from cooee.cli import output
from cooee.cli.output import BOLD, DIM, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.core.worktrees import loss_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cooee.cli.parsing import Action
    from cooee.core.records import Leftover, Session

_ENDING = "waiting for it to end; it is killed after 5 s"


def rm(parser: Parser) -> Action:
    parser.usage = "%(prog)s (S... | --merged | --discard [--yes] S...) [--json]"
    parser.epilog = "A worktree or branch that holds anything found nowhere else is kept."
    parser.add_argument("sessions", nargs="*", metavar="S", help="a session's id or name")
    parser.add_argument(
        "--merged", action="store_true", help="each whose work is merged, unless busy or pinned"
    )
    parser.add_argument(
        "--discard",
        action="store_true",
        help="also a worktree and branch that hold work; a ref keeps that for 30 days",
    )
    parser.add_argument("--yes", action="store_true", help="do not ask at a terminal")
    parser.json()

    def action(args: Arguments) -> int:
        if bool(args.sessions) == args.merged or (args.merged and args.discard):
            parser.error("give sessions, or only --merged")
        client, results = Client(), []
        found = _merged(client) if args.merged else map(client.session, args.sessions)
        wanted = list({each["id"]: each for each in found}.values())
        if args.discard and not args.yes and sys.stdin.isatty() and sys.stderr.isatty():
            confirm_discard(client, wanted)
        for session in wanted:
            try:
                with output.Slow(_ENDING):
                    method = "session/discard" if args.discard else "session/remove"
                    result = client.call(method, session=session["id"])
            except CooeeError as error:  # which must not keep the others
                if len(wanted) == 1:
                    raise
                warn(f"{session['name']}: {error}")
                continue
            results.append({"session": session["id"], **result})
            if args.json:
                continue
            if args.merged or args.discard:
                print(f"{'discarded' if args.discard else 'removed'} {one_line(session['name'])}")
            for line in loss_lines(result) if args.discard else result["kept"]:
                print(" " * 2 * (args.merged or args.discard) + one_line(line))
            if result.get("ref"):
                print(style(f"  To get it back: git branch NAME {one_line(result['ref'])}", DIM))
            if result.get("kept"):
                print(style("`cooee worktrees` lists what was kept.", DIM))
        if args.json:
            print_json(results)
        elif not wanted:
            print("Nothing to remove.")
        return int(len(results) < len(wanted))

    return action


def _merged(client: Client) -> Iterator[Session]:
    for listed in client.sessions(all=True):
        if not listed["worktree"] or not listed["reachable"]:
            continue
        try:
            it: Session = client.call("worktree/look", session=listed["id"])
        except CooeeError as error:
            warn(f"{listed['name']}: {error}")
            continue
        if it["worktree"] and it["worktree"]["status"] == "merged":
            if it["pinned"] or it["queued"] or it["jobs"] or it["state"] in ("working", "waiting"):
                warn(f"{it['name']} is merged, but {'pinned' if it['pinned'] else 'busy'}")
            else:
                yield it


def confirm_discard(client: Client, wanted: list[Session]) -> None:
    lines = []
    for session in wanted:
        if found := loss_lines(client.call("worktree/losses", session=session["id"])):
            lines += [one_line(session["name"]), *(f"  {each}" for each in found)]
    if lines:
        print(*lines, "Discard? [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CooeeError("nothing was discarded")


def worktrees(parser: Parser) -> Action:
    parser.epilog = "It also lists the refs that `cooee rm --discard` has kept."
    parser.add_argument("--prune", action="store_true", help="remove those that hold no work")
    parser.add_argument("--host", metavar="HOST", help="on that machine")
    parser.json()

    def action(args: Arguments) -> None:
        where = {"host": args.host} if args.host else {"cwd": os.getcwd(), "env": dict(os.environ)}
        with output.Slow("looking at each"):
            found = Client().call("worktree/prune" if args.prune else "worktree/list", **where)
        if args.json:
            print_json(found)
        else:
            print("\n".join(_lines(found)) or "No worktree or branch has outlived its session.")

    return action


def _lines(found: list[Leftover]) -> Iterator[str]:
    repository = None
    for it in found:
        if it["repository"] != repository:
            yield style(one_line(repository := it["repository"]), BOLD)
        state = it["holds"] or ("pruned" if it["pruned"] else "safe to prune")
        if it["expires_at"]:
            state += time.strftime(", kept until %b %d", time.localtime(it["expires_at"]))
        name = it["ref"] or it["branch"]
        yield "  " + one_line(f"{name}: {state}" if name else state)
        if it["path"]:
            yield style(f"    {one_line(it['path'])}", DIM)
    if any(not (it["holds"] or it["pruned"]) for it in found):
        yield style("`cooee worktrees --prune` removes the safe ones.", DIM)
