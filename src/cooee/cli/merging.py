"""`cooee merge`."""

from __future__ import annotations

import sys

from cooee.cli import output
from cooee.cli.parsing import Arguments, Parser, UsageError, text_or_stdin
from cooee.client.api import Client
from cooee.core import landing
from cooee.core.errors import CooeeError
from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def merge(parser: Parser) -> Action:
    parser.session()
    add = parser.add_argument
    add("--squash", action="store_true", help="as one commit")
    add("-m", "--message", metavar="TEXT", help="also commit what is uncommitted; - reads stdin")
    add("--rm", action="store_true", help="then remove the session, its worktree and its branch")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--mend", action="store_true", help="instead, send a conflict or a failed check back")
    instead("--pull-request", action="store_true", help="instead, ask the agent to open one")
    parser.json()
    parser.epilog = "It is refused if the files have changed since you last saw them in a diff."

    def action(args: Arguments) -> None:
        if not (args.mend or args.pull_request):
            _merge(Client(), args)
        elif args.squash or args.rm or args.message is not None:
            raise UsageError("--mend and --pull-request merge nothing, and take no other option")
        else:
            _ask_agent(Client(), args)

    return action


def _merge(client: Client, args: Arguments) -> None:
    session, tree, message = client.session(args.session), None, None
    if args.message is not None:
        if not (message := text_or_stdin(args.message, "the message")).strip():
            raise UsageError("the message is empty")
    elif sys.stdin.isatty() and sys.stdout.isatty() and not args.json:
        plan = client.call("merge/plan", session=session["id"])
        tree, message = plan["tree"], _offer_to_commit() if plan["uncommitted"] else None
    with output.Slow("waiting for earlier merges, the hooks and the check"):
        wish = {"tree": tree, "squash": args.squash, "message": message}
        merged = client.call("session/merge", session=session["id"], **wish)
    if not args.json:
        print(landing.merged(merged), flush=True)
    kept = client.call("session/remove", session=session["id"])["kept"] if args.rm else []
    if args.json:
        output.print_json({**merged, "kept": kept} if args.rm else merged)
    for each in kept:
        output.warn(each)


def _offer_to_commit() -> str:
    print("Some of its work is not committed. Give a message to commit it, or none to cancel.")
    print("Message: ", end="", flush=True)
    if not (message := sys.stdin.readline().strip()):
        raise CooeeError("nothing was merged")
    return message


def _ask_agent(client: Client, args: Arguments) -> None:
    with output.Slow("waiting for the agent to take it"):
        method = "session/mend" if args.mend else "session/pull_request"
        sent = client.call(method, session=args.session)
    if args.json:
        output.print_json(sent)
    else:
        print(one_line(": ".join(filter(None, (sent["status"], sent["note"])))))
