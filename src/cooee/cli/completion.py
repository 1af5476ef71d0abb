"""`cooee completion`. Each shell's script is a few lines that ask `cooee complete`, so that none
goes out of date."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Iterator

from cooee.cli.main import COMMANDS, build
from cooee.cli.parsing import Arguments, Parser
from cooee.client.connection import call_if_running
from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action

# A name is an agent's text, so none of these lets the shell expand one.
_SCRIPTS = {
    "bash": r"""_cooee() {
    local word quoted
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        printf -v quoted %q "$word"
        COMPREPLY+=("$quoted")
    done < <(cooee complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _cooee cooee""",
    "zsh": r"""_cooee() {
    local -a lines=(${(f)"$(cooee complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    lines=("${(@)${(@)${(@)lines//\\/\\\\}//:/\\:}/$'\t'/:}")
    _describe cooee lines || _files
}
compdef _cooee cooee""",
    "fish": r"""function __cooee
    set -l word (commandline -ct)
    cooee complete (commandline -opc)[2..] "$word" 2>/dev/null
    or __fish_complete_path "$word"
end
complete -c cooee -f -a '(__cooee)'""",
}
# For each kind of argument: the method that lists them, the field to offer, and its hint.
_LISTS = {
    "session": ("session/list", "name", "state"),
    "ask": ("ask/list", "id", "question"),
    "job": ("process/list", "id", "command"),
    "device": ("web/devices", "id", "name"),
    "host": ("host/names", "name", "name"),
}


def completion(parser: Parser) -> Action:
    parser.epilog = (
        'In ~/.bashrc or ~/.zshrc (after compinit): eval "$(cooee completion bash)", or zsh. '
        "In fish's config: cooee completion fish | source."
    )
    parser.add_argument("shell", choices=list(_SCRIPTS), help="the shell to complete in")
    return lambda args: print(_SCRIPTS[args.shell])


def complete(parser: Parser) -> Action:
    parser.untouched = True

    def action(args: Arguments) -> int:
        *before, word = args.arguments or [""]
        begun = word.lstrip("'\"").replace("\\", "")
        found = [each for each in _candidates(before, word) if each[0].startswith(begun)]
        for candidate, about in found:
            print(f"{one_line(candidate)}\t{one_line(about)[:70]}")
        return int(not found)

    return action


def _candidates(before: list[str], word: str) -> Iterator[tuple[str, str]]:
    if not before:
        yield from ((name, summary) for name, (_, summary) in COMMANDS.items())
        return
    if before[0] not in COMMANDS or "--" in before or (parser := build(before[0])[0]).untouched:
        return
    rest = before[1:]
    if parser.verbs and not rest:
        yield from ((name, it.description or "") for name, it in parser.verbs.choices.items())
        return
    if parser.verbs:
        parser = parser.verbs.choices.get(rest.pop(0), parser)
    flags = {name: it for it in parser._actions for name in it.option_strings}
    places, expected = [it for it in parser._actions if not it.option_strings], None
    for each in rest:
        if each in flags:
            expected = flags[each] if flags[each].nargs != 0 else None
        else:
            takes_more = expected or (places and places[0].nargs in ("*", "+"))
            places, expected = places if takes_more else places[1:], None
    if word.startswith("-") and not expected:
        yield from ((name, it.help or "") for name, it in flags.items() if name.startswith("--"))
    elif argument := expected or next(iter(places), None):
        yield from _values(
            argument, "host" if parser.prog == "cooee host rm" else argument.dest, word
        )


def _values(argument: argparse.Action, kind: str, word: str) -> Iterator[tuple[str, str]]:
    yield from ((each, "") for each in argument.choices or ())
    if (kind := "session" if kind == "sessions" else kind) in _LISTS:
        method, field, about = _LISTS[kind]
        with contextlib.suppress(CooeeError):
            for each in call_if_running(Paths(), method) or ():
                yield each[field], each[about]
                if kind == "session" and word:
                    yield each["id"], each["name"]
