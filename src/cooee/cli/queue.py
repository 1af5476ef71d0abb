"""The command for the prompts that wait."""

from __future__ import annotations

from cooee.cli import output
from cooee.cli.output import DIM, print_json, style, warn
from cooee.cli.parsing import Arguments, Parser, positive, text_or_stdin
from cooee.client.api import Client
from cooee.core.display.queue import facts, first_line
from cooee.core.errors import NOT_FOUND, CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cooee.cli.parsing import Action
    from cooee.core.records import QueuedPrompt

_ALL = 0  # in place of a number


def queue(parser: Parser) -> Action:
    parser.usage = "%(prog)s S [--rm N | --edit N TEXT | --send [N]] [--json]"
    parser.epilog = "A prompt that has been handed to the agent can no longer be changed."
    parser.session()
    verbs = parser.add_mutually_exclusive_group()
    verbs.add_argument("--rm", type=positive, metavar="N", help="drop that prompt")
    verbs.add_argument(
        "--edit", nargs=2, metavar=("N", "TEXT"), help="replace its text; - reads stdin"
    )
    verbs.add_argument(
        "--send",
        type=positive,
        nargs="?",
        const=_ALL,
        metavar="N",
        help="send that one now, or all; interrupts a running turn, and resumes a stopped session",
    )
    parser.json()

    def action(args: Arguments) -> None:
        if args.edit and not (args.edit[0].isdecimal() and len(args.edit[0]) < 10):
            parser.error("--edit takes a prompt's number, then its text")
        client, session = Client(), args.session
        text = args.edit and text_or_stdin(args.edit[1], "the prompt")
        prompts = client.queue(session)
        if args.send is not None:
            _send(client, args, prompts)
            return
        if args.rm:
            client.call("queue/remove", session=session, prompt=_numbered(prompts, args.rm))
        elif args.edit:
            prompt = _numbered(prompts, int(args.edit[0]))
            client.call("queue/edit", session=session, prompt=prompt, text=text)
        if args.rm or args.edit:  # the numbers may have changed
            prompts = client.queue(session)
        if args.json:
            output.print_json_list(_whole(client, session, prompts))
        else:
            print("\n".join(_lines(prompts)) or "No prompt waits.")

    return action


def _numbered(prompts: list[QueuedPrompt], number: int) -> str:
    if not 0 < number <= len(prompts):
        raise CooeeError(f"no prompt {number}; the queue has {len(prompts)}", NOT_FOUND)
    return prompts[number - 1]["id"]


def _send(client: Client, args: Arguments, prompts: list[QueuedPrompt]) -> None:
    """The first is named, so that a repeat of the call cannot interrupt that one's own turn."""
    first = next((each["id"] for each in prompts if not each["handed_over"]), None)
    with output.Slow("waiting for the agent to take it"):
        sent = client.call(
            "queue/send",
            session=args.session,
            prompt=first if args.send == _ALL else _numbered(prompts, args.send),
            all=args.send == _ALL,
            interrupt=True,
        )
    if args.json:
        print_json(sent)
        return
    print(sent["status"], flush=True)
    if sent["note"]:
        warn(sent["note"])


def _whole(client: Client, session: str, prompts: list[QueuedPrompt]) -> Iterator[QueuedPrompt]:
    for each in prompts:
        try:
            if each["shortened"]:
                each = client.call("queue/get", session=session, prompt=each["id"])
        except CooeeError:  # it has gone meanwhile. The part that is known keeps its number
            pass
        yield each


def _lines(prompts: list[QueuedPrompt]) -> Iterator[str]:
    width = len(str(len(prompts)))
    room = output.columns() - width - 2
    for number, prompt in enumerate(prompts, 1):
        yield f"{number:>{width}}  {output.cut(first_line(prompt), room)}"
        if told := facts(prompt):
            yield " " * (width + 2) + style(output.cut(told, room), DIM)
