"""Copilot's conversations, prompts and state, as its extension tells them.

One Copilot can have several conversations open, each with a process of the extension. The session
has the dialogs and jobs of all, and the turns of the one that was last opened or given a prompt.
"""

from typing import Any

import msgspec
from msgspec import Struct, field

from cooee.agents import delivery, outbox, screen_ask
from cooee.agents.adapter import Adapter, EmptyPrompt, Launch, LaunchContext
from cooee.agents.copilot import conversations, dialogs, launching, saved, shells, usage
from cooee.agents.copilot.dialogs import Dialog, Dialogs
from cooee.agents.copilot.messages import Message, Setup
from cooee.agents.copilot.turns import Progress, Turns
from cooee.agents.outbox import Outbox
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Job, Prompt
from cooee.core.signals import Dropped, Guard, Order, Post, Quiet, Result, Signal

SILENT = (
    "cooee's extension is silent, so Copilot's turns and asks are not known; attach to see them"
)
REFUSED = (
    "cooee's extension was refused, so permissions can be answered only at the terminal; "
    "/restart there asks again"
)
CONSENT = (
    "Copilot asks whether cooee's extension may handle permission requests. Allow it for this "
    "repo, and you can answer them from cooee"
)
_START_UP = "a start-up screen, such as whether to trust this folder"
_LOGIN = "it is not logged in; type /login there"
_DIALOG_KEYS = r"(?i)\benter (to )?(select|confirm|accept)\b"  # at the foot of each
_UNCONFIRMED = "it was typed, but Copilot cannot confirm it"
_NOT_AS_TEXT = "with cooee's extension silent, Copilot would take this for a command; attach to it"
_SILENCE = 20.0  # from Copilot's first screen to the extension's first word, under load
_BUSY_WAIT = 1.0


class Extension(Struct):
    """The process that serves one conversation."""

    outbox: Outbox = field(default_factory=Outbox)
    ready: bool = False
    may_answer: bool = False
    running: bool = False
    logged_out: bool = False  # it has refused a prompt for that reason
    jobs: list[str] = []
    first_setup: Setup | None = None
    setup: Setup | None = None


class Memory(Struct):
    extensions: dict[str, Extension] = {}  # by conversation
    followed: str = ""
    progress: Progress = field(default_factory=Progress)
    dialogs: dict[str, Dialog] = {}
    covered: bool = False  # the screen showed something other than the empty prompt
    shows_dialog: bool = False
    silent: bool = False
    granted: bool = False  # something is allowed for as long as this process lives
    home: str = ""  # Copilot's
    sandboxed: bool = False
    # In this process or an earlier one: see `launching.resumed`.
    chosen: dict[str, str] = {}
    narrowed: bool = False


