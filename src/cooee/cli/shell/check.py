"""Asking a new shell what a typed agent's name would run. Nothing of the answer is run."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile

from cooee import agents
from cooee.cli.shell import files, lines
from cooee.core.environment import without_identity

_WAIT = 15.0
_APART = "--- cooee ---"
_AGAIN = "run `cooee setup shell` again, which moves cooee's lines to the end"


def faults() -> list[str]:
    """Why a typed agent would not start under cooee."""
    shell = files.shell_name()
    kinds = {f"a new {shell}": ["-l", "-i"]}
    if shell == "bash":  # which reads other files for each
        kinds = {"a new bash": ["-i"], "a new login bash": ["-l", "-i"]}
    found: dict[str, str] = {}
    for kind, flags in kinds.items():
        for fault in _judge(_ask(shell, flags)):
            found.setdefault(fault, f"in {kind}, {fault}")
    return list(found.values())


def _ask(shell: str, flags: list[str]) -> list[str]:
    """Where `cooee` is, then each agent's alias and function. Start-up files may print, so the
    answers come through a file."""
    questions = ["command -v cooee"]
    for name in agents.IN_SHELL:
        posix = f"alias {name}", f"typeset -f {name}"
        questions += ("true", f"functions {name}") if shell == "fish" else posix
    with tempfile.NamedTemporaryFile(prefix="cooee-shell-") as file:
        into = f">> {shlex.quote(file.name)}"
        script = "".join(f"{each} {into}; echo '{_APART}' {into}; " for each in questions)
        null = subprocess.DEVNULL
        with subprocess.Popen(
            [os.environ["SHELL"], *flags, "-c", script],
            env=without_identity(os.environ),
            stdin=null,
            stdout=null,
            stderr=null,
            start_new_session=True,
        ) as process:
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_WAIT)
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        answers = file.read().decode(errors="replace").split(_APART)[:-1]
    return [each.strip() for each in answers] if len(answers) == len(questions) else []


def _judge(answers: list[str]) -> list[str]:
    if not answers:
        return ["nothing could be checked: its start-up files end it, or take too long"]
    program, *rest = answers
    if not program:
        return ["`cooee` is not on the PATH, so agents start without it; add its folder there"]
    each = zip(agents.IN_SHELL, rest[::2], rest[1::2], strict=True)
    return [fault for name, alias, function in each if (fault := _fault(name, alias, function))]


def _fault(name: str, alias: str, function: str) -> str | None:
    with contextlib.suppress(ValueError):
        alias = " ".join(shlex.split(alias.partition("=")[2]))
    is_alias = alias and not lines.calls_function(alias, name)
    kind, text = ("alias", alias) if is_alias else ("function", function)
    if lines.WRAPPED.search(text):
        return None
    if not text:
        return f"`{name}` starts without cooee, whose lines are not reached; see what comes before"
    if lines.would_wrap(text, name):
        return (
            f"your {kind} `{name}` is defined after cooee's lines, and starts without it; {_AGAIN}"
        )
    return (
        f"your {kind} `{name}` works as before, but without cooee, which cannot tell where it runs "
        f"{name}; have it run `cooee wrap {name}` there"
    )
