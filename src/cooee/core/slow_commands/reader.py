"""Reading a shell command, to see whether any part of it is known to be slow."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from cooee.core.slow_commands import rules as known
from cooee.core.slow_commands.syntax import FG_OK, commands, has_flag, operands, unwrapped

QUICK = 10.0  # seconds. A listed command that took less may run in the foreground next time
_PROGRAMS = {name for rule in known.RULES for name in rule.words.split()[0].split("|")}


def trigger_words(add: Sequence[str]) -> list[str]:
    """A command that holds none of these cannot be slow."""
    added = (os.path.basename(prefix.split()[0]) for prefix in add if prefix.strip())
    return sorted({*_PROGRAMS, *known.SCRIPT_RUNNERS, *known.DEV_FILES, *added})


def why_slow(command: str, add: Sequence[str] = (), ignore: Sequence[str] = ()) -> str | None:
    """`add` and `ignore` are prefixes. A command that cannot be read is not slow."""
    for words in commands(command, trigger_words(add)):
        stages = list(unwrapped(words))
        if any(_begins(stage, prefix) for stage in stages for prefix in ignore):
            continue
        if any(
            word in known.INFORMS or (word == "-h" and stages[-1][0] != "watch")
            for word in stages[-1]
        ):
            continue
        for prefix in add:
            if any(_begins(stage, prefix) for stage in stages):
                return f"`{prefix}` {known.LISTED}"
        if reason := _match(stages[-1]):
            return reason
    return None


def is_exempt(command: str, ignore: Sequence[str]) -> bool:
    """It is to stay in the foreground however long it took, by `# fg-ok` or one of the prefixes."""
    if not (ignore or FG_OK.search(command)):
        return False
    if not (
        read := list(commands(command))
    ):  # which is also how a comment shows, rather than the same words in quotes
        return bool(FG_OK.search(command))
    stages = (stage for words in read for stage in unwrapped(words))
    return any(_begins(stage, prefix) for stage in stages for prefix in ignore)


def main_program(command: str) -> str:
    """The name of the first program that it runs, but for `cd` and the like. It may be empty."""
    names = (os.path.basename(words[0]) for words in commands(command))
    wanted = (name for name in names if name not in known.PREPARES and name in command)
    return next((name for name in wanted if re.fullmatch(r"[\w.+-]{1,40}", name)), "")


@lru_cache(256)
def never_ends(command: str) -> bool:
    """A server, or a log that is followed."""
    read = commands(command, trigger_words(()))
    reasons = (_match(list(unwrapped(words))[-1]) for words in read)
    return any(reason and reason.endswith((known.SERVES, known.FOLLOWS)) for reason in reasons)


def _begins(words: Sequence[str], prefix: str) -> bool:
    wanted = prefix.split()
    named = [os.path.basename(words[0]), *words[1:]]
    return bool(wanted) and wanted in (words[: len(wanted)], named[: len(wanted)])


def _match(words: list[str]) -> str | None:
    program = os.path.basename(words[0]).partition("@")[0]
    return _match_rule(program, words) or _match_script(program, words)


def _match_script(program: str, words: list[str]) -> str | None:
    """One of the project's own, by its name."""
    if not any("dev" in word or "watch" in word for word in words):
        return None
    named = [words[at] for at in operands(program, words)]
    if program in known.SCRIPT_RUNNERS:
        own = int(named[:1] == [known.SCRIPT_RUNNERS[program]])
        if len(named) <= own or (program in ("make", "just") and has_flag(words, "-n --dry-run")):
            return None
        shown, name = [program, *named[: own + 1]], named[own]
    elif program in known.SHELLS and len(named) == 1 and not has_flag(words, "-c -n"):
        shown, name = [program, *named], os.path.basename(named[0])
    elif "/" in words[0] and all(word.startswith("-") for word in words[1:2]):  # no subcommand
        shown, name = words[:1], program
    else:
        return None
    parts = set(re.split(r"[:_.-]", name))
    if "watch" in parts and parts.isdisjoint(("no", "stop", "kill")):
        return f"`{' '.join(shown)}` {known.FOLLOWS}"
    if "dev" in parts and parts.isdisjoint(known.ENDING_WORDS):
        return f"`{' '.join(shown)}` {known.SERVES}"
    return None


def _match_rule(program: str, words: list[str]) -> str | None:
    if program not in _PROGRAMS:
        return None
    places = [0, *operands(program, words)]
    named = [program, *(words[at] for at in places[1:]), "-"]
    for rule in known.RULES:
        pattern = [choices.split("|") for choices in rule.words.split()]
        if len(named) < len(pattern) or not all(map(list.__contains__, pattern, named)):
            continue
        after = words[places[min(len(pattern), len(places)) - 1] + 1 :]
        if (not rule.needs or has_flag(after, rule.needs)) and not has_flag(after, rule.unless):
            shown = [word for word in named[: len(pattern)] if word != "-"]
            return f"`{' '.join([*shown, *rule.needs.split()[:1]])}` {rule.reason}"
    return None
