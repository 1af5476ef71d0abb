"""`--wait`, with which `send` and `run` print the answer to their prompt."""

from __future__ import annotations

import sys

from cooee.cli.output import Slow, print_json
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.errors import TIMED_OUT, CooeeError
from cooee.core.text import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Answered, Session

_SCROLLBACK = 10**6  # lines: all that is kept


def add_flags(parser: Parser) -> None:
    parser.add_argument("--wait", action="store_true", help="wait for the answer, and print it")
    parser.timeout()


def check_flags(parser: Parser, args: Arguments, *excluded: str) -> None:
    if args.timeout is not None and not args.wait:
        parser.error("--timeout goes with --wait")
    for flag in excluded:
        if args.wait and getattr(args, flag):
            parser.error(f"--wait does not go with --{flag}")


def print_answer(answered: Answered, args: Arguments) -> None:
    if args.json:
        print_json(answered)
    elif answer := answered["answer"]:
        print(visible(answer) if sys.stdout.isatty() else answer)


def print_first_answer(session: Session, args: Arguments) -> int:
    """A plain program has none, so what it has printed by its exit stands for that."""
    client, failure = Client(), None
    if session["agent"] != "plain":
        with Slow(f"waiting for the answer of {session['id']}"):
            answered = client.first_answer(session["id"], timeout=args.timeout)
        print_answer(answered, args)
        return 0
    try:
        with Slow(f"waiting for {session['id']} to exit"):
            client.wait(session["id"], timeout=args.timeout)
    except CooeeError as error:
        if error.code == TIMED_OUT:
            raise
        failure = error
    try:
        text = client.peek(session["id"], lines=_SCROLLBACK)
    except CooeeError as error:
        raise failure or error from None
    if args.json:
        print_json({"session": session["id"], "answer": text})
    elif text:
        print(visible(text))
    if failure:
        raise failure
    return 0
