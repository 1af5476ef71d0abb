"""`cooee explain`: how cooee reads something, with no daemon."""

from __future__ import annotations

from cooee.cli.output import BOLD, DIM, print_json, style
from cooee.cli.parsing import Arguments, Parser, text_or_stdin
from cooee.core import next_step
from cooee.core.text import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def explain(parser: Parser) -> Action:
    parser.add_argument(
        "what", choices=("answer",), help="answer: an agent's final answer, from stdin"
    )
    parser.json()

    def action(args: Arguments) -> None:
        reading = next_step.read(text_or_stdin("-", "the answer"))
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
