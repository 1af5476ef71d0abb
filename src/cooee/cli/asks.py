"""Commands that show, answer and raise asks."""

from __future__ import annotations

import json

from cooee.cli.output import BOLD, CYAN, DIM, GREEN, RED, YELLOW, indent, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser, text_or_stdin
from cooee.client.api import Client
from cooee.core.text import age, one_line, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import Ask, Question

_DIFF_COLOURS = {"+": GREEN, "-": RED, "@": DIM}


def asks(parser: Parser) -> Action:
    parser.intermixed = True
    parser.add_argument(
        "ask", nargs="?", metavar="ASK", help="show this one, with nothing shortened"
    )
    parser.add_argument("--all", "-a", action="store_true", help="also the settled ones")
    parser.json()

    def action(args: Arguments) -> None:
        client = Client()
        found = [client.call("ask/get", ask=args.ask)] if args.ask else client.asks(all=args.all)
        if args.json:
            print_json(found[0] if args.ask else found)
        elif not found:
            print("Nothing needs you.")
        else:
            print("\n\n".join(map(describe, found)))
            if found[0]["state"] == "open":
                print(style(f"\n{_how_to_answer(found[0])}", DIM))

    return action


def describe(ask: Ask) -> str:
    facts = [
        ask["session_name"] or "a script",
        ask["kind"].replace("_", " ") + (f" [{ask['tag']}]" if ask["tag"] else ""),
        age(ask["elapsed_seconds"]),
    ]
    if ask["state"] != "open":
        facts.append(outcome(ask))
    first, *others = ask["questions"]
    body = [style(visible(first["question"]), BOLD), *_detail(ask), *_options(first)]
    for question in others:
        body += [style(visible(question["question"]), BOLD), *_options(question)]
    if ask["shortened"]:
        body.append(style(f"`cooee asks {ask['id']}` shows all of it", DIM))
    return f"{style(ask['id'], YELLOW)}  {' · '.join(facts)}\n" + indent("\n".join(body))


def _detail(ask: Ask) -> list[str]:
    lines = visible(ask["detail"]).split("\n") if ask["detail"] else []
    # The bar keeps a line of the detail from passing for an option or another ask.
    bar, form = style("│ ", DIM), ask["detail_format"]
    if form == "diff":
        return [bar + style(line, _DIFF_COLOURS.get(line[:1], "")) for line in lines]
    return [bar + style(line, CYAN if form == "command" else "") for line in lines]


def _options(question: Question) -> list[str]:
    pairs = enumerate(zip(question["options"], question["hints"], strict=True), 1)
    lines = [
        f"{number}. {one_line(option)}" + (style(f"  ({one_line(hint)})", DIM) if hint else "")
        for number, (option, hint) in pairs
    ]
    return [*lines, style("(any number of these)", DIM)] if question["multiple"] else lines


def _how_to_answer(ask: Ask) -> str:
    if ask["kind"] == "screen":
        return f"Only its terminal can answer: cooee attach {ask['session']}"
    if len(ask["questions"]) > 1:
        example = json.dumps([each["options"][:1] or ["TEXT"] for each in ask["questions"]])
        how = "--answers '" + example.replace("'", "'\\''") + "'"
    else:
        how = "--choice 1" if ask["options"] else "TEXT"
    return f"To answer: cooee answer {ask['id']} {how}"


def outcome(ask: Ask) -> str:
    by = f" by {ask['answered_by']}" if ask["answered_by"] and ask["state"] == "answered" else ""
    return ask["state"] + by + (f": {one_line(ask['answer'])}" if ask["answer"] else "")


def answer(parser: Parser) -> Action:
    parser.intermixed = True
    parser.usage = "%(prog)s ASK (TEXT | --choice N... | --answers JSON) [--json]"
    parser.epilog = (
        "To a permission, any text but yes, allow or an option's label denies, as its reason."
    )
    parser.add_argument("ask", metavar="ASK", help="an ask's id or the beginning of that")
    parser.add_argument("text", nargs="?", metavar="TEXT", help="a free answer; - reads stdin")
    parser.add_argument(
        "--choice",
        "-c",
        type=int,
        nargs="+",
        action="extend",
        metavar="N",
        help="an option, counted from 1",
    )
    parser.add_argument(
        "--answers", metavar="JSON", help="for a form: a list of strings for each question"
    )
    parser.json()

    def action(args: Arguments) -> None:
        if [args.text, args.choice, args.answers].count(None) != 2:
            parser.error("give one of TEXT, --choice or --answers")
        try:
            answers = None if args.answers is None else json.loads(args.answers)
        except (ValueError, RecursionError) as error:
            parser.error(f"--answers is not JSON ({error})")
        text = None if args.text is None else text_or_stdin(args.text, "the answer")
        given = {"text": text, "choices": args.choice, "answers": answers}
        ask: Ask = Client().call("ask/answer", ask=args.ask, via="cli", **given)
        if args.json:
            print_json(ask)
        else:
            print(f"{ask['state']}: {one_line(ask['answer'] or '')}")
        if ask["kind"] in ("next_step", "failure") and ask["state"] == "delivering":
            warn("it is queued, and is sent once the draft or dialog in its way is gone")
        elif ask["state"] != "answered":
            warn(
                "the agent has not shown yet that it has the answer; `cooee peek` shows its screen"
            )

    return action


def dismiss(parser: Parser) -> Action:
    parser.add_argument("ask", metavar="ASK", help="an ask's id or the beginning of that")
    return lambda args: Client().dismiss(args.ask)


def ask(parser: Parser) -> Action:
    parser.add_argument("question", metavar="QUESTION", help="up to 4 KiB")
    parser.add_argument(
        "--option",
        "-o",
        action="append",
        default=[],
        metavar="X",
        help="offer this answer; repeatable",
    )
    parser.timeout()
    return lambda args: print(Client().ask(args.question, args.option, timeout=args.timeout))
