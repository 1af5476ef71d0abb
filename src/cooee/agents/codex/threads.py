"""Which of the app-server's threads is on the screen, and our subscription to it."""

from msgspec import Struct

from cooee.agents.codex import protocol
from cooee.agents.codex.protocol import Goal, Settings, Thread
from cooee.agents.outbox import Outbox
from cooee.core.session.ledger import Ledger

RETRY = "subscribe"  # a timer
_RETRY_WAIT = 0.1
_TRIES = 8
_REREADS = 6
_CAUGHT_UP_TURNS = 10


class Known(Struct):
    since: float  # turns that began earlier are history
    conversation: bool | None = None  # None: it has been asked about
    path: str | None = None
    active: bool = False
    behind: bool = False  # it has been active, and we have not been subscribed
    subscribed: bool = False
    subscribing: bool = False
    failures: int = 0
    echoes: int = 0  # notices of a resume that are due to our own
    aside: bool = False  # a /side conversation, which is never saved
    planning: bool = False
    has_goal: bool = False  # that is not complete
    joined_late: bool = False  # commands may have begun unseen
    forked: bool = False
    rereads: int = 0  # of a history whose last turn lacks its end


class Memory(Struct):
    current: str = ""
    known: dict[str, Known] = {}


class Threads:
    def __init__(self, ledger: Ledger, outbox: Outbox, memory: Memory) -> None:
        self._ledger, self._outbox, self._memory = ledger, outbox, memory

    @property
    def current(self) -> Known | None:
        return self._memory.known.get(self._memory.current)

    def look_up(self, thread: str) -> Known:
        if thread not in self._memory.known:
            self._memory.known[thread] = Known(self._ledger.now)
            protocol.call(self._outbox, "thread/read", thread, threadId=thread)
        return self._memory.known[thread]

    def on_started(self, thread: Thread) -> None:
        """The news may be late, and a turn begun meanwhile is not history."""
        self.on_described(thread)
        self._memory.known[thread.id].since = thread.created_at or self._ledger.now

    def on_described(self, thread: Thread) -> None:
        known = self._memory.known.setdefault(thread.id, Known(self._ledger.now))
        known.conversation, known.path = thread.is_conversation, thread.path
        known.forked = bool(thread.forked_from_id)
        known.aside = thread.ephemeral and known.forked
        self._show(thread.id)

    def on_status(self, thread: str, status: str) -> None:
        if status == "notLoaded":
            self._memory.known.pop(thread, None)
            return
        known, active = self.look_up(thread), status == "active"
        woke, known.active, known.failures = active and not known.active, active, 0
        known.behind = known.behind or (active and not known.subscribed)
        if woke:
            self._show(thread)

    def on_resumed(self, thread: str) -> None:
        """Some client has opened it, which is all that shows a `/resume` of a loaded thread."""
        if (known := self._memory.known.get(thread)) and known.echoes:
            known.echoes -= 1
        elif known:
            self._show(thread)

    def on_late_news(self) -> None:
        if (known := self.current) and known.behind:
            known.joined_late = True

    def on_settings(self, thread: str, settings: Settings) -> None:
        if (known := self._memory.known.get(thread)) and settings.collaboration_mode:
            known.planning = settings.collaboration_mode.mode == "plan"

    def on_goal(self, thread: str, goal: Goal | None) -> None:
        if known := self._memory.known.get(thread):
            known.has_goal = goal is not None and goal.status != "complete"

    @property
    def need_process(self) -> bool:
        """A resumed thread forgets the effort to go back to from plan mode, and opens a dialog
        about its goal. An active thread that is not on the screen is a subagent at work."""
        shown = self.current
        others = any(each.active or each.aside for each in self._memory.known.values())
        return others or bool(shown and (shown.planning or shown.has_goal))

    def _show(self, thread: str) -> None:
        known = self._memory.known[thread]
        if known.conversation and thread != self._memory.current:
            self._memory.current, known.failures = thread, 0

    def leave(self, thread: str) -> None:
        """Codex keeps a thread loaded, and locked, for as long as anyone is subscribed."""
        if (known := self._memory.known.get(thread)) and known.subscribed and not known.active:
            known.subscribed, known.since = False, self._ledger.now
            protocol.call(self._outbox, "thread/unsubscribe", thread, threadId=thread)

    def on_subscribed(self, thread: str, succeeded: bool) -> None:
        if not (known := self._memory.known.get(thread)):
            return
        known.subscribing, known.subscribed = False, succeeded
        if succeeded:
            known.behind, known.echoes = False, known.echoes + 1
            return
        known.failures += 1
        if known.behind:  # its file appears a moment after its first turn begins
            self._ledger.set_timer(RETRY, _RETRY_WAIT * 2 ** (known.failures - 1))

    def read_again(self, known: Known) -> bool:
        """Asks for its history once more, after a while. False once that has been tried enough."""
        if known.rereads >= _REREADS:
            return False
        self._ledger.set_timer(RETRY, _RETRY_WAIT * 2**known.rereads)
        known.rereads += 1
        known.subscribed, known.behind = False, True
        return True

    @property
    def unreachable(self) -> bool:
        return self.current is not None and self.current.failures >= _TRIES

    def advance(self) -> None:
        known, thread = self.current, self._memory.current
        if not known or known.subscribed or known.subscribing:
            return
        if not self._ledger.has_timer(RETRY) and (known.behind or not known.failures):
            known.subscribing = True
            page = {"limit": _CAUGHT_UP_TURNS, "sortDirection": "desc", "itemsView": "full"}
            params = {"threadId": thread, "excludeTurns": True, "initialTurnsPage": page}
            protocol.call(self._outbox, "thread/resume", thread, **params)
