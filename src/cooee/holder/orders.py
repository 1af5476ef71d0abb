"""Guarded writes: type this, or reply to that, once, unless something has changed."""

from __future__ import annotations

import re

from cooee.core.terminal.modes import PASTE
from cooee.holder.faults import contained
from cooee.holder.journal import Journal
from cooee.holder.loop import Loop
from cooee.holder.mailbox import Mailbox
from cooee.holder.paced_input import PacedInput
from cooee.holder.program import Program
from cooee.holder.viewers import Viewers
from cooee.system import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.holder.link import Message

_REMEMBERED = 96 << 10  # bytes of ids, which is about 4,000 orders
_RECHECK = 0.1
_UNDER_WAY = "under way"  # its result comes later


class Orders:
    def __init__(
        self,
        loop: Loop,
        journal: Journal,
        program: Program,
        mailbox: Mailbox | None,
        viewers: Viewers,
    ) -> None:
        self._viewers = viewers
        self._loop, self._journal, self._program, self._mailbox = loop, journal, program, mailbox
        self._done = bytearray()  # quoted ids, in a fifth of the memory of a set
        self._waiting: list[tuple[Message, str]] = []  # guards, and what stood in their way
        self._paced: PacedInput | None = None

    def run(self, op: str, order: Message) -> None:
        if (quoted := b"\n%a\n" % op) in self._done:  # its result is in the journal
            return
        self._done += quoted
        del self._done[:-_REMEMBERED]
        # What stands if the screen cannot be read. An order that needs nothing from it goes ahead.
        had_draft = True
        refused: str | None = "unreadable"
        with contained:
            had_draft = "request" not in order and self._program.has_draft()
        with contained:
            refused = self._refusal(order.get("guard", {})) or self._carry_out(op, order)
        if refused != _UNDER_WAY:
            self._journal.add("result", False, op=op, refused=refused, had_draft=had_draft)

    def poke(self) -> None:
        """There was a key or some output, so a draft may have gone."""
        if self._waiting:
            self._loop.later(_RECHECK, self._recheck)

    def finish(self) -> None:
        if self._paced:
            self._paced.finish()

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
        if "screen" in guard and not re.search(
            guard["screen"], program.trusted_screen().text(False)
        ):
            return "screen"
        return None

    def _obstacle(self, guard: Message) -> str | None:
        if guard.get("draft") is False and self._program.has_draft():
            return "draft"
        return "typing" if guard.get("still") and not self._program.is_still() else None

    def _recheck(self) -> None:
        changed = True  # with no screen to read, the next try is refused and says so
        with contained:
            changed = any(self._obstacle(guard) != obstacle for guard, obstacle in self._waiting)
        if changed:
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
        if order.get("pressed"):
            self._viewers.press(order["keys"].encode())
            return None
        if order.get("stop"):
            if not order.get("urgent") and (self._viewers.all or self._program.shows_draft()):
                return "in_use"
            self._program.stop()
            return None
        program = self._program
        if order.get("urgent"):
            self.finish()
            program.drop_input()
        elif self._paced and self._paced.is_read:  # a quick program has asked again already
            self.finish()
        if program.stream is None or program.backlog or self._paced:
            return "unread"
        pastes, keys = order.get("pastes", []), order.get("keys", "")
        bracketed = pastes and program.trusted_screen().mode(PASTE)
        start, end = ("\x1b[200~", "\x1b[201~") if bracketed else ("", "")
        text = "".join(start + paste + end for paste in pastes).encode()
        by_line = terminal.edits_lines(program.master)
        if by_line and any(len(line) >= terminal.LINE_LIMIT for line in text.split(b"\n")):
            return "long_line"
        if not order.get("must_read"):
            program.write(text + keys.encode())
            return None
        pieces = [text + keys.encode()]
        if order.get("by_key") and not by_line:
            pieces = [each.encode() for each in (start, *"".join(pastes), end, keys) if each]

        def done(refused: str | None) -> None:
            self._paced = None
            self._journal.add("result", False, op=op, refused=refused)

        self._paced = PacedInput(self._loop, program, pieces, done)
        return _UNDER_WAY
