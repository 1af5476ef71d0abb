"""The adapter for Gemini CLI: starts it, and passes each signal to the part that it concerns."""

import os
import re

from msgspec import Struct, field

from cooee.agents import delivery
from cooee.agents.adapter import Adapter, Launch, LaunchContext
from cooee.agents.gemini import (
    AGENT,
    calls,
    conversations,
    dialogs,
    folders,
    hooks,
    keyboard,
    resuming,
    screens,
    setup,
    turns,
)
from cooee.agents.gemini.hooks import Hook
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Job, Prompt
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Post, Quiet, Result, Signal, Typed

NOT_SET_UP = (
    "run `cooee setup gemini` and start it again; until then its turns and asks are not known"
)
SILENT = "Gemini CLI's hooks are silent, so its turns and asks are not known; attach to use it"
_SILENCE = 15.0
_LOADING = 0.5  # a prompt that comes at once can lose a resumed conversation its history
_INSTRUCT_EVERY = 10  # turns. Each copy stays in the history, until that is compressed
_MENU, _GIVE_UP, _BUSY = "menu", "give_up", "busy"  # purposes of orders
_PROVIDER_FAILS = f"(?:{screens.words('Usage limit reached')}|{screens.words('high demand')})"


class Memory(Struct):
    tools: calls.Memory = field(default_factory=calls.Memory)
    asks: dialogs.Memory = field(default_factory=dialogs.Memory)
    keys: keyboard.Memory = field(default_factory=keyboard.Memory)
    story: turns.Memory = field(default_factory=turns.Memory)
    kept: resuming.Memory = field(default_factory=resuming.Memory)
    home: str = ""  # Gemini's folder
    heard: bool = False  # any hook
    drawn: bool = False  # its prompt
    at_first_screen: bool = False
    conversation: str = ""
    instruction: str = "{}"  # as a hook's reply
    instructed: int = 0  # the turn that last had the instruction, in this conversation


