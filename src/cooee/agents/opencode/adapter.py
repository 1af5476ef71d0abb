"""OpenCode's state and prompts, as the plugin tells them, or else as OSC 7501 does."""

import msgspec
from msgspec import Struct, field

from cooee.agents import delivery, outbox, screen_ask
from cooee.agents.adapter import Adapter, EmptyPrompt, Launch, LaunchContext
from cooee.agents.opencode import conversations, dialogs, launching, shells, turns
from cooee.agents.opencode.messages import Message
from cooee.agents.outbox import Outbox
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Job, Prompt
from cooee.core.records import State
from cooee.core.session import usage
from cooee.core.signals import Order, Post, Quiet, Result, Signal, Status
from cooee.core.terminal import osc7501

_ONLY_STATE = "so only OpenCode's state is known; attach to use it"
SILENT = f"cooee's plugin is silent, {_ONLY_STATE}"
_SILENCE = 30.0  # its server may be installing the user's plugins
_DRAFT, _DRAFT_WAIT = "a draft on its home screen is in the way", 1.0
_NO_MODEL = "it has no model; sign in with /connect"


class Memory(Struct):
    outbox: Outbox = field(default_factory=Outbox)
    run: turns.Run = field(default_factory=turns.Run)
    standing: dict[str, dialogs.Dialog] = {}
    running: dict[str, shells.Shell] = {}
    started: bool = False  # the plugin has loaded
    heard: bool = False  # and OpenCode's events reach it
    silent: bool = False
    stuck: bool = False  # it has drawn something, but its terminal UI has not begun
    has_model: bool | None = None
    reported: State | None = None  # by OSC 7501


