"""The environment of the user's login shell, for sessions that no terminal of theirs started."""

import asyncio
import contextlib
import json
import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
from typing import Any

from cooee.core.errors import CooeeError
from cooee.system.launch import PACKAGE_ROOT

_WAIT = 15.0
_INHERITED = "HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"
_DUMP = (
    "import json, os, sys; sys.path.append(sys.argv[2]); from cooee.system.inherited import own; "
    "json.dump([dict(os.environ), own()], open(sys.argv[1], 'w'))"
)


def shell() -> str:
    with contextlib.suppress(KeyError):
        return os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    return "/bin/sh"


async def look(folder: str) -> tuple[dict[str, str], dict[str, Any]]:
    """Its environment, and what else its children inherit.

    The shell is interactive too, since many people set PATH in the files that only such a one
    reads. Those may print or leave programs running, so the result comes through a file."""
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {"SHELL": shell(), "PATH": os.defpath, "TERM": "xterm-256color"}
    for flags in (["-l", "-i"], ["-l"]):  # an interactive one may turn into tmux or another shell
        with tempfile.NamedTemporaryFile(prefix="cooee-env-") as file:
            dump = shlex.join([sys.executable, "-I", "-S", "-c", _DUMP, file.name, PACKAGE_ROOT])
            await _run([shell(), *flags, "-c", dump], folder, env)
            with contextlib.suppress(ValueError):
                variables, inherited = json.loads(file.read())
                return variables, inherited
    raise CooeeError(f"your login shell, {shell()}, ran no command; check its start-up files")


async def _run(argv: list[str], folder: str, env: dict[str, str]) -> None:
    null = subprocess.DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, cwd=folder, env=env, stdin=null, stdout=null, stderr=null, start_new_session=True
        )
    except OSError as error:
        raise CooeeError(f"cannot run your login shell, {argv[0]}: {error.strerror}") from None
    try:
        async with asyncio.timeout(_WAIT):
            await process.wait()
    except TimeoutError:
        raise CooeeError(
            f"your login shell took over {_WAIT:g} s to start; check its start-up files"
        ) from None
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
