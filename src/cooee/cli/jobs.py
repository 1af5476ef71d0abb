"""`cooee job`."""

from __future__ import annotations

import argparse
import os
import time

from cooee.cli import output
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core import limits
from cooee.core.display.jobs import describe
from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Job, Output

_FOLLOW = 0.2  # output is no event: a job that prints must cost the daemon nothing


def job(parser: Parser) -> Action:
    verb = parser.verb
    verb("ls", _ls, "List jobs, running ones first").add_argument(
        "session", nargs="?", metavar="S", help="only this session's"
    )
    start = verb("start", _start, "Start a job, and print its id")
    start.usage = "%(prog)s [--session S] -- COMMAND..."
    start.add_argument("--session", metavar="S", help="by default the one that this runs in")
    start.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the program and its arguments"
    )
    log = verb("log", _log, "Print a job's output")
    log.add_argument("--follow", "-f", action="store_true", help="go on until the job ends")
    for each in (log, verb("stop", _stop, "End a job and all that it started")):
        each.add_argument("job", metavar="JOB", help="a job's id or the beginning of that")
    verb(
        "background", _background, "Move a session's running command to the background now"
    ).session()
    return parser.run_verb


def _ls(args: Arguments) -> None:
    jobs: list[Job] = Client().call("process/list", session=args.session)
    if args.json:
        output.print_json(jobs)
        return
    for each in jobs:
        head = f"{each['id']}  {each['session_name']} · {describe(each, time.time())}"
        print(output.cut(head, output.columns()))
        print(
            output.style(
                output.cut(f"  {one_line(each['command'])}", output.columns()), output.CYAN
            )
        )
    if not jobs:
        print("No jobs.")


def _start(args: Arguments) -> None:
    if not (command := args.command[1:] if args.command[:1] == ["--"] else args.command):
        args.parser.error("give a command, as in `cooee job start -- make`")
    started = Client().call(
        "process/start",
        command=command,
        session=args.session,
        cwd=os.getcwd(),
        env=dict(os.environ),
    )
    output.print_json(started) if args.json else print(started["id"])


def _log(args: Arguments) -> None:
    client, offset, whole = Client(), 0, ""
    while True:
        part: Output = client.call("process/tail", job=args.job, offset=offset, bytes=limits.MIB)
        if args.json:
            whole += part["text"]
        else:
            print(part["text"], end="", flush=True)
        advanced, offset = part["offset"] - offset, part["offset"]
        if part["state"] == "running" and advanced < limits.MIB // 2:
            if not args.follow:
                break
            time.sleep(_FOLLOW)
        elif not advanced:
            break
    if args.json:
        output.print_json({**part, "text": whole})


def _stop(args: Arguments) -> None:
    stopped = Client().call("process/kill", job=args.job)
    if args.json:
        output.print_json(stopped)


def _background(args: Arguments) -> None:
    moved = Client().call("process/background", session=args.session)
    output.print_json(moved) if args.json else print("\n".join(each["id"] for each in moved))
