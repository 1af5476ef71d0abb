"""Guarded writes: type this, or reply to that, once, unless something has changed."""

from __future__ import annotations

import contextlib
import re
import select
import termios
import time

from cooee.core.modes import PASTE
from cooee.holder.journal import Journal
from cooee.holder.loop import Loop
from cooee.holder.mailbox import Mailbox
from cooee.holder.program import Program
from cooee.system import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.holder.link import Message

_REMEMBERED = 4096
_RECHECK = 0.1
_READ_WITHIN = 1.0
# For a program that took one key and left, to hand the terminal back before Enter follows.
_BEFORE_ENTER = 0.05


class Orders:
    def __init__(
        self, loop: Loop, journal: Journal, program: Program, mailbox: Mailbox | None
    ) -> None:
        self._loop, self._journal, self._program, self._mailbox = loop, journal, program, mailbox
        self._done: dict[str, None] = {}
        self._waiting: list[tuple[Message, str]] = []  # guards, and what stood in their way
        self._unread: _Unread | None = None

    def run(self, op: str, order: Message) -> None:
        if op in self._done:  # its result is in the journal
            return
        self._done[op] = None
        if len(self._done) > _REMEMBERED:
            del self._done[next(iter(self._done))]
        had_draft = self._program.has_draft()
        refused = self._refusal(order.get("guard", {})) or self._carry_out(op, order)
        if refused or not (self._unread and self._unread.op == op):
            self._journal.add("result", False, op=op, refused=refused, had_draft=had_draft)

    def poke(self) -> None:
        """There was a key or some output, so a draft may have gone."""
        if self._waiting:
            self._loop.later(_RECHECK, self._recheck)

    def finish(self) -> None:
        if self._unread:
            self._conclude(None if self._all_read() and not self._unread.rest else "unread")

    def _refusal(self, guard: Message) -> str | None:
        program = self._program
        if self._journal.last_news > guard.get("since", self._journal.last_news):
            return "stale"
        if "group" in guard and guard["group"] != program.foreground():
            return "foreground"
        if obstacle := self._obstacle(guard):
            self._waiting.append((guard, obstacle))
            self.poke()
            return obstacle
        if guard.get("draft") and not program.has_draft():
            return "draft"
        if "screen" in guard and not re.search(guard["screen"], program.screen.text(False)):
            return "screen"
        return None

    def _obstacle(self, guard: Message) -> str | None:
        if guard.get("draft") is False and self._program.has_draft():
            return "draft"
        return "typing" if guard.get("still") and not self._program.is_still() else None

    def _recheck(self) -> None:
        if any(self._obstacle(guard) != obstacle for guard, obstacle in self._waiting):
            self._waiting.clear()
            self._journal.add("ready", False)
        elif any(obstacle == "typing" for _, obstacle in self._waiting):
            self.poke()

    def _carry_out(self, op: str, order: Message) -> str | None:
        if "request" in order:
            if not (self._mailbox and self._mailbox.waits(order["request"])):
                return "gone"
            self._mailbox.reply(order["request"], order.get("body", ""))
            return None
        program = self._program
        if program.stream is None or program.backlog or self._unread:
            return "unread"
        form = "\x1b[200~%s\x1b[201~" if program.screen.mode(PASTE) else "%s"
        text = "".join(form % paste for paste in order.get("pastes", ())).encode()
        keys = order.get("keys", "").encode()
        by_line = terminal.edits_lines(program.master)
        if by_line and any(len(line) >= terminal.LINE_LIMIT for line in text.split(b"\n")):
            return "long_line"
        if order.get("must_read"):
            # Input that nobody reads stays queued for whoever reads next, which may be a shell.
            text, keys = (text + keys, b"") if by_line else (text, keys)
            self._unread = _Unread(op, keys, program.foreground())
            self._loop.later(0.001, self._check_read)
            keys = b""
        program.write(text + keys)
        return None

    def _all_read(self) -> bool:
        return not self._program.backlog and not select.select([self._program.slave], [], [], 0)[0]

    def _check_read(self) -> None:
        if not (unread := self._unread):
            return
        waited = time.monotonic() - unread.since
        displaced = unread.group != self._program.foreground()
        if not self._all_read():
            if displaced or waited > _READ_WITHIN:
                self._conclude("unread")
            else:
                self._loop.later(min(waited, 0.01), self._check_read)
        elif not unread.rest:
            self._conclude(None)
        elif displaced:
            self._conclude("partly_read")
        elif not unread.paused:
            unread.paused = True
            self._loop.later(_BEFORE_ENTER, self._check_read)
        else:
            self._program.write(unread.rest)
            self._conclude(None)

    def _conclude(self, refused: str | None) -> None:
        assert self._unread
        if refused and self._program.stream:
            self._program.stream.queue.clear()
            with contextlib.suppress(termios.error):
                termios.tcflush(self._program.slave, termios.TCIFLUSH)
        self._journal.add("result", False, op=self._unread.op, refused=refused)
        self._unread = None


class _Unread:
    def __init__(self, op: str, rest: bytes, group: int) -> None:
        self.op, self.rest, self.group = op, rest, group
        self.since = time.monotonic()
        self.paused = False