class Gemini(Adapter[Memory]):
    ROUTES = hooks.ROUTES
    EMPTY_PROMPT = screens.EMPTY_PROMPT
    STOPS_JOBS = True
    ARCHIVE = conversations
    MEMORY = Memory

    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        super().__init__(ledger, memory)
        self._calls = calls.Calls(ledger, memory.tools)
        self._dialogs = dialogs.Dialogs(ledger, memory.asks, self._calls)
        self._keyboard = keyboard.Keyboard(ledger, memory.keys)
        self._turns = turns.Turns(ledger, memory.story, self._calls, self._dialogs, self._keyboard)

    def launch(self, context: LaunchContext) -> Launch:
        memory, home = self.memory, folders.home(context.env)
        memory.home, memory.tools.logs = str(home), str(home / "tmp/background-processes")
        memory.kept.folder, memory.kept.started_at = context.folder, self.ledger.now
        memory.instruction = hooks.with_context(context.instruction)
        if _may_have_sandbox(context, self.ledger.facts.cwd):
            memory.asks.sandbox = "unknown"
        self.ledger.set_note(None if setup.is_installed(context.env) else NOT_SET_UP)
        return Launch(
            resuming.with_our_extension(context.command),
            {setup.VARIABLE: f"{context.folder}/{hooks.SCRIPT}"},
            hooks.files(context),
            {"/prompt": hooks.prompt_route(memory.instruction)},
        )

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        return resuming.command(command, conversation, self.memory.kept)

    def next_memory(self) -> Memory:
        mode = resuming.last_mode(self.ledger.facts.command, self.memory.kept)
        return Memory(
            kept=resuming.Memory(mode=mode), keys=keyboard.Memory(dropped=self.memory.keys.dropped)
        )

    def keeps_awake(self) -> bool:
        """If its first turn has failed, Gemini has saved nothing that a wake could go on with."""
        memory, turn = self.memory, self.ledger.turn
        is_unsaved = bool(turn and turn.outcome == "failed" and not memory.story.known)
        return memory.asks.granted or memory.kept.is_changed or is_unsaved

    def sleep(self) -> None:
        memory = self.memory
        resuming.look_for_changes(memory.kept, memory.story.position.path, memory.conversation)
        if not self.keeps_awake():
            super().sleep()

    def check_prompt(self, prompt: Prompt) -> None:
        keyboard.check(prompt)

    def check_images(self) -> None:
        raise CooeeError(AGENT.lacks["images"])

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        self._dialogs.check_answer(ask, answer)

    def interrupt(self) -> None:
        self.memory.keys.interrupting = self.ledger.in_turn or not self.memory.heard

    def background(self) -> None:
        self._calls.move_now(self._dialogs.is_open)

    def stop_job(self, job: Job) -> None:
        self._calls.stop_job(job)

    def on_signal(self, signal: Signal) -> None:
        self._turns.read()
        match signal:
            case Post() if hook := hooks.parse(signal.body):
                self._on_hook(hook, signal)
            case Post():
                hooks.reply(self.ledger, signal)
            case Typed():
                self.memory.kept.touched = True
                self._keyboard.on_typed()
                self._dialogs.on_typed()
                self._look_if_silent()
            case Quiet(blank=False):
                self._on_quiet(signal)
        self._dialogs.show_next()

    def _on_hook(self, hook: Hook, post: Post) -> None:
        ledger, memory = self.ledger, self.memory
        memory.heard = True
        ledger.set_note(None)
        ledger.cancel_timer(turns.AT_REST)
        match hook.event:
            case "SessionStart":
                self._open(hook)
                ledger.set_timer("loading", _LOADING)
                if memory.drawn and not ledger.in_turn:
                    ledger.report("idle")
            case "BeforeAgent":
                memory.drawn, memory.at_first_screen = True, False
                self._on_prompt(hook, post)
            case "AfterAgent":
                self._turns.on_answer(hook)
            case "BeforeTool":
                self._turns.on_call()
                hooks.reply(ledger, post, self._calls.before(hook, post.held))
            case "AfterTool" if call := self._calls.after(hook):
                self._dialogs.on_call_ran(call, hook.result)
            case "Notification":
                self._dialogs.on_hook(hook, post)

    def _open(self, hook: Hook) -> None:
        memory = self.memory
        if hook.session_id != memory.conversation:
            conversations.note_writer(memory.home, memory.conversation, None)
            conversations.note_writer(memory.home, hook.session_id, self.ledger.facts.process)
            memory.conversation, memory.instructed = hook.session_id, 0
            self.ledger.open_conversation(hook.session_id or None)

    def _on_prompt(self, hook: Hook, post: Post) -> None:
        ledger, memory = self.ledger, self.memory
        self._open(hook)  # its /resume has no hook
        # A turn that did not complete may have been taken out of the history.
        if (last := ledger.turn) and last.number == memory.instructed:
            memory.instructed *= last.outcome == "completed"
        self._turns.start(hook, *self._keyboard.take(hook.prompt))
        number = ledger.turn.number if ledger.turn else 0
        if memory.instructed and number < memory.instructed + _INSTRUCT_EVERY:
            hooks.reply(ledger, post)
        else:
            memory.instructed = number
            hooks.reply(ledger, post, memory.instruction)

    def _on_quiet(self, quiet: Quiet) -> None:
        ledger, memory = self.ledger, self.memory
        if quiet.prompt_empty and not memory.drawn:
            memory.drawn = True
            ledger.set_timer("silence", _SILENCE)
            if memory.heard:
                ledger.report("idle")
        memory.at_first_screen = not memory.drawn
        self._turns.on_quiet()
        self._dialogs.look_soon()
        self._look_if_silent()
        is_asked = ledger.in_turn or ledger.facts.note or delivery.unconfirmed(ledger)
        if memory.drawn and is_asked and not (quiet.prompt_empty or self._dialogs.is_open):
            screens.look(ledger, _MENU, screens.DIALOG)

    def _look_if_silent(self) -> None:
        if self.ledger.facts.note and self.memory.drawn:
            self.ledger.set_timer(_BUSY, 0.5)

    def _give_up_on_provider(self) -> None:
        """At a usage limit Gemini offers another model, and waits for ever. With nobody there,
        Stop makes it a failure, which cooee continues or tells of."""
        for number in "23":
            screen = screens.in_dialog(_PROVIDER_FAILS, rf"{number}\. Stop\b")
            guard = self.ledger.guard(still=True, screen=screen)
            self.ledger.order(_GIVE_UP, Order(guard=guard, keys=number))

    def on_timer(self, name: str) -> None:
        ledger = self.ledger
        self._turns.read()
        if name == "silence" and not self.memory.heard:
            ledger.set_note(ledger.facts.note or SILENT)
            self._look_if_silent()
        elif name == _BUSY:
            screens.look(ledger, _BUSY, screens.BUSY)
        for part in (self._turns, self._keyboard, self._dialogs, self._calls):
            part.on_timer(name)
        self._dialogs.show_next()

    def on_result(self, purpose: str, result: Result) -> None:
        ledger = self.ledger
        if purpose == dialogs.LOOK:
            self._dialogs.on_look(result, self._keyboard.has_interrupted)
        elif purpose in (dialogs.KEY, dialogs.NUDGE):
            self._dialogs.on_key(purpose, result)
        elif purpose == calls.MOVE:
            self._calls.on_result(result)
        elif purpose == turns.AT_REST:
            self._turns.on_look(result)
        elif purpose == _MENU and not (result.refused or self._dialogs.is_open):
            self._dialogs.on_other("a dialog")
            if not ledger.facts.attached:
                self._give_up_on_provider()
        elif purpose == _BUSY and ledger.facts.note and result.refused in (None, "screen"):
            ledger.report("idle" if result.refused else "working")
        else:
            self._keyboard.on_result(purpose, result, self.memory.heard)
            if purpose == keyboard.INTERRUPT:
                self._dialogs.look_soon()
            elif purpose == keyboard.ENTER:
                self._look_if_silent()
        self._dialogs.show_next()

    def advance(self) -> None:
        ledger, memory = self.ledger, self.memory
        first = "a start-up screen, such as whether to trust this folder, or a login"
        self._dialogs.advance(first if memory.at_first_screen else None)
        self._calls.advance(self._dialogs.is_open)
        is_ready = memory.drawn and (memory.heard or ledger.facts.note)
        hold = delivery.reason_to_hold(
            ledger,
            in_dialog=self._dialogs.is_open,
            starting=None if is_ready else delivery.STARTING,
            busy=delivery.MID_TURN if ledger.facts.activity == "working" else None,
        )
        self._keyboard.advance(hold, ledger.has_timer("loading") or ledger.has_timer(_BUSY))


def _may_have_sandbox(context: LaunchContext, cwd: str) -> bool:
    if context.env.get("GEMINI_SANDBOX") or resuming.has_flag(context.command, "-s", "--sandbox"):
        return True
    for folder in (folders.home(context.env), f"{cwd}/.gemini", "/etc/gemini-cli"):
        path = f"{folder}/settings.json"
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if re.search(rb'"(?:sandbox|toolSandboxing)"\s*:\s*+(?!false)', file.read(1 << 20)):
                    return True
    return False
