"""Which beginnings of a command leave open what program would run."""

import os
import re
import shlex
from collections.abc import Sequence

LONGEST = 16  # words


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# However it begins, a later argument can be a command.
_OPEN_ENDED = _names(
    """sudo doas su runuser pkexec env xargs parallel find fd awk gawk mawk nawk sed gsed ssh watch
    script expect tmux screen chroot unshare nsenter flock strace ltrace gdb lldb busybox toybox
    vi vim nvim ex ed emacs sqlite at batch crontab systemd-run launchctl open xdg-open osascript
    cooee claude codex pi gemini copilot opencode pdb timeit runpy code cprofile trace"""
)
_INTERPRETERS = _names(
    """sh bash zsh dash ash ksh mksh csh tcsh fish nu xonsh pwsh powershell python pythonw pypy py
    ipython node nodejs tsx ts-node ruby irb perl php lua luajit tclsh rscript r julia java groovy
    scala elixir erl runghc guile racket"""
)
# Each runs the command that follows, after so many words of its own.
_WRAPPERS = dict.fromkeys(
    _names(
        """npx pnpx bunx uvx nice ionice nohup setsid stdbuf time caffeinate xcrun arch unbuffer
        xvfb-run valgrind dotenv cross-env corepack"""
    ),
    0,
) | dict.fromkeys(("timeout", "gtimeout", "taskset", "chrt"), 1)
# Programs that are many in one, each with those of its subcommands that run what follows.
_FAMILIES = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _names("exec x dlx node")),
    **dict.fromkeys(
        _names("uv poetry pipenv pipx pdm hatch rye pixi conda mamba micromamba go"), _names("run")
    ),
    **dict.fromkeys(_names("bundle mise asdf rbenv pyenv stack cabal opam"), _names("exec x")),
    **dict.fromkeys(_names("git gh cargo pip docker podman kubectl nix direnv rustup"), _names("")),
    "deno": _names("run x"),
}
_OPEN_SUBCOMMANDS = {
    "git": _names("config rebase bisect submodule filter-branch difftool mergetool for-each-repo"),
    "gh": _names("alias extension"),
    **dict.fromkeys(("docker", "podman", "kubectl"), _names("run exec container compose debug")),
    **dict.fromkeys(("npm", "pnpm", "yarn"), _names("explore workspace workspaces recursive")),
    **dict.fromkeys(("nix", "direnv", "rustup"), _names("run exec shell develop")),
    "deno": _names("eval repl"),
    "uv": _names("tool"),
}
_VERSION = re.compile(r"[-\d.]*(\.exe)?(@.*)?$")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


def _program(word: str) -> str:
    """`/usr/bin/Python3.12` is `python`: a Mac finds a program in any case."""
    return _VERSION.sub("", os.path.basename(word).casefold()[:100], count=1)


def covers_anything(words: Sequence[str]) -> bool:
    """A flag before the word that settles it may take that word as its value, so it is refused."""
    if not words or words[0].startswith(("-", "+")) or "=" in words[0]:
        return True
    program, rest = _program(words[0]), words[1:]
    if program in _INTERPRETERS:
        if rest and rest[0] == "-m" and program.startswith("py"):
            return covers_anything(rest[1:])
        return not rest or rest[0].startswith(("-", "+", "/dev/", "/proc/")) or not rest[0]
    if (own := _WRAPPERS.get(program)) is not None:
        return any(it.startswith("-") for it in rest[:own]) or covers_anything(rest[own:])
    if program in _FAMILIES:
        if not rest or rest[0].startswith(("-", "+")):
            return True
        if rest[0] in _FAMILIES[program]:
            return covers_anything(rest[1:])
        return rest[0] in _OPEN_SUBCOMMANDS.get(program, ())
    return program in _OPEN_ENDED


def may_run_its_input(words: Sequence[str]) -> bool:
    return any(_program(word) in _INTERPRETERS for word in words) or covers_anything(words)


def suggest(words: Sequence[str]) -> str | None:
    """The shortest safe beginning, with the subcommands that follow it."""
    lengths = range(1, min(len(words), LONGEST) + 1)
    if not (length := next((n for n in lengths if not covers_anything(words[:n])), 0)):
        return None
    while length < min(len(words), 3) and _SUBCOMMAND.fullmatch(words[length]):
        length += 1
    return shlex.join(words[:length])
