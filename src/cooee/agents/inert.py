"""The stand-in for an adapter that this version lacks, or that does not load.

A later cooee may have stored the session. It can still be listed, attached to, stopped and removed.
"""

from msgspec import Raw

from cooee.agents.adapter import Adapter, Launch, LaunchContext
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Prompt
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Result, Signal


class Inert(Adapter[Raw]):
    """Its memory is the real adapter's, unread, so a version that has one gets that back whole."""

    MEMORY = Raw

    def __init__(self, ledger: Ledger, memory: Raw, reason: str) -> None:
        super().__init__(ledger, memory)
        ledger.unsupported = self._reason = reason

    def launch(self, context: LaunchContext) -> Launch:
        raise CooeeError(self._reason)

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        raise CooeeError(self._reason)

    def check_prompt(self, prompt: Prompt) -> None:
        raise CooeeError(self._reason)

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        raise CooeeError(self._reason)

    def interrupt(self) -> None:
        raise CooeeError(self._reason)

    def background(self) -> None:
        raise CooeeError(self._reason)

    def on_signal(self, signal: Signal) -> None:
        pass

    def on_result(self, purpose: str, result: Result) -> None:
        pass

    def advance(self) -> None:
        """Its signals cannot be read, so its last report may no longer be true."""
        self.ledger.report("unknown")


class Unloaded(Inert):
    """The adapter exists, and a working install will load it. So its signals must stay unread."""

    def on_signal(self, signal: Signal) -> None:
        raise ImportError(self._reason)

    def on_result(self, purpose: str, result: Result) -> None:
        raise ImportError(self._reason)
