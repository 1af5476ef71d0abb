"""Which version of an agent is installed, and whether its adapter fits that."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping

from cooee.agents.description import Description

_WAIT = 20
_fitting: set[tuple[str, int, int]] = set()  # programs, by their path, time and size


def of(program: str, cwd: str | None = None, env: Mapping[str, str] | None = None) -> str | None:
    try:
        done = subprocess.run(
            [program, "--version"], input=b"", capture_output=True, timeout=_WAIT, cwd=cwd, env=env
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d{1,9}(\.\d{1,9})+", done.stdout.decode(errors="replace"))
    return found[0] if found else None


def why_plain(agent: Description, version: str) -> str | None:
    if not agent.oldest or _numbers(version) >= _numbers(agent.oldest):
        return None
    return (
        f"{agent.title} {version} runs as a plain program, with no asks or turns, since cooee "
        f"needs version {agent.oldest} or later; install {agent.package}"
    )


def check(agent: Description, program: str, cwd: str, env: Mapping[str, str]) -> str | None:
    """Why `program` has to run as a plain one. It may be run to ask, so call this in a thread. One
    that fits is not asked again until its file changes."""
    named = os.path.join(cwd, program) if os.sep in program else program
    if not (path := shutil.which(named, path=env.get("PATH", os.defpath))):
        return None  # a package, for `npx`
    file = os.stat(path)
    identity = os.path.realpath(path), file.st_mtime_ns, file.st_size
    if identity in _fitting or not (version := of(path, cwd, env)):
        return None
    if not (why := why_plain(agent, version)):
        _fitting.add(identity)
    return why


def _numbers(version: str) -> list[int]:
    return [int(each) for each in version.split(".")]
