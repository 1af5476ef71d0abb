"""Running git, from the daemon."""

import asyncio
import os
from collections.abc import Mapping

from cooee.core.errors import CooeeError
from cooee.core.text import one_line

_PATIENCE = 600.0


class Git:
    def __init__(self, folder: str, env: Mapping[str, str], git_folder: str | None = None) -> None:
        """With `git_folder`, nothing that a sandboxed agent wrote into `folder` picks the settings
        that git runs with, nor so a command to run."""
        self._argv = ["git", "-C", folder]
        if git_folder:
            self._argv += [f"--git-dir={git_folder}", "--work-tree=.", "-c", "core.fsmonitor=false"]
        places = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"
        self._env = {name: value for name, value in env.items() if name not in places}
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}

    async def __call__(self, *arguments: str, given: str = "", accept: int = 0) -> str:
        """Its output. Any status above `accept` is a failure."""
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *self._argv, *arguments, env=self._env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise CooeeError(f"cannot run git: {error.strerror}; check your PATH") from None
        try:
            out, told = await asyncio.wait_for(process.communicate(os.fsencode(given)), _PATIENCE)
        except TimeoutError:
            process.kill()
            raise CooeeError(f"git {arguments[0]} did not finish") from None
        if not 0 <= (process.returncode or 0) <= accept:
            reason = told.decode(errors="replace").strip().rpartition("fatal: ")[2]
            raise CooeeError(f"git {arguments[0]}: {one_line(reason)[:300]}")
        return os.fsdecode(out).removesuffix("\n")

    async def paths(self, *arguments: str, given: str = "", accept: int = 0) -> list[str]:
        listed = await self(arguments[0], "-z", *arguments[1:], given=given, accept=accept)
        return list(filter(None, listed.split("\0")))
