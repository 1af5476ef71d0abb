"""Commands that show sessions and act on them."""

from __future__ import annotations

import sys
import time

from cooee.cli import answers, output, steps
from cooee.cli.output import BOLD, DIM, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser, positive, text_or_stdin
from cooee.client.api import Client
from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.core.text import count, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cooee.cli.parsing import Action
    from cooee.core.records import Session, Turn

_ENDING = "waiting for it to end; it is killed after 5 s"


def peek(parser: Parser) -> Action:
    parser.session()
    parser.add_argument(
        "--lines", "-n", type=positive, metavar="N", help="the last N lines, scrollback included"
    )
    parser.json()

    def action(args: Arguments) -> None:
        text = Client().peek(args.session, lines=args.lines)
        if args.json:
            print_json({"text": text})
        else:
            print(visible(text))

    return action


def log(parser: Parser) -> Action:
    parser.session()
    parser.add_argument("--last", action="store_true", help="only the latest turn")
    parser.add_argument(
        "--steps", action="store_true", help="with what it said and each call that it made"
    )
    parser.json()

    def action(args: Arguments) -> None:
        turns = Client().each_turn(args.session, last=1 if args.last else None, steps=args.steps)
        if args.json:
            output.print_json_list(turns)
        else:
            print_transcript(turns)

    return action


def print_transcript(turns: Iterable[Turn]) -> None:
    gap = ""
    for turn in turns:
        print(gap + _turn(turn))
        gap = "\n"
    if not gap:
        print("No turns yet.")


def _turn(turn: Turn) -> str:
    facts = [time.strftime("%b %d %H:%M", time.localtime(turn["started_at"])), turn["origin"]]
    if turn["images"]:
        facts.append(count(turn["images"], "image"))
    if turn["outcome"] not in ("completed", "unknown"):
        facts.append(turn["outcome"])
    lines = [
        style(" · ".join(facts), DIM),
        style(output.indent(visible(turn["prompt"]), "> "), BOLD),
    ]
    lines += steps.lines(turn["steps"] or [], is_running=turn["outcome"] == "running")
    if turn["answer"]:
        lines.append(visible(turn["answer"]))
    return "\n".join([*lines, *(style(each, DIM) for each in turn["afterwards"])])


def send(parser: Parser) -> Action:
    parser.epilog = "Prints submitted, or queued while a dialog or a draft is in the way."
    parser.add_argument(
        "--raw", action="store_true", help="let a leading ! or / act as the agent's command"
    )
    parser.add_argument(
        "--image",
        action="append",
        default=[],
        metavar="FILE",
        help=f"attach a PNG, JPEG, HEIC, WebP or GIF of up to {limits.describe(limits.IMAGE)}; "
        f"repeat it for up to {limits.PROMPT_IMAGES}",
    )
    parser.session()
    parser.add_argument(
        "text", metavar="TEXT", help='the prompt; - reads stdin; "" for only images'
    )
    answers.add_flags(parser)
    parser.json()

    def action(args: Arguments) -> None:
        answers.check_flags(parser, args, "raw")
        text = text_or_stdin(args.text, "the prompt")
        if args.wait:
            with output.Slow("waiting for the answer"):
                answered = Client().send_and_wait(
                    args.session, text, images=args.image, timeout=args.timeout
                )
            answers.print_answer(answered, args)
            return
        with output.Slow("waiting for the agent to take it"):
            sent = Client().send(args.session, text, raw=args.raw, images=args.image)
        if args.json:
            print_json(sent)
            return
        print(sent["status"], flush=True)
        if sent["note"] and (sent["status"] == "submitted" or sys.stderr.isatty()):
            warn(sent["note"])

    return action


def _silent(parser: Parser, method: str, **params: object) -> Action:
    parser.session()

    def action(args: Arguments) -> None:
        with output.Slow("waiting for it"):
            Client().call(method, session=args.session, **params)

    return action


def interrupt(parser: Parser) -> Action:
    parser.session()
    parser.add_argument(
        "--hold", action="store_true", help="hold the queued prompts; otherwise the next one goes"
    )

    def action(args: Arguments) -> None:
        with output.Slow("waiting for it"):
            session = Client().interrupt(args.session, hold=args.hold)
        _tell_of_held(session)

    return action


def _tell_of_held(session: Session) -> None:
    if held := session.get("held"):
        warn(f"holding {count(held, 'queued prompt')}; see `cooee queue {session['id']}`")


def retry(parser: Parser) -> Action:
    parser.usage = "%(prog)s (S... | --all) [--json]"
    parser.add_argument("sessions", nargs="*", metavar="S", help="a session's id or name")
    parser.add_argument("--all", "-a", action="store_true", help="each whose last turn failed")
    parser.json()

    def action(args: Arguments) -> int:
        if bool(args.sessions) == args.all:
            parser.error("give sessions, or --all")
        client, continued = Client(), []
        wanted = args.sessions or [each["id"] for each in client.sessions() if each["failure"]]
        for session in dict.fromkeys(wanted):
            try:
                with output.Slow("waiting for the agent to go on"):
                    continued.append(client.call("session/retry", session=session, via="cli"))
            except CooeeError as error:  # which must not keep the others waiting
                warn(str(error))
        if args.json:
            print_json(continued)
        elif continued or not wanted:
            print("\n".join(f"{it['name']} goes on" for it in continued) or "No turn has failed.")
        return int(len(continued) < len(set(wanted)))

    return action


def stop(parser: Parser) -> Action:
    parser.epilog = "SIGTERM, then SIGKILL after 5 seconds. It stays listed, with its queue held."
    parser.session()

    def action(args: Arguments) -> None:
        with output.Slow(_ENDING):
            session = Client().stop(args.session)
        _tell_of_held(session)

    return action


def resume(parser: Parser) -> Action:
    parser.epilog = "An agent goes on with its conversation; a plain command is run again."
    parser.session()

    def action(args: Arguments) -> None:
        if (before := Client().session(args.session))["pid"]:
            warn(f"{before['name']!r} is running already")
        _tell_of_held(Client().resume(before["id"]))

    return action


def pin(parser: Parser) -> Action:
    return _silent(parser, "session/pin", pinned=True)


def unpin(parser: Parser) -> Action:
    return _silent(parser, "session/pin", pinned=False)


def rename(parser: Parser) -> Action:
    parser.session()
    parser.add_argument("name", metavar="NAME", help="one that is taken gets a number")
    return lambda args: print(Client().rename(args.session, args.name)["name"])
