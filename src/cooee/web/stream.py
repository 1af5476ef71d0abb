"""The wire over a WebSocket: the same bytes, in binary messages."""

import asyncio
import contextlib

from aiohttp import WSMsgType, web

REVOKED = 4401
_CLOSE_WAIT = 2.0


class Stream(asyncio.Transport):
    def __init__(self, socket: web.WebSocketResponse, device: str) -> None:
        super().__init__()
        self.device = device
        self._socket = socket
        self._queue = bytearray()
        self._due = asyncio.Event()
        self._reading = asyncio.Event()
        self._reading.set()
        self._code: int | None = None
        self._tasks: list[asyncio.Task[None]] = []

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._queue += data
        self._due.set()

    def get_write_buffer_size(self) -> int:
        return len(self._queue)

    def pause_reading(self) -> None:
        self._reading.clear()

    def resume_reading(self) -> None:
        self._reading.set()

    def is_closing(self) -> bool:
        return self._code is not None

    def close(self) -> None:
        """After what is queued."""
        self._code = self._code or 1000
        self._due.set()

    def abort(self, code: int = 1001) -> None:
        self._code = code
        for task in self._tasks:
            task.cancel()

    async def serve(self, protocol: asyncio.Protocol) -> None:
        protocol.connection_made(self)
        self._tasks = [asyncio.create_task(self._read(protocol)), asyncio.create_task(self._send())]
        try:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.abort(code := self._code or 1000)
            protocol.connection_lost(None)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_WAIT):
                await self._socket.close(code=code, drain=False)

    async def _read(self, protocol: asyncio.Protocol) -> None:
        async for message in self._socket:
            if message.type != WSMsgType.BINARY:
                self._code = 1003
                return
            protocol.data_received(message.data)
            await self._reading.wait()

    async def _send(self) -> None:
        while self._queue or not self.is_closing():
            await self._due.wait()
            self._due.clear()
            if data := bytes(self._queue):
                self._queue.clear()
                await self._socket.send_bytes(data)
