"""Telling, from a command line, a program that would run typed text as a command."""

import os
import re
from collections.abc import Sequence

_SHELLS = re.compile(r"(a|ba|rba|c|tc|da|k|mk|ok|ya|z|fi|elvi|xon|pw|o|y)?sh|nu|ion|rc")
_INTERPRETERS = re.compile(r"i?python|pypy|node|deno|bun|irb|perl|lua|php|R|ghci|julia")
# These hand typed text to a shell that we may not be able to see, or have a `!` command.
_RELAYS = frozenset(
    "ssh mosh mosh-client et telnet nc ncat socat adb tmux screen zellij script expect su sudo "
    "doas docker podman kubectl lxc incus minicom picocom less more most man vi vim view nvim "
    "emacs ed gdb lldb psql mysql sqlite3 sftp ftp".split()
)
_TERMINAL = {"-", "--interactive", "/dev/stdin", "/dev/tty", "/dev/fd/0", "/proc/self/fd/0"}
_PYTHON_PROMPTS = {"pdb", "ipdb", "code", "asyncio", "IPython", "sqlite3"}
_OPTIONS_WITH_VALUE = {"-o", "+o", "-O", "+O", "--rcfile", "--init-file", "-C", "-X", "-W"}


def _name(argument: str) -> str:
    return re.sub(r"[-.\d]+$", "", os.path.basename(argument).lstrip("-"))


def is_interactive(argv: Sequence[str]) -> bool:
    """Whether this is a shell or an interpreter that reads its commands from the terminal."""
    if argv and _name(argv[0]) == "busybox":
        argv = argv[1:]
    if not argv or not (_SHELLS.fullmatch(name := _name(argv[0])) or _INTERPRETERS.fullmatch(name)):
        return False
    rest = iter(argv[1:])
    for argument in rest:
        if argument in _OPTIONS_WITH_VALUE:
            next(rest, None)
        elif argument in _TERMINAL or re.fullmatch(r"-[a-zA-Z]*[is][a-zA-Z]*", argument):
            return True
        elif argument == "-m":
            return next(rest, "") in _PYTHON_PROMPTS
        elif argument and argument[0] not in "-+":
            # A script or a command string, unless that script is a shell itself.
            return is_interactive([argument, *rest]) and os.sep in argument
    return True


def is_shell(argv: Sequence[str]) -> bool:
    return is_interactive(argv) or any(_SHELLS.fullmatch(_name(each)) for each in argv[:1])


def is_relay(argv: Sequence[str]) -> bool:
    return bool(argv) and not _RELAYS.isdisjoint({_name(argv[0]), os.path.basename(argv[0])})
