"""`cooee adopt`."""

from __future__ import annotations

import os
import time

from cooee.cli import output
from cooee.cli.parsing import Arguments, Parser
from cooee.cli.start import report_start, request_start
from cooee.client.api import Client
from cooee.core.text import age, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Conversation


def adopt(parser: Parser) -> Action:
    parser.intermixed = True
    parser.add_argument(
        "conversation",
        nargs="?",
        metavar="FILE_OR_ID",
        help="without it, this folder's recent ones are listed",
    )
    parser.add_argument("--prompt", metavar="TEXT", help="the next prompt")
    parser.add_argument(
        "--cwd", metavar="DIR", help="go on in this folder, as when its own is gone"
    )
    parser.add_argument("--attach", action="store_true", help="attach at once")
    parser.json()

    def action(args: Arguments) -> int:
        if wanted := args.conversation:
            begun = [
                it["conversation"] for it in _recent() if it["conversation"].startswith(wanted)
            ]
            wanted = begun[0] if len(begun) == 1 else wanted
            wanted = os.path.abspath(wanted) if os.path.exists(wanted) else wanted
            moved = {"cwd": os.path.abspath(args.cwd)} if args.cwd else {}
            return report_start(
                request_start(
                    "session/adopt", args.attach, conversation=wanted, prompt=args.prompt, **moved
                ),
                args,
            )
        found = _recent()
        if args.json:
            output.print_json(found)
        else:
            print(
                "\n".join(map(_describe, found))
                or "No agent has saved a conversation in this folder."
            )
        return 0

    return action


def _recent() -> list[Conversation]:
    return list(Client().call("conversation/list", cwd=os.getcwd(), env=dict(os.environ)))


def _describe(it: Conversation) -> str:
    facts = f"{age(time.time() - it['changed_at']):>3}  {it['agent']:<6}  {one_line(it['title'])}"
    how = f"cooee adopt {one_line(it['conversation'])}"
    if not os.path.isdir(it["cwd"]):
        how += " --cwd ."
    elif it["session"]:
        how = f"cooee has it: cooee attach {it['session']}"
    elif it["pid"] is not None:
        how = f"in use by pid {it['pid']}" if it["pid"] else "in use"
    return output.cut(facts, output.columns()) + "\n" + output.style(f"     {how}", output.DIM)
