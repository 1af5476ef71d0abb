"""One run of ssh, and JSON-RPC over it."""

import asyncio
import contextlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct

from cooee import __version__
from cooee.core import limits, record_versions
from cooee.core.errors import CooeeError
from cooee.core.text import one_line
from cooee.system import ssh

_REPLY_LIMIT = 64 * limits.MIB
_PREAMBLE_LINES = 1000
_KEPT_STDERR = 4096


class LinkError(Exception):
    """The link is down. Its text says why."""


class _Failure(Struct):
    code: int
    message: str


class _Reply(Struct):
    id: int
    result: Raw = Raw(b"null")
    error: _Failure | None = None


class Link:
    version = ""

    def __init__(
        self, arguments: Sequence[str], command: str, cwd: str, env: Mapping[str, str]
    ) -> None:
        self._arguments, self._command, self._cwd, self._env = arguments, command, cwd, env
        self._process: asyncio.subprocess.Process | None = None
        self._pending: dict[int, asyncio.Future[_Reply | None]] = {}
        self._numbers = itertools.count(1)
        self._tasks: list[asyncio.Task[None]] = []
        self._stderr = b""
        self._reason = ""

    async def open(self) -> None:
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                *ssh.argv(self._arguments, self._command, ["bridge"], terminal=False),
                cwd=self._cwd,
                env=self._env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=_REPLY_LIMIT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot run ssh: {error}; install OpenSSH") from None
        assert process.stderr
        self._tasks.append(asyncio.create_task(self._listen(process.stderr)))
        for _ in range(_PREAMBLE_LINES):
            match (await self._line()).decode(errors="replace").split():
                case [ssh.HELLO, protocol, version, *_]:
                    self.version = one_line(version[:40])
                    if protocol != str(ssh.BRIDGE):
                        raise LinkError(
                            f"it has cooee {self.version} (bridge {one_line(protocol[:9])}), and "
                            f"this is {__version__} (bridge {ssh.BRIDGE}); upgrade the older one"
                        )
                    self._tasks.append(asyncio.create_task(self._read()))
                    return
        raise LinkError("what runs there is not cooee; check --command")

    async def call(self, method: str, params: Mapping[str, object], kind: Any) -> Any:
        """The host's own refusal is a `CooeeError`."""
        assert self._process and self._process.stdin
        if self._reason:
            raise LinkError(self._reason)
        number = next(self._numbers)
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        try:
            line = msgspec.json.encode(request)
        except UnicodeError:
            raise CooeeError("only UTF-8 can be sent to another machine; convert it") from None
        if len(line) >= limits.API_MESSAGE:
            raise limits.too_large("the request", limits.API_MESSAGE)
        self._process.stdin.write(line + b"\n")
        self._pending[number] = asyncio.get_running_loop().create_future()
        try:
            reply = await self._pending[number]
        finally:
            del self._pending[number]
        if reply is None:
            raise LinkError(self._reason)
        if reply.error:
            raise CooeeError(one_line(reply.error.message[:1000]), reply.error.code)
        try:
            return record_versions.read(kind, _decode(reply.result, Any))
        except msgspec.ValidationError as error:
            raise invalid(error) from None

    def close(self, reason: str = "the connection has ended") -> None:
        self._reason = self._reason or reason
        for waiting in self._pending.values():
            if not waiting.done():
                waiting.set_result(None)
        for task in self._tasks:
            task.cancel()
        if self._process:
            # Left open until ssh exits, they may outlast the loop, and then log a traceback.
            for fd in range(3):
                self._process._transport.get_pipe_transport(fd).close()  # type: ignore[attr-defined]
            with contextlib.suppress(ProcessLookupError):
                self._process.terminate()

    async def _listen(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(_KEPT_STDERR):
            self._stderr = (self._stderr + data)[-_KEPT_STDERR:]

    async def _line(self) -> bytes:
        assert self._process and self._process.stdout
        try:
            return await self._process.stdout.readuntil(b"\n")
        except asyncio.LimitOverrunError:
            raise LinkError(f"its reply is over {limits.describe(_REPLY_LIMIT)}") from None
        except asyncio.IncompleteReadError:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._process.wait()
                    await asyncio.wait(self._tasks[:1])  # its last words may still be unread
            told = self._stderr.decode(errors="replace")
            reason = ssh.diagnose(
                self._arguments, self._process.returncode, told, bool(self.version)
            )
            raise LinkError(one_line(reason)) from None

    async def _read(self) -> None:
        try:
            while True:
                if limits.has_more_values(line := await self._line(), limits.HOST_VALUES):
                    raise LinkError(f"its reply holds over {limits.HOST_VALUES:,} values")
                reply = _decode(line, _Reply)
                if (waiting := self._pending.get(reply.id)) and not waiting.done():
                    waiting.set_result(reply)
        except LinkError as error:
            self.close(str(error))


def invalid(error: Exception) -> LinkError:
    return LinkError(f"its reply is not valid ({one_line(str(error)[:200])}); check its version")


def _decode(data: bytes | Raw, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise invalid(error) from None
