"""Running git, from the daemon."""

import asyncio
import contextlib
import copy
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

from cooee.core.errors import CooeeError
from cooee.core.text import one_line

_PATIENCE = 600.0


class Git:
    def __init__(
        self, folder: str, env: Mapping[str, str], git_folder: str | None = None, umask: int = -1
    ) -> None:
        """With `git_folder`, nothing that a sandboxed agent wrote into `folder` picks the settings
        that git runs with, nor so a command to run."""
        self._argv, self._umask = ["git", "-C", folder], umask
        if git_folder:
            self._argv += [f"--git-dir={git_folder}", "--work-tree=.", "-c", "core.fsmonitor=false"]
        places = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_DIFF_OPTS"
        self._env = {name: value for name, value in env.items() if name not in places}
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}

    def using(self, *settings: str, **variables: str) -> "Git":
        """The same, with these `NAME=VALUE` settings and environment variables."""
        other = copy.copy(self)
        other._argv = self._argv + [word for each in settings for word in ("-c", each)]
        other._env = self._env | variables
        return other

    async def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", await self("version"))[:2]))

    async def __call__(self, *arguments: str, given: str | Path = "", accept: int = 0) -> str:
        """Its output. `given` is its input, or a file of it. A status above `accept` fails."""
        try:
            return await self._run(arguments, given, accept)
        except OSError as error:
            raise CooeeError(f"cannot run git: {error.strerror}") from None

    async def _run(self, arguments: tuple[str, ...], given: str | Path, accept: int) -> str:
        # Files rather than pipes, which a hook's background process would hold open.
        with (
            given.open("rb") if isinstance(given, Path) else TemporaryFile() as source,
            TemporaryFile() as out,
            TemporaryFile() as told,
        ):
            if isinstance(given, str):
                os.pwrite(source.fileno(), os.fsencode(given), 0)
            process = await asyncio.create_subprocess_exec(
                *self._argv,
                *arguments,
                env=self._env,
                stdin=source,
                stdout=out,
                stderr=told,
                umask=self._umask,
            )
            try:
                async with asyncio.timeout(_PATIENCE):
                    status = await process.wait()
            except TimeoutError:
                process.kill()
                raise CooeeError(f"git {arguments[0]} did not finish") from None
            except asyncio.CancelledError:
                with contextlib.suppress(ProcessLookupError):
                    process.terminate()  # on which git removes its lock files
                await process.wait()
                raise
            for file in (out, told):
                file.seek(0)
            if not 0 <= status <= accept:
                reason = told.read().decode(errors="replace").strip().rpartition("fatal: ")[2]
                reason = reason.partition("\nStopping at filesystem boundary")[0]
                raise CooeeError(f"git {arguments[0]}: {one_line(reason)[-300:]}")
            return os.fsdecode(out.read()).removesuffix("\n")

    async def paths(self, *arguments: str, given: str = "", accept: int = 0) -> list[str]:
        listed = await self(arguments[0], "-z", *arguments[1:], given=given, accept=accept)
        return list(filter(None, listed.split("\0")))