class OpenCode(Adapter[Memory]):
    ROUTES = outbox.ROUTES
    # The box is centred on the home screen, where it has a grey placeholder. Elsewhere it may have
    # tabs to its left and a sidebar to its right. The row below is blank, or has more of a draft.
    EMPTY_PROMPT = EmptyPrompt(
        column=None, pattern=r"[^┃\n]*┃(  Ask anything….*| {40}.*)?\n[^┃]*┃( {40}.*)?\Z"
    )
    STOPS_JOBS = True
    ARCHIVE = conversations
    MEMORY = Memory

    @property
    def _dialogs(self) -> dialogs.Dialogs:
        return dialogs.Dialogs(self.ledger, self.memory.outbox, self.memory.standing)

    @property
    def _shells(self) -> shells.Shells:
        return shells.Shells(self.ledger, self.memory.outbox, self.memory.running)

    def launch(self, context: LaunchContext) -> Launch:
        if not launching.holds_conversation(context.command):
            return Launch(context.command)
        try:
            return launching.launch(context, self.ledger.facts.cwd)
        except launching.UnreachableError as why:
            self._fall_back(f"{why}, {_ONLY_STATE}")
            return Launch(launching.without_plugin(context.command))

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        return launching.resumed(command, conversation)

    def sleep(self) -> None:
        """Only the plugin can tell that nothing would be lost."""
        self.memory.outbox.send({"type": "check_draft"})

    def on_signal(self, signal: Signal) -> None:
        memory = self.memory
        match signal:
            case Post(route="/next"):
                memory.outbox.request = signal.seq
            case Post():
                self._on_message(msgspec.json.decode(signal.body, type=Message))
            case Status() if report := osc7501.parse(signal.body):
                memory.reported, memory.stuck = report.state, False
                if memory.silent:
                    self._report_status()
                elif not memory.started or (report.state == "working" and not memory.heard):
                    self.ledger.set_timer("silence", _SILENCE)
            case Quiet(blank=False) if not (memory.started or memory.silent or memory.stuck):
                if launching.holds_conversation(self.ledger.facts.command):
                    self.ledger.set_timer("silence", _SILENCE)

    def _fall_back(self, note: str) -> None:
        self.memory.silent = True
        self.ledger.set_note(note)
        self._report_status()

    def _report_status(self) -> None:
        reported = self.memory.reported
        if reported != "waiting":  # which is a screen ask
            self.ledger.report(reported or "unknown")

    def _on_channel(self) -> None:
        self.ledger.cancel_timer("silence")
        self.ledger.set_note(None)
        self.memory.silent = self.memory.stuck = False

    def _on_message(self, message: Message) -> None:
        ledger, memory = self.ledger, self.memory
        sent = ledger.prompt(message.id)
        match message.event:
            case "ready":
                self._on_channel()
                if ledger.in_turn:  # it goes on in a tab that is no longer shown
                    ledger.end_turn("unknown")
                memory.started, memory.run = True, turns.Run()
                ledger.open_conversation(message.id or None)
                if memory.has_model or ledger.facts.activity != "unknown":
                    ledger.report("idle")
            case "heard":
                memory.heard = True
                self._on_channel()
            case "model":
                memory.has_model = bool(message.text)
                usage.report_model(ledger, message.text)
                # The model may be known only after its screen is ready, and no prompt goes before.
                if memory.has_model and memory.started and ledger.facts.activity == "unknown":
                    ledger.report("idle")
            case "no_draft":
                super().sleep()
            case "draft" if sent:
                ledger.mark(sent, "queued")
                ledger.set_timer("draft", _DRAFT_WAIT)
            case "ran" if sent:
                ledger.mark(sent, "submitted")
            case "refused" if sent and message.kind == "prompt":
                ledger.mark(sent, "failed", message.text[:200])
            case "permission" | "form" | "closed" | "refused":
                self._dialogs.on_message(message)
            case "shell" | "shell_moved" | "shell_ended":
                self._shells.on_message(message)
            case _:
                turns.on_message(ledger, memory.run, message)

    def on_result(self, purpose: str, result: Result) -> None:
        if purpose == outbox.PURPOSE:
            self.memory.outbox.on_result(result)

    def on_timer(self, name: str) -> None:
        if name == "silence" and self.memory.reported is None:
            self.memory.stuck = True
        elif name == "silence":
            self._fall_back(SILENT)
        elif name.startswith(dialogs.EVIDENCE):
            self.ledger.asks.abandon(name.removeprefix(dialogs.EVIDENCE))
        elif name.startswith(shells.MOVE):
            self._shells.on_overdue(name.removeprefix(shells.MOVE))
        elif sent := delivery.overdue(self.ledger, name):
            delivery.give_up(self.ledger, sent, "OpenCode has not taken it")

    def advance(self) -> None:
        ledger, memory = self.ledger, self.memory
        self._dialogs.advance()
        what = self._dialogs.without_ask()
        if memory.silent and memory.reported == "waiting":
            what = "a dialog"
        elif memory.stuck:
            what = "a start-up screen"
        elif memory.has_model is False:
            what = _NO_MODEL
        screen_ask.keep(ledger, what and f"OpenCode waits at its terminal: {what}")
        is_ready = memory.started and memory.has_model and not memory.silent
        busy = delivery.MID_TURN if memory.run.running else None
        hold = delivery.reason_to_hold(
            ledger,
            starting=None if is_ready else ledger.facts.note or delivery.STARTING,
            busy=_DRAFT if ledger.has_timer("draft") else busy,
        )
        delivery.advance(ledger, hold, post=self._post)
        memory.outbox.advance(ledger)

    def _post(self, prompt: Prompt) -> None:
        self.memory.outbox.send(
            {
                "type": "prompt",
                "id": prompt.id,
                "text": prompt.text,
                "images": list(prompt.images),
                "command": prompt.raw and prompt.text.startswith(("!", "/")),
            }
        )

    def check_images(self) -> None:
        """Whether its model takes them is known when the prompt goes."""

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        dialogs.check_answer(ask, answer)

    def background(self) -> None:
        if self.memory.silent:
            raise CooeeError(self.ledger.facts.note or SILENT)
        self._shells.move("user_backgrounded")

    def stop_job(self, job: Job) -> None:
        self._shells.stop(job)

    def interrupt(self) -> None:
        if self.memory.started and not self.memory.silent:
            self.memory.outbox.send({"type": "interrupt"})
        elif self.ledger.facts.activity == "working":
            self.ledger.order("interrupt", Order(keys="\x1b[27u" * 2))  # the first Esc only warns
