"""The life of an ask: open, delivering, then settled once."""

import secrets
from collections.abc import Callable, Iterable

from cooee.core.errors import SETTLED, CooeeError
from cooee.core.model import Answer, Ask, Withdrawal
from cooee.core.records import AskState
from cooee.core.text import one_line

TERMINAL = "terminal"  # `answered_by` for the agent's own dialog or prompt
RULE = "rule"
_WITHDRAWALS = {None: "withdrawn", "dismissed": "dismissed", "closed": "settled at the terminal"}


class AskLedger:
    """The live asks of one session, or of none. It notes what changed, for the store."""

    def __init__(
        self,
        session: str | None,
        live: Iterable[Ask] = (),
        stored: Callable[[str], Ask | None] = lambda _: None,
    ) -> None:
        self.now = 0.0
        self.live = {ask.id: ask for ask in live}
        self.changed: dict[str, Ask] = {}
        self.was: dict[str, AskState | None] = {}  # before those changes; None if new
        self._session = session
        self._stored = stored

    def get(self, ask_id: str) -> Ask | None:
        return self.live.get(ask_id) or self.changed.get(ask_id) or self._stored(ask_id)

    def blocking(self) -> list[Ask]:
        return [ask for ask in self.live.values() if ask.blocking]

    def shown(self) -> list[Ask]:
        """The live ones, but for those that a rule is answering."""
        return [ask for ask in self.live.values() if not ask.quiet]

    def awaited(self) -> list[Ask]:
        """Those for which the session counts as waiting."""
        return [ask for ask in self.shown() if ask.blocking]

    def is_new(self, ask: Ask) -> bool:
        """It was opened in this change, and nothing has answered it."""
        return self.was.get(ask.id, "open") is None and ask.state == "open" and not ask.failure

    def reveal(self, ask: Ask) -> None:
        """A rule's answer has not got through, so the person learns of the ask as a new one."""
        if ask.quiet:
            self.touch(ask)
            ask.quiet, self.was[ask.id] = False, None

    def open(self, ask: Ask) -> Ask:
        while not ask.id or self.get(ask.id):
            ask.id = secrets.token_hex(4)
        ask.session, ask.created_at = self._session, self.now
        self.live[ask.id] = self.changed[ask.id] = ask
        self.was[ask.id] = None
        return ask

    def touch(self, ask: Ask) -> None:
        """Call before changing `ask`."""
        self.was.setdefault(ask.id, ask.state)
        self.changed[ask.id] = ask

    def accept(self, ask: Ask, answer: Answer) -> None:
        """The first answer wins."""
        if ask.state != "open":
            raise too_late(ask)
        self.touch(ask)
        ask.state, ask.given, ask.failure = "delivering", answer, None
        ask.answer, ask.answered_by = answer.text, answer.by

    def reopen(self, ask_id: str, failure: str) -> None:
        """The answer certainly did not reach the agent, so another may be tried."""
        if ask := self.live.get(ask_id):
            self.touch(ask)
            self.reveal(ask)
            ask.state, ask.failure = "open", failure
            ask.given = ask.answer = ask.answered_by = None

    def confirm(self, ask_id: str) -> None:
        """The agent shows that it has our answer, perhaps after we stopped waiting for that."""
        ask = self.get(ask_id)
        if ask and ask.state in ("delivering", "unconfirmed"):
            self._settle(ask, "answered")

    def answered_elsewhere(self, ask_id: str, answer: str | None, by: str = TERMINAL) -> None:
        """Record what the agent did, whatever it was sent. None: that is not known yet."""
        if ask := self.get(ask_id):
            self._settle(ask, "answered")
            ask.given, ask.answer, ask.answered_by = None, answer, by

    def withdraw(self, ask_id: str, how: Withdrawal | None = None) -> None:
        """The ask is gone, and no answer reached it."""
        if ask := self.live.get(ask_id):
            self._settle(ask, "withdrawn")
            ask.given = ask.answer = ask.answered_by = None
            ask.withdrawal = how

    def abandon(self, ask_id: str) -> None:
        """No more will be learned of this ask. An answer on its way may or may not have landed."""
        if ask := self.live.get(ask_id):
            self._settle(ask, "unconfirmed" if ask.state == "delivering" else "withdrawn")

    def _settle(self, ask: Ask, state: AskState) -> None:
        self.touch(ask)
        ask.state = state
        ask.settled_at = ask.settled_at or self.now
        self.live.pop(ask.id, None)


def too_late(ask: Ask) -> CooeeError:
    if ask.state == "withdrawn":
        how = _WITHDRAWALS[ask.withdrawal]
        return CooeeError(f"ask {ask.id} was {how}; `cooee asks` lists the open ones", SETTLED)
    on = f" on {ask.given.device}" if ask.given and ask.given.device else ""
    what = f": {one_line(ask.answer)[:200]}" if ask.answer else ""
    return CooeeError(f"ask {ask.id} was already answered by {ask.answered_by}{on}{what}", SETTLED)
