"""All that the web server may ask of the daemon."""

import asyncio
from typing import Protocol


class Backend(Protocol):
    """Each refusal is a `CooeeError`."""

    def identify(self, token: str) -> str | None:
        """The id of the paired device that has this token."""

    def pair(self, code: str, name: str, attempt: str | None, keep_rights_of: str | None) -> str:
        """A new device's token. A repeat with the same `attempt` gets the same one."""

    async def respond(self, message: bytes, device: str) -> bytes | None:
        """JSON-RPC."""

    async def act(self, token: str) -> dict[str, object]:
        """Press a notification's button."""

    def subscriber(self) -> asyncio.Protocol:
        """The server's side of one connection to the wire."""
