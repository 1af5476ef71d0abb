"""Presets, which name a whole command line, and the names of a group's sessions."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from cooee.core import limits
from cooee.core.errors import NOT_FOUND, TOO_LARGE, CooeeError

SHELL = "command"  # a composer's choice in place of an agent: the task is a shell command
_NAME = re.compile(r"\w[\w.+-]{0,39}")


def problem(name: str, command: object) -> str | None:
    if not _NAME.fullmatch(name) or name == SHELL:
        return f"{name[:80]!r} cannot name a preset; use one word, other than {SHELL!r}"
    words = command if isinstance(command, list) else []
    if not (words and words[0] and all(isinstance(it, str) and "\0" not in it for it in words)):
        return f'presets.{name} must be a command as a list, such as ["claude", "--model", "opus"]'
    return None


def command(
    name: str, known: Mapping[str, list[str]], agents: Collection[str], warnings: Sequence[str]
) -> list[str]:
    """An agent's name will do, unless a preset has it. The settings' `warnings` may be why one is
    missing."""
    if name in known:
        return known[name]
    if name in agents:
        return [name]
    others = ", ".join(dict.fromkeys((*known, *agents)))
    missing = f"no preset {name[:80]!r} in your settings; there are {others}"
    raise CooeeError("; ".join((missing, *warnings[:3])), NOT_FOUND)


def check_group(size: int) -> None:
    if size > limits.GROUP:
        raise CooeeError(f"over the limit: a group has at most {limits.GROUP} sessions", TOO_LARGE)


def member_names(presets: Sequence[str], task: str) -> list[str]:
    """The preset comes first, since a narrow list cuts the end of a name."""
    times, so_far, found = Counter(presets), Counter[str](), []
    for each in presets:
        so_far[each] += 1
        label = f"{each} {so_far[each]}" if times[each] > 1 else each
        found.append(f"{label}: {task}" if task else label)
    return found
