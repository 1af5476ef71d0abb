"""The adapter for Claude Code: starts it, and passes each signal to the part that it concerns."""

import os

from cooee.agents import screen_ask, slow_shells
from cooee.agents.adapter import Adapter, EmptyPrompt, Launch, LaunchContext
from cooee.agents.claude import (
    conversations,
    failures,
    guards,
    hooks,
    mcp,
    mod,
    notices,
    policy,
    prompts,
    registry,
    requests,
    resuming,
    shells,
    steps,
    usage,
)
from cooee.agents.claude.dialogs import Dialogs
from cooee.agents.claude.hooks import Hook
from cooee.agents.claude.keyboard import Keyboard
from cooee.agents.claude.memory import Memory
from cooee.agents.claude.turns import Turns
from cooee.core.model import Answer, Ask, Job, Prompt
from cooee.core.session.ledger import NOTICE_TIMER, Ledger
from cooee.core.signals import Dropped, Order, Post, Quiet, Result, Signal, Status, Typed
from cooee.core.terminal import osc7501

_NOTICE_WAIT = 10.0  # after which one that no hook has taken is typed


class Claude(Adapter[Memory]):
    ROUTES = hooks.ROUTES
    # The rule below the row tells it from the first line of a longer draft.
    EMPTY_PROMPT = EmptyPrompt(column=2, pattern="❯\xa0?\n─")
    IMAGE_BYTES = 250_000  # it leaves out a mentioned file of over 256 KiB, and does not say so
    ARCHIVE = conversations
    MEMORY = Memory

    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        super().__init__(ledger, memory)
        self._dialogs = Dialogs(ledger, memory.stack, memory.process)
        self._shells = shells.Shells(ledger, memory.foreground)
        self._failures = failures.Failures(ledger, memory.failure, memory.process)
        self._turns = Turns(ledger, memory, self._dialogs, self._shells, self._failures)
        self._steps = steps.Steps(ledger, memory.story)
        self._meter = usage.Meter(ledger, memory.used)
        self._keyboard = Keyboard(ledger, memory, self._turns)

    def launch(self, context: LaunchContext) -> Launch:
        program, *arguments = context.command
        self.memory.folder, self.memory.registry = context.folder, registry.folder(context.env)
        self.memory.tools.prefixed = guards.wraps_commands(context.env) or guards.in_flags(
            arguments
        )
        config = os.path.dirname(self.memory.registry)
        access = policy.access(context.command, config, self.ledger.facts.cwd, context.env)
        # With "=", since the flag would take the words after it as more folders.
        files = hooks.plugin_files(context, context.instruction, access)
        triggers, plugins = slow_shells.triggers(self.ledger), [hooks.PLUGIN]
        is_wanted = not (context.env.get(mod.SWITCH) or self.memory.story.mod_failed)
        if is_wanted and access.http_hooks and access.http_tools:
            plugins.insert(0, mod.FOLDER)  # a mod has a say only in the plugins that follow it
            files |= mod.files(context, triggers)
        argv = [program, *(f"--plugin-dir={context.folder}/{it}" for it in plugins), *arguments]
        if not access.plugin:
            argv, self.memory.silent = [program, *arguments], True
            self.ledger.set_note(policy.NO_PLUGIN)
        for prompt in self.ledger.due_prompts[:1]:
            if prompts.fits_argv(context.command, prompt) and not prompts.is_command(prompt):
                argv += ["--", prompts.with_images(prompt)]
                self.ledger.mark(prompt, "typed")
        text = None if context.resumed else resuming.own_prompt(context.command)
        if text and (own := prompts.from_argument(text)):
            self.ledger.prompts.insert(0, own)  # so that a resume sends it, if it is never taken
            self.ledger.mark(own, "typed")
        # Claude's own ← would fork the conversation into a daemon of its own.
        env = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1", **access.env}
        if wait := self.ledger.facts.shells.wait:
            env[shells.VARIABLE] = str(round(wait * 1000))
        return Launch(argv, env, files, hooks.bash_route(triggers))

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        return resuming.command(command, conversation, self.memory)

    def next_memory(self) -> Memory:
        process = self.memory.process.for_next_process()
        story = steps.Memory(mod_failed=self.memory.story.mod_failed)
        return Memory(mode=resuming.last_mode(self.memory), process=process, story=story)

    def keeps_awake(self) -> bool:
        failure, process = self.ledger.facts.failure, self.memory.process
        waits_alone = process.limited and not (failure and failure.retry_at)
        return waits_alone or process.keeps_awake()

    def sleep(self) -> None:
        if not self.memory.process.look_before_sleep(self.ledger.facts.cwd):
            super().sleep()

    def check_prompt(self, prompt: Prompt) -> None:
        prompts.check(prompt)

    def check_images(self) -> None:
        prompts.check_folder(self.memory.folder)

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        self._dialogs.check_answer(ask, answer)

    def interrupt(self) -> None:
        self.memory.interrupting = True

    def background(self) -> None:
        self._shells.move_now(self._in_dialog())

    def notify(self, job: Job, notice: str) -> None:
        notices.keep(self.memory.folder, job.id, notice)
        self.ledger.set_timer(NOTICE_TIMER + job.id, _NOTICE_WAIT if self.memory.heard else 0)

    def _in_dialog(self) -> bool:
        return self.memory.reported == "waiting" or any(
            not each.agent_id for each in self._dialogs.open_ones()
        )

    def _tools(self) -> mcp.Server:
        return mcp.Server(self.ledger, self.memory.tools, self.memory.folder, self.memory.registry)

    @staticmethod
    def warm_up(post: Post) -> None:
        if post.route == "/permission" and (hook := hooks.parse(post.body)):
            requests.to_ask(hook, hook.cwd or "/")

    def on_signal(self, signal: Signal) -> None:
        match signal:
            case Post(route="/mcp"):
                self._reply(signal, self._tools().respond(signal.body))
            case Post(route=usage.ROUTE):
                self._meter.on_measure(signal.body)
            case Post(route=mod.ROUTE):
                for each in mod.parse(signal.body):
                    mod.leave_out_wait(each, self.memory.answered_at)
                    self._on_hook(each, signal)
            case Post() if hook := hooks.parse(signal.body):
                self._on_hook(hook, signal)
            case Post(route="/permission"):  # unreadable, so leave it to Claude's own dialog
                self._reply(signal, "{}")
            case Status() if report := osc7501.parse(signal.body):
                if self.memory.reported == "waiting":
                    self._steps.read_soon()
                self._turns.on_report(self._failures.read(report))
            case Dropped():
                self._dialogs.on_dropped(signal.request)
            case Typed():
                self.memory.mode_in_doubt = True
                self.memory.own_interrupt = self.memory.restores = False
                self._dialogs.on_typed()
                self._failures.on_typed()
            case Quiet():
                self._turns.on_quiet(signal)
                self._failures.on_quiet()
        self._turns.update_activity()

    def _on_hook(self, hook: Hook, post: Post) -> None:
        self._turns.on_hook(hook, post.seq)
        self._steps.on_hook(hook)
        self._meter.on_hook(hook)
        if hook.hook_event_name == "PreToolUse":
            hook.permission_mode = hook.permission_mode or self.memory.mode  # the mod has none
            self._decide(hook, post)

    def _reply(self, post: Post, body: str) -> None:
        if post.held:
            self.ledger.order("reply", Order(request=post.seq, body=body))

    def _decide(self, hook: Hook, post: Post) -> None:
        reply = self._shells.before(hook, self._tools().start_tool(hook))
        if post.route in hooks.DECIDING:
            self._reply(post, self._tools().before(hook) if post.route == "/tool" else reply)

    def on_timer(self, name: str) -> None:
        if name.startswith(NOTICE_TIMER):
            job = name.removeprefix(NOTICE_TIMER)
            if self._may_end_on_question() and notices.hold(self.memory.folder, job):
                self.ledger.set_timer(name, _NOTICE_WAIT)
            elif notice := notices.take_back(self.memory.folder, job):
                self.ledger.enqueue_notice(job, notice)
        for record in self._steps.read(name):
            self._meter.on_record(record)
        for part in (self._turns, self._keyboard, self._dialogs, self._failures):
            part.on_timer(name)
        self._shells.on_timer(name, self._in_dialog())
        self._turns.update_activity()

    def on_result(self, purpose: str, result: Result) -> None:
        kind, _, ask = purpose.partition(":")
        if kind == "answer":
            self._dialogs.on_result(ask, result)
            self.memory.answered_at = self.ledger.now
        elif kind in (failures.CLOSE_MENU, failures.END_WAIT):
            self._failures.on_result(kind, result)
        elif kind == "move":
            self._shells.on_result(result)
        else:
            self._keyboard.on_result(kind, result)

    def advance(self) -> None:
        self._dialogs.advance()
        self._shells.advance()
        self._failures.advance(self._in_dialog())
        self._advance_screen_ask()
        self._advance_notices()
        self._keyboard.advance(self._failures.menu_may_open)

    def _may_end_on_question(self) -> bool:
        """Claude would queue a notice now, and run it even after an [irreversible] question."""
        busy = self.ledger.in_turn or self._turns.may_run_queued()
        return busy and self.memory.heard and self.ledger.facts.process is not None

    def _advance_notices(self) -> None:
        ledger, folder = self.ledger, self.memory.folder
        for name in ledger.timers_named(NOTICE_TIMER):
            job = name.removeprefix(NOTICE_TIMER)
            if self._may_end_on_question():
                notices.hold(folder, job)
            elif ledger.awaits_person:
                if notice := notices.take_back(folder, job):
                    ledger.cancel_timer(name)
                    ledger.enqueue_notice(job, notice)
            elif self.memory.heard and notices.release(folder, job):
                ledger.cancel_timer(name)
                ledger.set_timer(name, _NOTICE_WAIT)

    def _advance_screen_ask(self) -> None:
        what, source = self._dialogs.unexplained(), "osc7501"
        if what is None and not self._dialogs.open_ones():
            what, source = self.memory.menu, "screen"
        question = f"Claude Code waits at its terminal: {what or 'a dialog'}"
        screen_ask.keep(self.ledger, None if what is None else question, source)
