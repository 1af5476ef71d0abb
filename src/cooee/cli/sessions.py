"""Commands that show sessions and act on them."""

from __future__ import annotations

import sys
import time

from cooee import agents
from cooee.cli import output, steps
from cooee.cli.output import BOLD, CYAN, DIM, GREEN, RED, YELLOW, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser, positive, text_or_stdin
from cooee.client.api import Client
from cooee.client.connection import call_if_running
from cooee.core import limits
from cooee.core.display.badges import badges
from cooee.core.errors import CooeeError
from cooee.core.text import age, count, one_line, visible
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cooee.cli.parsing import Action
    from cooee.core.records import Session, Turn

_ENDING = "waiting for it to end; it is killed after 5 s"
_TOLD = {
    "waiting": "waiting",
    "review": "to review",
    "working": "working",
    "done": "done",
    "failed": "failed",
}
_COLOURS = {
    "waiting": YELLOW,
    "working": CYAN,
    "done": GREEN,
    "failed": RED,
    "idle": "",
    "stopped": DIM,
    "unknown": DIM,
}


def ls(parser: Parser) -> Action:
    parser.add_argument(
        "--all", "-a", action="store_true", help="also those that ended over a day ago"
    )
    parser.json()

    def action(args: Arguments) -> None:
        sessions = Client().sessions(all=args.all)
        if args.json:
            print_json(sessions)
        elif sessions:
            print(table(sessions))
            if sys.stdout.isatty() and (line := _status_line(Client().call("session/counts"))):
                print(style(line, DIM))
        else:
            print(f"No sessions. Start one with `cooee {agents.EXAMPLE}`, or try `cooee demo`.")

    return action


def table(sessions: list[Session]) -> str:
    room, now = output.columns(), time.time()
    name_width = min(max(4, *(output.width(each["name"]) for each in sessions)), max(12, room // 3))
    id_width = max(len(each["id"]) for each in sessions)
    header = f"{'ID':<{id_width}}  {'NAME':<{name_width}}  STATE    AGE  AGENT   LATEST"
    lines = [style(header[:room], DIM)]
    for each in sessions:
        summary = "; ".join(filter(None, (each["summary"], each["note"])))
        summary = "".join(f"[{mark}] " for mark in badges(each)) + summary
        rest = f"{age(now - each['changed_at']):>3}  {each['agent']:<6}  {one_line(summary)}"
        name, state = output.pad(each["name"], name_width), f"{each['state']:<7}"
        rest = output.cut(rest.rstrip(), room - name_width - id_width - 13)
        state = style(state, _COLOURS.get(each["state"], ""))
        lines.append(f"{each['id']:<{id_width}}  {name}  {state}  {rest}")
    return "\n".join(lines)


def status(parser: Parser) -> Action:
    parser.epilog = "With nothing to tell, it prints nothing."
    parser.json()

    def action(args: Arguments) -> None:
        counts = dict.fromkeys((*_COLOURS, "review"), 0)
        counts |= call_if_running(Paths(), "session/counts") or {}
        if args.json:
            print_json(counts)
        elif line := _status_line(counts):
            print(line)

    return action


def _status_line(counts: dict[str, int]) -> str:
    """A program that has not said what it does is listed under Working, so it counts there."""
    told = {state: counts.get(state, 0) - counts.get(f"review_{state}", 0) for state in _TOLD}
    told["working"] += counts["unknown"]
    return " · ".join(f"{number} {_TOLD[state]}" for state, number in told.items() if number)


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
    parser.json()

    def action(args: Arguments) -> None:
        text = text_or_stdin(args.text, "the prompt")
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
