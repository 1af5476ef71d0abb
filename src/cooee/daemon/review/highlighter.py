"""Running `worker.py` for as long as somebody is reading."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import PIPE, Process

from msgspec import json

from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.core.records import PatchLines
from cooee.daemon.review.worker import Task

_LINGER = 120.0  # its start takes longer than most files do
_PATIENCE = 60.0
_MODULE = "cooee.daemon.review.worker"


class Highlighter:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._killed: Process | None = None
        self._turn = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None

    async def read(self, task: Task) -> PatchLines:
        async with self._turn:
            if self._timer:
                self._timer.cancel()
            reply = b""
            try:
                with contextlib.suppress(OSError, TimeoutError):
                    async with asyncio.timeout(_PATIENCE):
                        reply = await self._ask(task)
            finally:
                if not reply.endswith(b"\n"):  # or the next would get this one's reply
                    self._stop()
            if not self._process:
                raise CooeeError(f"cannot read the patch of {task.name}; try again")
            self._timer = asyncio.get_running_loop().call_later(_LINGER, self._stop)
        page: PatchLines = json.decode(reply)
        return page

    async def _ask(self, task: Task) -> bytes:
        if not self._process or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", _MODULE, stdin=PIPE, stdout=PIPE, limit=16 * limits.MIB
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.encode(task) + b"\n")
        return await self._process.stdout.readline()

    async def close(self) -> None:
        """Pipes that outlast the loop would log a traceback."""
        self._stop()
        if self._killed:
            await self._killed.communicate()

    def _stop(self) -> None:
        if process := self._process:
            self._process, self._killed = None, process
            with contextlib.suppress(ProcessLookupError):
                process.kill()
