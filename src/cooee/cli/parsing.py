"""Reading arguments. A command is a function that declares them, and returns its action."""

from __future__ import annotations

import argparse
import sys

from cooee.core import limits
from cooee.core.errors import CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    Action = Callable[["Arguments"], int | None]

Arguments = argparse.Namespace


class UsageError(Exception):
    pass


class Parser(argparse.ArgumentParser):
    untouched = False  # every argument is another program's
    intermixed = False  # an optional positional may follow a flag
    trailing = ""  # the name under which all that follows "--" is given
    verbs: argparse._SubParsersAction[Parser] | None = None

    def _get_formatter(self) -> argparse.HelpFormatter:
        # With no width, each added argument would import shutil to find one.
        return argparse.HelpFormatter(self.prog, width=92, max_help_position=26)

    def error(self, message: str) -> NoReturn:
        for action in self._actions:
            if action.choices and message.endswith(f"required: {action.metavar or action.dest}"):
                message = f"give one of {', '.join(action.choices)}"
        if message.startswith("unrecognized arguments: ") and not message.startswith("-", 24):
            message += " (put quotes round text of several words)"
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def read(self, argv: list[str]) -> Arguments:
        if self.untouched:
            return Arguments(arguments=argv)
        if self.trailing:
            at = argv.index("--") if "--" in argv else len(argv)
            return self.parse_args(argv[:at], Arguments(**{self.trailing: argv[at + 1 :]}))
        arguments, spare = self.parse_known_args(argv)
        if spare:
            return self.parse_intermixed_args(argv) if self.intermixed else self.parse_args(argv)
        return arguments

    def verb(self, name: str, action: Action, summary: str) -> Parser:
        """A subcommand. The command's own action is then `run_verb`."""
        self.verbs = self.verbs or self.add_subparsers(
            required=True, metavar="VERB", prog=self.prog, help="one of these"
        )
        verb = self.verbs.add_parser(
            name, help=summary, description=summary + ".", allow_abbrev=False
        )
        verb.set_defaults(action=action, parser=verb)
        verb.json()
        return verb

    def run_verb(self, args: Arguments) -> int | None:
        status: int | None = args.action(args)
        return status

    def session(self) -> None:
        self.add_argument(
            "session", metavar="S", help="a session's name, its id or the beginning of that"
        )

    def json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")

    def timeout(self) -> None:
        self.add_argument(
            "--timeout", type=seconds, metavar="SECS", help="give up after this, with exit status 3"
        )


def seconds(text: str) -> float:
    try:
        if 0 <= (value := float(text)) <= 10**9:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text[:20]) <= 10**9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def text_or_stdin(text: str, what: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(limits.PROMPT + 1024)  # an endless input is refused at once
    if len(data) >= limits.PROMPT + 1024:
        raise limits.too_large(what, limits.PROMPT)
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8").rstrip(
            "\r\n"
        )
    except UnicodeDecodeError:
        raise CooeeError("the input is not UTF-8 text; convert it") from None
