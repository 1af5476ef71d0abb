"""Approvals and questions, which the terminal UI shows too. The app-server takes the first reply.

It says that a request is resolved, but not how or by whom. That is read from what Codex does next.
"""

from typing import Any

from msgspec import Struct

from cooee.agents.codex import protocol, requests, rollouts, terminals, threads
from cooee.agents.codex.protocol import Item, Message, Turn
from cooee.agents.codex.requests import DENY, FOR_SESSION, Request
from cooee.agents.outbox import Outbox
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Prompt
from cooee.core.session.ledger import Ledger

STEER = "turn/steer"
_LOOKS = (0.2, 0.5, 1.0, 3.0, 10.0)  # the waits between looks for evidence; then it is given up
_REASON = "reason-"


class Reason(Struct):
    """Why a permission was denied. A reply has no room for it, so it is sent as a steer."""

    turn: str
    answer: Answer


class Memory(Struct):
    open: dict[str, Request] = {}  # by ask
    diffs: dict[str, str] = {}  # by item, since a request only names it
    edited: dict[str, list[str]] = {}  # the paths of those
    reasons: dict[str, Reason] = {}  # by ask, until the model has been given them
    interrupted: str | None = None  # the last turn that we interrupted
    # Requests whose answer may have been a grant for the session, which only this process keeps.
    # Codex does not say which option was picked at its terminal.
    grants: set[int | str | None] = set()


def is_reason(item: Item) -> bool:
    return (item.client_id or "").startswith(_REASON)


