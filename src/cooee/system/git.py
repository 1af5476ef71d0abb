"""Running git, from the daemon."""

import asyncio
import contextlib
import copy
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile

from cooee.core.errors import CooeeError
from cooee.core.text import one_line

MERGES_FROM = 2, 38  # the first version that can try a merge without a checkout
_PATIENCE = 600.0
# Each waits for one git, perhaps for minutes, so they are not those of `asyncio.to_thread`.
_threads = ThreadPoolExecutor(64, "git")


class GitError(CooeeError):
    told = ""  # the end of what git, and the hooks and filters that it ran, wrote


class _Run:
    """One git, run from a thread. Starting a process holds its caller until the system has given
    the new one a core, which on a busy machine would stall the loop at every command."""

    def __init__(self, argv: list[str], env: dict[str, str], umask: int) -> None:
        self._argv, self._env, self._umask = argv, env, umask
        self._process: subprocess.Popen[bytes] | None = None
        self._signal = 0

    def send(self, number: int) -> None:
        """Now, or as soon as it has started."""
        self._signal = number
        if self._process:
            self._process.send_signal(number)

    def to_its_end(self, given: str | Path) -> tuple[int, str, str]:
        """Its status, its output, and the end of its errors."""
        # Files rather than pipes, which a hook's background process would hold open.
        with (
            given.open("rb") if isinstance(given, Path) else TemporaryFile() as source,
            TemporaryFile() as out,
            TemporaryFile() as told,
        ):
            if isinstance(given, str):
                os.pwrite(source.fileno(), os.fsencode(given), 0)
            self._process = subprocess.Popen(
                self._argv, env=self._env, stdin=source, stdout=out, stderr=told, umask=self._umask
            )
            if self._signal:
                self._process.send_signal(self._signal)
            status = self._process.wait()
            for file in (out, told):
                file.seek(0)
            errors = told.read()[-4000:].decode(errors="replace").strip()
            return status, os.fsdecode(out.read()).removesuffix("\n"), errors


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
        # Its messages are read, so they must be English. LC_ALL would take UTF-8 from hooks too.
        self._env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "C"}

    @classmethod
    def of_repository(cls, shared: str, env: Mapping[str, str]) -> "Git":
        """In no checkout. The folder is named, as `safe.bareRepository` may demand."""
        git = cls(shared, env)
        git._argv.append(f"--git-dir={shared}")
        return git

    def using(self, *settings: str, **variables: str) -> "Git":
        """The same, with these `NAME=VALUE` settings and environment variables."""
        other = copy.copy(self)
        other._argv = self._argv + [word for each in settings for word in ("-c", each)]
        other._env = self._env | variables
        return other

    @property
    def env(self) -> dict[str, str]:
        return self._env

    async def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", await self("version"))[:2]))

    async def __call__(self, *arguments: str, given: str | Path = "", accept: int = 0) -> str:
        """Its output. `given` is its input, or a file of it. A status above `accept` fails."""
        return (await self.with_status(*arguments, given=given, accept=accept))[1]

    async def with_status(
        self, *arguments: str, given: str | Path = "", accept: int = 0
    ) -> tuple[int, str]:
        try:
            return await self._run(arguments, given, accept)
        except OSError as error:
            raise CooeeError(f"cannot run git: {error.strerror}") from None

    async def _run(
        self, arguments: tuple[str, ...], given: str | Path, accept: int
    ) -> tuple[int, str]:
        run = _Run([*self._argv, *arguments], self._env, self._umask)
        ended = asyncio.get_running_loop().run_in_executor(_threads, run.to_its_end, given)
        try:
            await asyncio.wait([ended], timeout=_PATIENCE)
        except asyncio.CancelledError:
            run.send(signal.SIGTERM)  # on which git removes its lock files
            with contextlib.suppress(OSError):
                await ended
            raise
        if not ended.done():
            run.send(signal.SIGKILL)
            raise CooeeError(f"git {arguments[0]} did not finish")
        status, output, told = ended.result()
        if not 0 <= status <= accept:
            raise _failure(arguments[0], told)
        return status, output

    async def paths(self, *arguments: str, given: str = "", accept: int = 0) -> list[str]:
        listed = await self(arguments[0], "-z", *arguments[1:], given=given, accept=accept)
        return list(filter(None, listed.split("\0")))


def _failure(command: str, told: str) -> GitError:
    reason = told.rpartition("fatal: ")[2].partition("\nStopping at filesystem boundary")[0]
    if re.search(r"git-lfs: (command )?not found|git: 'lfs' is not a git command", told):
        reason = "the repository uses Git LFS, and git-lfs is not on the PATH"
    error = GitError(f"git {command}: {one_line(reason)[-300:]}")
    error.told = told
    return error
