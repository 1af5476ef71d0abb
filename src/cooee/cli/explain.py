"""`cooee explain`: how cooee reads something, with no daemon."""

from __future__ import annotations

import os

from cooee.cli.output import BOLD, DIM, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser, text_or_stdin
from cooee.core.asks import next_step
from cooee.core.slow_commands.reader import is_exempt, why_slow
from cooee.core.text import age, clean, visible
from cooee.daemon import configuration
from cooee.daemon.state.command_history import outlasted_in
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def explain(parser: Parser) -> Action:
    parser.intermixed = True
    parser.add_argument(
        "what",
        choices=("command", "answer"),
        help="command: is it known to be slow? answer: is there a next step?",
    )
    parser.add_argument("text", nargs="?", default="-", metavar="CMD", help="by default, stdin")
    parser.json()

    def action(args: Arguments) -> None:
        text = text_or_stdin(args.text, f"the {args.what}")
        if args.what == "command":
            _explain_command(text, args.json)
            return
        reading = next_step.read(text)
        if args.json:
            print_json({"card": reading.card, "prose": reading.prose})
        elif card := reading.card:
            print(style(f"[{card['tag']}] {visible(card['question'])}", BOLD))
            if card["detail"]:
                print(visible(card["detail"]))
            for number, option in enumerate(card["options"], 1):
                print(f"{number}. {visible(option)}")
            if reading.prose:
                print(f"\n{style('The prose without it:', DIM)}\n{visible(reading.prose)}")
        else:
            print("No card: that takes one tagged question, yes/no or with 2 to 4 options.")

    return action


def _explain_command(command: str, as_json: bool) -> None:
    settings = configuration.load(Paths(), os.getcwd(), os.environ)
    rules, command = settings.shell_rules(os.environ), clean(command)
    for warning in settings.warnings:
        warn(warning)
    reason = why_slow(command, rules.add, rules.ignore)
    took = outlasted_in(Paths().store, command, os.getcwd(), rules.wait)
    if took is not None and rules.action != "off" and not is_exempt(command, rules.ignore):
        lasted = age(max(took, rules.wait))
        reason = (
            f"it took {lasted} or more when it last ran in this repository, so it is moved at once"
        )
    if as_json:
        print_json({"slow": reason is not None, "reason": reason})
    else:
        print(f"Slow: {visible(reason)}." if reason else "Not known to be slow.")