class Dialogs:
    def __init__(
        self, ledger: Ledger, outbox: Outbox, memory: Memory, known: threads.Memory
    ) -> None:
        self._ledger, self._outbox, self._memory, self._threads = ledger, outbox, memory, known

    def on_item_started(self, item: Item) -> None:
        if item.type == "fileChange":
            self._memory.diffs[item.id] = requests.diff(item.changes, self._ledger.facts.cwd)
            self._memory.edited[item.id] = requests.paths(item.changes)

    def on_request(self, message: Message) -> None:
        memory = self._memory
        if any(each.id == message.id for each in memory.open.values()):
            return  # each new subscription repeats it
        if requests.may_grant_for_session(message):
            memory.grants.add(message.id)
        found = requests.read(message, memory.diffs, memory.edited, self._ledger.facts.cwd)
        # The terminal UI keeps a subagent's dialog open after another client has answered it.
        if found and found[0].thread == self._threads.current:
            memory.open[self._ledger.asks.open(found[1]).id] = found[0]

    def advance(self) -> None:
        for ask_id, request in self._memory.open.items():
            ask = self._ledger.asks.live.get(ask_id)
            if not (ask and ask.given) or request.replied or request.resolved:
                continue
            if not ask.given.reason:
                self._reply(ask_id)
            elif not request.reasoned:  # first, so that the model learns of both at once
                request.reasoned = True
                self._memory.reasons[ask_id] = Reason(request.turn, ask.given)
                protocol.call(
                    self._outbox,
                    STEER,
                    ask_id,
                    threadId=request.thread,
                    expectedTurnId=request.turn,
                    clientUserMessageId=_REASON + ask_id,
                    input=protocol.text_input(ask.given.reason),
                )

    def _reply(self, ask_id: str) -> None:
        request, ask = self._memory.open.get(ask_id), self._ledger.asks.live.get(ask_id)
        if request and ask and ask.given and not request.resolved:
            request.replied = True
            self._outbox.send(request.reply(ask.given))

    def on_steered(self, ask_id: str) -> None:
        """If it failed, the end of the turn shows that."""
        self._reply(ask_id)

    # Evidence

    def on_resolved(self, request_id: int | str | None) -> None:
        for ask_id, request in list(self._memory.open.items()):
            if request.id != request_id or request.resolved:
                continue
            outbox, own = self._outbox, (request.id, f"{STEER} {ask_id}")
            unsent = any(each["id"] in own for each in outbox.waiting + outbox.sent)
            outbox.waiting = [each for each in outbox.waiting if each["id"] not in own]
            request.resolved, request.ours = True, request.replied and not unsent
            if not request.ours:
                self._memory.reasons.pop(ask_id, None)
            if request.decides_item:
                self._ledger.set_timer(f"look:{ask_id}:0", _LOOKS[0])
            else:  # nothing more will show
                self._settle(ask_id, None, as_sent=True)

    def on_item(self, item: Item) -> None:
        self._memory.diffs.pop(item.id, None)
        self._memory.edited.pop(item.id, None)
        if is_reason(item):
            self._memory.reasons.pop((item.client_id or "").removeprefix(_REASON), None)
        for ask_id, request in list(self._memory.open.items()):
            if request.item == item.id and request.decisions:
                self._decided(ask_id, allowed=item.status != "declined")

    def on_listed(self, ask_id: str, running: list[dict[str, Any]]) -> None:
        request = self._memory.open.get(ask_id)
        if request and any(each["itemId"] == request.item for each in running):
            self._decided(ask_id, allowed=True)

    def _decided(self, ask_id: str, allowed: bool) -> None:
        request, ask = self._memory.open[ask_id], self._ledger.asks.get(ask_id)
        if not request.resolved or (request.turn == self._memory.interrupted and not request.ours):
            self._abandon(ask_id)
        else:
            as_sent = bool(ask and ask.given and (ask.given.picks[0][0] != DENY) == allowed)
            self._settle(ask_id, "Allow" if allowed else DENY, as_sent)

    def _read_answers(self, ask_id: str) -> None:
        request, ask = self._memory.open[ask_id], self._ledger.asks.get(ask_id)
        thread = self._threads.known.get(request.thread)
        if thread and thread.path and (given := rollouts.answers(thread.path, request.item)):
            picks = [given.get(question, []) for question in request.questions]
            text = "; ".join(", ".join(each) for each in picks)
            self._settle(ask_id, text, bool(ask and ask.given and ask.given.picks == picks))

    def on_timer(self, name: str) -> None:
        _, ask_id, count = name.split(":")
        if not (request := self._memory.open.get(ask_id)):
            return
        if request.questions:
            self._read_answers(ask_id)
        else:  # an allowed command shows nothing until it ends
            protocol.call(self._outbox, terminals.LIST, ask_id, threadId=request.thread)
        if ask_id not in self._memory.open:
            return
        if (looks := int(count) + 1) < len(_LOOKS):
            self._ledger.set_timer(f"look:{ask_id}:{looks}", _LOOKS[looks])
        else:
            self._abandon(ask_id)

    def on_turn_completed(self, turn: Turn) -> None:
        memory = self._memory
        for ask_id, request in list(memory.open.items()):
            if request.turn == turn.id and request.questions:
                self._read_answers(ask_id)
            if request.turn == turn.id and turn.status != "completed" and ask_id in memory.open:
                self._abandon(ask_id)
        for ask_id, reason in list(memory.reasons.items()):
            if reason.turn == turn.id:  # an interrupt drops a steer without a word
                answer = memory.reasons.pop(ask_id).answer
                prompt = Prompt(id=answer.attempt, text=answer.reason, origin=answer.origin)
                try:
                    self._ledger.enqueue(prompt)
                except CooeeError as error:
                    self._ledger.set_note(f"a denial's reason did not reach Codex: {error}")

    def on_lost(self) -> None:
        for ask_id in list(self._memory.open):
            self._abandon(ask_id)

    def _settle(self, ask_id: str, answer: str | None, as_sent: bool) -> None:
        request, ask = self._close(ask_id), self._ledger.asks.get(ask_id)
        ours = request.ours and as_sent
        if answer == DENY or (ours and ask and ask.answer != FOR_SESSION):
            self._memory.grants.discard(request.id)
        if ours:
            self._ledger.asks.confirm(ask_id)
        else:
            self._ledger.asks.answered_elsewhere(ask_id, answer)

    def _abandon(self, ask_id: str) -> None:
        self._close(ask_id)
        self._ledger.asks.abandon(ask_id)

    def _close(self, ask_id: str) -> Request:
        for count in range(len(_LOOKS)):
            self._ledger.cancel_timer(f"look:{ask_id}:{count}")
        return self._memory.open.pop(ask_id)
