"""Finding the agent in a command such as `nice env A=1 npx @openai/codex`, or among processes."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from cooee import agents
from cooee.agents.description import Description

# Programs that run the rest of their line as the same user on the same terminal. Each has the
# number of its own words that are not flags, and the flags whose value is a word of its own.
# Not `timeout`, which leaves the process group by which an agent's helpers are ended.
_WRAPPERS = {
    "nice": (0, "-n --adjustment"),
    "ionice": (0, "-c -n --class --classdata"),
    "caffeinate": (0, "-t -w"),
    "nohup": (0, ""),
    "stdbuf": (0, "-i -o -e"),
    "taskset": (1, ""),
    "systemd-inhibit": (0, "--what --who --why --mode"),
    "npx": (0, "-p --package"),
    "pnpx": (0, ""),
    "bunx": (0, "-p --package"),
    "pnpm dlx": (0, ""),
    "pnpm exec": (0, ""),
    "yarn dlx": (0, "-p --package"),
}
# zsh and fish read the user's files even for one command, which may set PATH or a key. So they
# stay, with these arguments, which run the rest of the line.
_SHELLS = {
    **{name: list[str]() for name in ("sh", "bash", "dash", "ksh")},
    "zsh": ["-c", 'exec "$@"', "zsh"],
    "fish": ["-c", "exec $argv", "--"],
}
_INTERPRETERS = {"node", "bun", "deno", *_SHELLS}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
# A script in which nothing is expanded, redirected or chained, so that it can be split into words.
_ONLY_WORDS = re.compile(r"""(?:'[^']*'|"[^"$`\\]*"|[^'"$`\\|&;<>(){}\[\]*?~!#\n])*+""")
_DEEPEST = 16


class Invocation(Struct):
    agent: Description
    command: list[str]  # the agent's own: its program and its arguments
    wrapper: list[str] = []  # what runs that
    clears_env: bool = False
    variables: dict[str, str | None] = {}  # set or unset by `env`

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """`env` is not run but applied here. The adapter then sees what the agent will, and
        `env -i` cannot drop what the adapter adds."""
        merged = {**({} if self.clears_env else env), **self.variables}
        return {name: value for name, value in merged.items() if value is not None}


def read(command: list[str], name: str | None) -> Invocation:
    """`name` is the agent that the caller asked for, if any."""
    chosen = agents.choose(command, name)
    found = _unwrap(command)
    if found and (name is None or found.agent is chosen):
        return found
    return Invocation(chosen, command)


def _named(word: str) -> Description | None:
    if (agent := agents.choose([word], None)) is not agents.PLAIN:
        return agent
    package = re.sub(r"(?<=.)@[^/]*$", "", word)  # without its version
    return next((each for each in agents.REAL.values() if each.package == package), None)


def _unwrap(words: list[str]) -> Invocation | None:
    found = Invocation(agents.PLAIN, [])
    for _ in range(_DEEPEST):
        if not words:
            break
        if agent := _named(words[0]):
            found.agent, found.command = agent, words
            return found
        program = os.path.basename(words[0])
        if program == "env":
            words = _after_env(words[1:], found)
        elif program in _SHELLS:
            found.wrapper += [words[0], *_SHELLS[program]] if _SHELLS[program] else []
            words = _script_words(words)
        else:
            own = _own_words(words)
            found.wrapper += words[:own]
            words = words[own:] if own else []
    return None


def _own_words(words: list[str]) -> int:
    """How many belong to the wrapper that they begin with. 0 if they begin with none."""
    name = os.path.basename(words[0])
    at, name = (1, name) if name in _WRAPPERS else (2, " ".join([name, *words[1:2]]))
    if name not in _WRAPPERS:
        return 0
    operands, with_value = _WRAPPERS[name]
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in with_value.split() else 1
    return at + operands


def _after_env(words: list[str], found: Invocation) -> list[str]:
    """Empty for a flag such as -C or -S, whose effect is not applied here."""
    rest = iter(words)
    for word in rest:
        if word in ("-i", "-", "--ignore-environment"):
            found.clears_env, found.variables = True, {}
        elif word in ("-u", "--unset"):
            found.variables[next(rest, "")] = None
        elif word.startswith("--unset="):
            found.variables[word.partition("=")[2]] = None
        elif assigned := _ASSIGNMENT.fullmatch(word):
            found.variables[assigned[1]] = assigned[2]
        elif word != "--":
            return [] if word.startswith("-") else [word, *rest]
    return []


def _script_words(words: list[str]) -> list[str]:
    if len(words) != 3 or words[1] != "-c" or not _ONLY_WORDS.fullmatch(script := words[2].strip()):
        return []
    inner = shlex.split(script)
    return ["env", *(inner[1:] if inner[:1] in (["exec"], ["command"]) else inner)]


def script_for(wrapper: Sequence[str], program: str) -> str:
    """A program that stands for the wrapped one, so that no adapter need know of wrappers."""
    return f'#!/bin/sh\nexec {shlex.join([*wrapper, program])} "$@"\n'


def agent_in(argv: Sequence[str]) -> Description | None:
    """The agent that a process is, or that its shell script is about to start."""
    return next(filter(None, map(_named, _candidates(argv))), None)


def _candidates(argv: Sequence[str]) -> Iterator[str]:
    yield from argv[:1]
    if argv and os.path.basename(argv[0]).lstrip("-") in _INTERPRETERS:
        for argument in argv[1:]:
            yield from re.findall(r"@[\w-]+/[\w-]+", argument)  # a file of its package
            yield from re.split(r"""[\s;&|()'"`]+""", argument)
    elif found := _unwrap(list(argv)):
        yield found.command[0]