class Copilot(Adapter[Memory]):
    ROUTES = outbox.ROUTES
    EMPTY_PROMPT = EmptyPrompt(column=2, pattern="❯\xa0?\n─")
    STOPS_JOBS = True
    ARCHIVE = conversations
    MEMORY = Memory

    @property
    def _turns(self) -> Turns:
        return Turns(self.ledger, self.memory.progress)

    @property
    def _dialogs(self) -> Dialogs:
        return Dialogs(self.ledger, self.memory.dialogs)

    @property
    def _followed(self) -> Extension | None:
        """If it can take orders."""
        found = self.memory.extensions.get(self.memory.followed)
        return found if found and found.ready else None

    def launch(self, context: LaunchContext) -> Launch:
        self.memory.home = str(conversations.home(context.env))
        return launching.launch(context, self.ledger.facts.shells.wait)

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        return launching.resumed(command, conversation, self.memory.chosen, self.memory.narrowed)

    def next_memory(self) -> Memory:
        return Memory(chosen=self.memory.chosen, narrowed=self.memory.narrowed)

    def keeps_awake(self) -> bool:
        extensions = self.memory.extensions.values()
        return self.memory.granted or len(extensions) > 1 or any(map(_holds_more, extensions))

    def sleep(self) -> None:
        """No event tells of a schedule or an added folder, so the extension is asked first."""
        self._send(self.memory.followed, {"type": "may_sleep"})

    def on_signal(self, signal: Signal) -> None:
        memory = self.memory
        match signal:
            case Post():
                message = msgspec.json.decode(signal.body, type=Message)
                if message.event == "joining":
                    self._on_joining(message.conversation)
                elif extension := memory.extensions.get(message.conversation):
                    if message.event == "next":
                        extension.outbox.request = signal.seq
                    else:
                        self._on_message(message, extension)
            case Dropped():
                for conversation, each in list(memory.extensions.items()):
                    if each.outbox.request == signal.request:
                        self._forget(conversation)
            case Quiet():
                memory.covered = not (signal.blank or signal.prompt_empty)
                memory.shows_dialog &= memory.covered
                if not (self._followed or signal.blank):
                    self._look()

    def _look(self) -> None:
        """Only while no extension speaks. An order with no keys tells whether its guard holds."""
        if not self.memory.silent:
            self.ledger.set_timer("silence", _SILENCE)
        if self.memory.covered:
            self.ledger.order("look", Order(guard=Guard(screen=_DIALOG_KEYS)))

    def _on_joining(self, conversation: str) -> None:
        self._forget(conversation)
        self.memory.extensions[conversation] = Extension()
        self.memory.silent = self.memory.shows_dialog = False
        self._follow(conversation)
        self.ledger.cancel_timer("silence")
        self._look()

    def _follow(self, conversation: str) -> None:
        if conversation != self.memory.followed:
            self._turns.leave()
            self.memory.followed = conversation
            self.ledger.open_conversation(conversation)

    def _forget(self, conversation: str) -> None:
        """Its extension has ended, as after /clear."""
        ledger, gone = self.ledger, self.memory.extensions.pop(conversation, None)
        if not gone:
            return
        self._dialogs.abandon(conversation)
        for job in filter(None, map(ledger.jobs.get, gone.jobs)):
            ledger.end_job(job, "lost")
        for order in gone.outbox.waiting:
            if order["type"] == "prompt" and (unsent := ledger.prompt(order["id"])):
                ledger.mark(unsent, "queued")
        if conversation == self.memory.followed:
            ledger.set_timer("silence", _SILENCE)

    def _on_message(self, message: Message, extension: Extension) -> None:
        ledger, memory = self.ledger, self.memory
        if message.event == "prompt" and saved.is_persons(message.kind):
            self._follow(message.conversation)
        is_followed = message.conversation == memory.followed
        match message.event:
            case "ready":
                extension.ready, extension.may_answer = True, message.may_answer
                extension.running, memory.silent = message.running, False
                refused = any(it.ready and not it.may_answer for it in memory.extensions.values())
                ledger.set_note(REFUSED if refused else None)
                if is_followed and not message.running:
                    self._turns.leave()
                    ledger.report("idle")
            case "working" | "idle":
                extension.running = message.event == "working"
                extension.logged_out &= not extension.running
            case "busy" if sent := ledger.prompt(message.id):
                ledger.mark(sent, "queued")
                ledger.set_timer("busy", _BUSY_WAIT)
            case "logged_out" | "logged_in":
                extension.logged_out = message.event == "logged_out"
                if extension.logged_out and (untaken := delivery.unconfirmed(ledger)):
                    ledger.mark(untaken, "queued")
            case "dialog":
                self._dialogs.open(message, self._may_be_sandboxed)
            case "closed":
                memory.granted |= dialogs.grants_for_process(message)
                self._dialogs.on_closed(message)
            case "unanswered":
                self._dialogs.on_unanswered(message)
            case "sandboxed":
                memory.sandboxed = True
            case "usage" if message.usage:
                is_main = is_followed and not message.nested
                if resets_at := usage.on_measure(ledger, message.usage, is_main):
                    memory.progress.quota_resets_at = resets_at
            case "setup" | "may_sleep" if message.setup:
                self._on_setup(message.setup, extension, is_followed)
                if message.event == "may_sleep":
                    super().sleep()
        if order := shells.on_message(ledger, message, extension.jobs):
            extension.outbox.send(order)
        if is_followed:
            self._turns.on_message(message)

    def _on_setup(self, setup: Setup, extension: Extension, is_followed: bool) -> None:
        memory, before = self.memory, extension.setup or setup
        extension.first_setup, extension.setup = extension.first_setup or setup, setup
        memory.sandboxed |= setup.sandboxed
        if not is_followed:
            return
        for flag in before.flags.keys() | setup.flags.keys():
            if before.flags.get(flag) != setup.flags.get(flag):
                memory.chosen[flag] = setup.flags.get(flag, "")
        memory.narrowed |= before.approval == "allow-all" != setup.approval

    def _may_be_sandboxed(self) -> bool:
        memory, facts = self.memory, self.ledger.facts
        return memory.sandboxed or launching.may_be_sandboxed(facts.command, facts.cwd, memory.home)

    def on_result(self, purpose: str, result: Result) -> None:
        if purpose == outbox.PURPOSE:
            for extension in self.memory.extensions.values():
                extension.outbox.on_result(result)
        elif purpose == "look":
            self.memory.shows_dialog = self.memory.covered and not result.refused
        elif purpose == delivery.PURPOSE and (typed := delivery.on_result(self.ledger, result)):
            self.ledger.mark(typed, "submitted", _UNCONFIRMED if self.memory.silent else None)

    def on_timer(self, name: str) -> None:
        ledger, memory = self.ledger, self.memory
        if name == "silence" and memory.covered and not memory.followed:
            memory.shows_dialog = True  # one that we do not know, such as a picker
        elif name == "silence":
            memory.silent = True
            self._turns.leave()
            ledger.set_note(SILENT)
            ledger.report("unknown")
        elif name.startswith(dialogs.EVIDENCE):
            ledger.asks.abandon(name.removeprefix(dialogs.EVIDENCE))
        elif sent := delivery.overdue(ledger, name):
            delivery.give_up(ledger, sent, "Copilot has not taken it")

    def advance(self) -> None:
        ledger, memory = self.ledger, self.memory
        if self._followed or memory.shows_dialog:
            ledger.cancel_timer("silence")
        self._dialogs.advance(self._send)
        screen_ask.keep(ledger, self._screen_question())
        self._advance_prompts()
        for extension in memory.extensions.values():
            if not ledger.ordered(outbox.PURPOSE):  # a result does not say whose it is
                extension.outbox.advance(ledger)

    def _screen_question(self) -> str | None:
        memory, what = self.memory, self._dialogs.left_to_terminal()
        if memory.shows_dialog and not self._followed:
            if memory.followed in memory.extensions and not memory.silent:
                return CONSENT
            what = "a dialog" if memory.followed or memory.silent else _START_UP
        elif self._followed and self._followed.logged_out:
            what = what or _LOGIN
        return what and f"Copilot waits at its terminal: {what}"

    def _advance_prompts(self) -> None:
        """Not into a running turn: Esc would discard it. A command has to be typed, and so has any
        prompt while the extension is silent."""
        ledger, memory, followed = self.ledger, self.memory, self._followed
        is_busy = (followed and followed.running) or ledger.in_turn or ledger.has_timer("busy")
        hold = delivery.reason_to_hold(
            ledger,
            in_dialog=self._screen_question() is not None,
            starting=None if followed or memory.silent else delivery.STARTING,
            busy=delivery.MID_TURN if is_busy else None,
        )
        if memory.silent:
            delivery.refuse_images(ledger, SILENT)
            for prompt in list(ledger.prompts):
                if prompt.state == "queued" and _reads_as_command(prompt) and not prompt.raw:
                    ledger.mark(prompt, "failed", _NOT_AS_TEXT)
        first = next(iter(ledger.due_prompts), None)
        by_keys = memory.silent or (first and first.raw and _reads_as_command(first))
        delivery.advance(ledger, hold, post=None if by_keys else self._post)

    def _post(self, prompt: Prompt) -> None:
        order = {"type": "prompt", "id": prompt.id, "text": prompt.text, "images": [*prompt.images]}
        self._send(self.memory.followed, order)

    def _send(self, conversation: str, order: dict[str, Any]) -> None:
        if extension := self.memory.extensions.get(conversation):
            extension.outbox.send(order)

    def check_images(self) -> None:
        if self.memory.silent:
            raise CooeeError(f"images cannot be sent: {SILENT}")

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        self._dialogs.check_answer(ask, answer)

    def background(self) -> None:
        if not any(step.text.startswith("bash ") for step in self.ledger.steps.running()):
            raise CooeeError("no shell command is running; `cooee job ls` lists the jobs")
        self._send(self.memory.followed, {"type": "background", "origin": "user_backgrounded"})

    def stop_job(self, job: Job) -> None:
        for extension in self.memory.extensions.values():
            if job.id in extension.jobs:
                extension.outbox.send({"type": "stop_job", "id": job.own_id})

    def interrupt(self) -> None:
        if self._followed:
            self._send(self.memory.followed, {"type": "abort"})
        elif self.memory.silent:
            self.ledger.order("interrupt", Order(keys="\x1b"))


def _reads_as_command(prompt: Prompt) -> bool:
    return prompt.text.lstrip().startswith(("!", "/"))


def _holds_more(it: Extension) -> bool:
    """Than a resume would bring back. Copilot itself restores "allow-all"."""
    first, now = it.first_setup, it.setup
    if not (first and now):
        return False
    is_unsaved = now.approval not in (first.approval, "manual", "allow-all")
    return now.has_work or is_unsaved or now.paths != first.paths
