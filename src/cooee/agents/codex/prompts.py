"""Prompts by the app-server's queue, which gives each a turn of its own.

`turn/start` would join a turn that a person has just begun, and be lost if they pressed Esc.
"""

from msgspec import Struct

from cooee.agents import delivery
from cooee.agents.codex import protocol
from cooee.agents.codex.protocol import Message
from cooee.agents.outbox import Outbox
from cooee.core.model import Prompt
from cooee.core.session.ledger import Ledger

ADD, LIST = "thread/queue/add", "thread/queue/list"
NUDGE = "nudge"  # a timer
_NUDGE_WAIT = 0.3


class Memory(Struct):
    prompt: str | None = None  # handed over, and not yet seen in a turn
    thread: str = ""
    submission: str | None = None  # Codex's name for it
    nudged: bool = False
    inherited: str | None = None  # a prompt that the session's last process was handed
    listing: bool = False


def looks_like_command(prompt: Prompt) -> bool:
    return prompt.text.lstrip().startswith(("!", "/"))


def is_command(prompt: Prompt) -> bool:
    """Only the terminal UI runs these."""
    return prompt.raw and looks_like_command(prompt)


def pastes(prompt: Prompt) -> list[str]:
    # The space closes the menu of a final @file or $skill, which would take the Enter.
    return [prompt.text + " "]


class Queue:
    def __init__(self, ledger: Ledger, outbox: Outbox, memory: Memory) -> None:
        self._ledger, self._outbox, self._memory = ledger, outbox, memory

    @property
    def _sent(self) -> Prompt | None:
        return self._ledger.prompt(self._memory.prompt)

    def left_behind(self, thread: str) -> dict[str, str] | None:
        """The last process's prompt may be in the saved queue, which must lose it before the thread
        is loaded. Codex would run it then, though it has since been held, edited or dropped."""
        prompt = self._memory.inherited
        return {"thread": thread, "prompt": prompt} if prompt else None

    def advance(self, thread: str, hold: str | None, not_yet: bool) -> None:
        ledger, memory = self._ledger, self._memory
        if hold or not self._sent:
            memory.nudged = False
            ledger.cancel_timer(NUDGE)
        elif memory.submission and not memory.nudged:
            ledger.set_timer(NUDGE, _NUDGE_WAIT)
        if not ledger.prompt(memory.inherited):
            memory.inherited = None
        elif not (hold or not_yet or memory.listing):
            memory.listing = True
            protocol.call(self._outbox, LIST, thread, threadId=thread)
        by_keys = any(map(is_command, ledger.due_prompts[:1]))
        delivery.advance(
            ledger,
            hold,
            pastes=pastes,
            post=None if by_keys else lambda prompt: self._add(prompt, thread),
            not_yet=not_yet or bool(memory.inherited),
            # Until Codex has named it, it could not be taken back, and might run after it failed.
            patience=lambda _: delivery.CONFIRM_WAIT if memory.submission else None,
        )

    def _add(self, prompt: Prompt, thread: str) -> None:
        memory = self._memory
        memory.prompt, memory.thread, memory.submission = prompt.id, thread, None
        params = {"clientUserMessageId": prompt.id, "input": protocol.prompt_input(prompt)}
        protocol.call(self._outbox, ADD, prompt.id, threadId=thread, **params)

    def on_added(self, prompt: str, reply: Message) -> None:
        if not (sent := self._sent) or sent.id != prompt:
            return
        if reply.error:
            self._ledger.mark(sent, "failed", f"Codex refused it: {reply.error.message}")
        else:
            self._memory.submission = reply.result["queuedSubmission"]["id"]

    def on_listed(self, thread: str, reply: Message) -> None:
        """The queue outlasts a crash, so the prompt would run twice if it were only added again."""
        memory = self._memory
        for each in [] if reply.error else reply.result["data"]:
            if each["clientUserMessageId"] == memory.inherited:
                params = {"threadId": thread, "queuedSubmissionId": each["id"]}
                protocol.call(self._outbox, "thread/queue/delete", each["id"], **params)
        memory.inherited = None

    def on_timer(self, name: str) -> None:
        if name == NUDGE:  # after an interrupt, the queue stands still until it is told to go on
            self._memory.nudged = True
            self._call("thread/queue/start")
        elif delivery.overdue(self._ledger, name):
            self.give_up("Codex has not taken it; a hook may have blocked it")

    def give_up(self, reason: str) -> None:
        if sent := self._sent:
            self._call("thread/queue/delete")
            delivery.give_up(self._ledger, sent, reason)

    def _call(self, method: str) -> None:
        memory = self._memory
        if self._sent and memory.submission:
            params = {"threadId": memory.thread, "queuedSubmissionId": memory.submission}
            protocol.call(self._outbox, method, memory.submission, **params)
