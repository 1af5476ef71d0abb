"""Claude Code's state, turns and prompts. Its hooks outrank OSC 7501, which fills their gaps."""

import re
from collections.abc import Mapping

from msgspec import Struct, field

from cooee.agents import screen_ask, typist
from cooee.agents.adapter import Adapter, Conversation, EmptyPrompt, Launch, Site
from cooee.agents.claude import (
    conversations,
    hooks,
    mcp,
    notices,
    prompts,
    registry,
    requests,
    shells,
)
from cooee.agents.claude.dialogs import Dialogs, Stack
from cooee.agents.claude.hooks import Hook
from cooee.core import status
from cooee.core.ledger import NOTICE_TIMER, Ledger
from cooee.core.model import Answer, Ask, Job, Prompt, Turn
from cooee.core.records import Origin, Outcome, State
from cooee.core.signals import Dropped, Guard, Order, Post, Quiet, Result, Signal, Status, Typed

SILENT = "Claude Code's hooks are silent, so only its state is known; attach to answer it"
_SILENCE = 3.0  # a hook that has not come this long after a report is not coming
_ESCAPE_WAIT = 1.5  # two in quicker succession would open the rewind menu
_CONFIRM_WAIT = 15.0
_NOTICE_WAIT = 10.0  # after which one that no hook has taken is typed
_CHARACTERS_A_SECOND = 5000  # a slow machine's rate of taking pastes in
# A dialog follows its PreToolUse hook within this, and would take a paste as its answer.
_DIALOG_WAIT = 1.0
_RESTS: dict[Outcome, State] = {"completed": "done", "failed": "failed"}
_OUTCOMES: dict[State, Outcome] = {"done": "completed", "failed": "failed", "idle": "interrupted"}


class Memory(Struct):
    folder: str = ""
    registry: str = ""
    foreground: shells.Calls = field(default_factory=shells.Calls)
    tools: mcp.Memory = field(default_factory=mcp.Memory)
    stack: Stack = field(default_factory=Stack)
    heard: bool = False  # any hook at all
    silent: bool = False
    started: bool = False
    reported: State | None = None  # by OSC 7501
    rest: State = "unknown"  # the state to show once nothing is running
    subagents: bool = False
    only_shells: bool = False  # Claude reports `working` while a background shell runs
    worked: bool = False  # since the prompt was typed
    heard_since: bool = False  # any hook since then
    calls: dict[str, str] = {}  # running tool calls by id
    menu: str | None = None
    interrupting: bool = False
    own_interrupt: bool = False  # the last one was ours, and nobody has typed since
    restores: bool = False  # nobody has typed since the box was empty: any text is Claude's doing
    # Claude announces a prompt when it queues it. A tool's result takes it into the running turn;
    # failing that it runs afterwards, which only a new `prompt_id` shows.
    prompt_id: str | None = None
    joined: Turn | None = None
    queued_notice: str | None = None
    late: tuple[str, Origin] | None = None  # a prompt that we gave up on may still be taken


class Claude(Adapter[Memory]):
    NAME = "claude"
    PROGRAMS = ("claude", "claude.exe")
    ROUTES = hooks.ROUTES
    # The rule below the row tells it from the first line of a longer draft.
    EMPTY_PROMPT = EmptyPrompt(column=2, pattern="❯\xa0?\n─")
    MEMORY = Memory

    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        super().__init__(ledger, memory)
        self._dialogs = Dialogs(ledger, memory.stack)
        self._shells = shells.Shells(ledger, memory.foreground)

    def launch(self, site: Site) -> Launch:
        program, *arguments = site.command
        self.memory.folder, self.memory.registry = site.folder, registry.folder(site.env)
        # With "=", since the flag would take the words after it as more folders.
        argv = [program, f"--plugin-dir={site.folder}/{hooks.PLUGIN}", *arguments]
        for prompt in self.ledger.prompts[:1]:
            if prompts.fits_argv(site.command, prompt):
                argv += ["--", prompt.text]
                self.ledger.mark(prompt, "typed")
        # Claude's own ← would fork the conversation into a daemon of its own.
        env = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
        if wait := self.ledger.session.shells.wait:
            env[shells.VARIABLE] = str(round(wait * 1000))
        return Launch(argv, env, hooks.plugin_files(site, site.instruction))

    def check_prompt(self, prompt: Prompt) -> None:
        prompts.check(prompt)

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        self._dialogs.check_answer(ask, answer)

    def interrupt(self) -> None:
        self.memory.interrupting = True

    def background(self) -> None:
        self._shells.move_now(self._in_dialog())

    def notify(self, job: Job, notice: str) -> None:
        notices.leave(self.memory.folder, job.id, notice)
        self.ledger.set_timer(NOTICE_TIMER + job.id, _NOTICE_WAIT if self.memory.heard else 0)

    def _in_dialog(self) -> bool:
        return self.memory.reported == "waiting" or any(
            not each.agent_id for each in self._dialogs.open_ones()
        )

    def _tools(self) -> mcp.Server:
        return mcp.Server(self.ledger, self.memory.tools, self.memory.folder, self.memory.registry)

    @classmethod
    def recent(cls, cwd: str, env: Mapping[str, str]) -> list[Conversation]:
        return conversations.recent(cwd, env)

    @classmethod
    def find(cls, wanted: str, env: Mapping[str, str]) -> Conversation | None:
        return conversations.find(wanted, env)

    @classmethod
    def writer(cls, conversation: str, env: Mapping[str, str]) -> int | None:
        return registry.writer(conversation, env)

    @classmethod
    def resume_command(cls, conversation: str) -> list[str]:
        return ["claude", "--resume", conversation]

    @classmethod
    def resumes(cls, command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
        return conversations.resumed_by(command, cwd, env)

    # Signals

    def on_signal(self, signal: Signal) -> None:
        match signal:
            case Post(route="/mcp"):
                self._reply(signal, self._tools().respond(signal.body))
            case Post() if hook := hooks.parse(signal.body):
                self._on_hook(hook, signal.seq)
                if hook.hook_event_name == "PreToolUse":
                    self._decide(hook, signal)
            case Post(route="/permission"):  # unreadable, so leave it to Claude's own dialog
                self._reply(signal, "{}")
            case Status() if report := status.parse(signal.body):
                self._on_report(report)
            case Dropped():
                self._dialogs.on_dropped(signal.request)
            case Typed():
                self.memory.own_interrupt = self.memory.restores = False
                self._dialogs.on_typed()
            case Quiet():
                self._on_quiet(signal)
        self._update_activity()

    def _reply(self, post: Post, body: str) -> None:
        self.ledger.order("reply", Order(request=post.seq, body=body))

    def _decide(self, hook: Hook, post: Post) -> None:
        reply = self._shells.before(hook, self._tools().start_tool(hook))
        if post.route in hooks.DECIDING:
            self._reply(post, self._tools().before(hook) if post.route == "/tool" else reply)

    def _on_hook(self, hook: Hook, seq: int) -> None:
        ledger, memory = self.ledger, self.memory
        memory.heard = memory.started = True
        memory.silent, memory.menu, ledger.session.note = False, None, None
        ledger.session.conversation = hook.session_id or ledger.session.conversation
        memory.heard_since = True
        if hook.prompt_id and not hook.agent_id and hook.prompt_id != memory.prompt_id:
            memory.prompt_id = hook.prompt_id
            if not ledger.in_turn and hook.hook_event_name != "UserPromptSubmit":
                self._on_unannounced_turn()
        match hook.hook_event_name:
            case "SessionStart" if hook.source != "compact":
                if hook.source == "clear":
                    self._dialogs.on_clear()
                if hook.source != "startup":  # another conversation, which asked nothing
                    ledger.drop_next_step()
                if not ledger.in_turn:
                    memory.rest = "idle"
            case "UserPromptSubmit":
                self._on_prompt(hook.prompt)
            case "PreToolUse":
                memory.calls[hook.tool_use_id] = hook.call()
                ledger.session.doing = f"{hook.tool_name} {requests.subject(hook)[:200]}".strip()
                ledger.cancel_timer("dialog")
                ledger.set_timer("dialog", _DIALOG_WAIT)
            case "PermissionRequest":
                self._dialogs.on_request(hook, seq)
            case "PostToolUse" | "PostToolUseFailure":
                self._dialogs.on_ran(hook, memory.calls.pop(hook.tool_use_id, None))
                self._shells.after(hook)
            case "SubagentStop":
                self._dialogs.on_rest(hook.agent_id or "")
            case "Stop" | "StopFailure" if not hook.agent_id:
                self._on_stop(hook)
            case "Interrupt" if not hook.agent_id:
                denied = hook.reason == "permission_denied" and not memory.own_interrupt
                self._dialogs.on_interrupt(by_person=denied)
                self._end_turn("interrupted")
                if memory.restores:
                    ledger.set_timer("restored", 0.3)

    def _on_unannounced_turn(self) -> None:
        ledger, memory = self.ledger, self.memory
        ledger.drop_next_step()
        if memory.joined:
            ledger.unjoin(memory.joined)
        elif memory.queued_notice:
            ledger.start_turn(memory.queued_notice, "job")
        memory.joined = memory.queued_notice = None

    def _on_prompt(self, text: str) -> None:
        ledger, memory, sent = self.ledger, self.memory, typist.typed(self.ledger)
        memory.only_shells = memory.own_interrupt = memory.restores = False
        running = ledger.turn if ledger.in_turn else None
        if not running:
            memory.joined = memory.queued_notice = None
        if sent and prompts.is_same(sent.text, text):
            memory.restores = True
            ledger.start_turn(text, sent=sent, note=prompts.changes(sent.text, text))
        elif text.startswith("<task-notification>"):
            self._shells.on_notification(text)
            for job in re.findall(r"Background job (\w+)", text):
                ledger.cancel_timer(NOTICE_TIMER + job)
            if running:  # if it joins that turn, the answer is still to the person's prompt
                memory.queued_notice = text
            else:
                ledger.start_turn(text, "job")
        elif memory.late and prompts.is_same(memory.late[0], text):
            ledger.start_turn(text, memory.late[1])
            memory.late = None
        else:
            ledger.start_turn(text)
        if running and running is not ledger.turn:
            memory.joined = memory.joined or running
        ledger.cancel_timer("turn_lost")

    def _on_stop(self, hook: Hook) -> None:
        kinds = {task.type for task in hook.background_tasks}
        self.memory.subagents = bool(kinds - {"shell"})
        self.memory.only_shells = kinds == {"shell"} and not (
            self.memory.joined or self.memory.queued_notice
        )
        self._dialogs.on_rest(None)
        self._shells.on_stop(hook)
        outcome: Outcome = "completed" if hook.hook_event_name == "Stop" else "failed"
        self._end_turn(outcome, hook.last_assistant_message, again=hook.stop_hook_active)

    def _end_turn(self, outcome: Outcome, answer: str | None = None, again: bool = False) -> None:
        if self.ledger.in_turn or again:
            self.ledger.end_turn(outcome, answer)
        self.memory.rest = _RESTS.get(outcome, "idle")
        self.memory.calls.clear()
        self._shells.on_turn_end()
        self.ledger.cancel_timer("escape_again")
        self.ledger.cancel_timer("turn_lost")

    def _on_report(self, report: status.Report) -> None:
        ledger, memory = self.ledger, self.memory
        self._dialogs.on_report(report)
        state = report.state
        if memory.reported == "waiting" and state == "working":
            self._shells.on_dialog_closed()
        if state == "working" and re.fullmatch(r"\d+ shells? still running", report.message):
            state = memory.rest if memory.heard else "done"
        memory.reported, memory.menu = state, None
        if state in ("working", "waiting"):
            memory.worked = memory.worked or state == "working"
            ledger.cancel_timer("turn_lost")
        elif ledger.in_turn and memory.heard:
            ledger.set_timer("turn_lost", _SILENCE)
        else:
            memory.subagents, memory.joined, memory.queued_notice = False, None, None
            if state != "idle" or memory.rest != "done" or not memory.heard:
                memory.rest = state
        if state not in ("waiting", "unknown"):
            memory.started = True
            if not memory.heard and not memory.silent:
                ledger.set_timer("silence", _SILENCE)
        if memory.silent:
            self._follow_reports()

    def _follow_reports(self) -> None:
        """With no hooks, the reports alone confirm a prompt and end its turn."""
        ledger, memory = self.ledger, self.memory
        if memory.worked and (sent := typist.typed(ledger)):
            ledger.start_turn(sent.text, sent=sent)
        if ledger.in_turn and memory.reported not in ("working", "waiting", None):
            self._lose_turn()

    def _lose_turn(self) -> None:
        """Claude is at rest, and no hook has told how the turn ended."""
        self._dialogs.on_interrupt(by_person=False)
        if self.memory.heard and self.memory.reported == "idle":  # an interrupt has its hook
            self._end_turn("failed", "Claude Code dropped the prompt; a hook may have blocked it.")
            self.ledger.set_timer("restored", 0)
        else:
            self._end_turn(_OUTCOMES.get(self.memory.reported or "unknown", "unknown"))

    def _on_quiet(self, quiet: Quiet) -> None:
        session, memory = self.ledger.session, self.memory
        entry = registry.read(memory.registry, session.process.pid) if session.process else None
        memory.started = memory.started or quiet.prompt_empty
        memory.menu = None
        if entry and entry.session_id and not memory.heard:
            session.conversation = entry.session_id
        if not memory.started and not quiet.blank:
            memory.menu = "a start-up screen"
        elif entry and entry.status == "waiting" and not quiet.prompt_empty:
            memory.menu = "a menu is open"
        if memory.started and not memory.heard and not memory.silent:
            self.ledger.set_timer("silence", _SILENCE)

    def _update_activity(self) -> None:
        memory = self.memory
        if memory.reported is None:
            busy = memory.subagents
        else:
            busy = memory.reported in ("working", "waiting") and not memory.only_shells
        if self.ledger.in_turn or (busy and memory.started):
            self.ledger.report("working")
        else:
            self.ledger.report(memory.rest)

    def on_timer(self, name: str) -> None:
        ledger, memory = self.ledger, self.memory
        if name == "silence" and not memory.heard:
            self._fall_back()
        elif name == "escape_again":  # in vim mode, the first only leaves insert mode
            memory.interrupting = memory.own_interrupt
        elif name == "turn_lost":
            self._lose_turn()
        elif name.startswith("confirm:") and (sent := typist.typed(ledger)):
            if memory.worked and not memory.heard_since:
                self._fall_back()
            else:
                memory.late = sent.text[:200], sent.origin
                reason = "it was typed, but Claude Code has not taken it; look with `cooee peek`"
                ledger.mark(sent, "failed", reason)
        elif name == "restored" and memory.restores:
            # A prompt that got no answer is put back in the box, where it would hold up the next.
            guard = Guard(since=ledger.session.cursor, still=True, draft=True)
            ledger.order("clear", Order(guard=guard, keys="\x03"))
        elif name.startswith(NOTICE_TIMER):
            job = name.removeprefix(NOTICE_TIMER)
            if notice := notices.take_back(memory.folder, job):
                self.enqueue_notice(job, notice)
        else:
            self._dialogs.on_timer(name)
            self._shells.on_timer(name, self._in_dialog())
        self._update_activity()

    def _fall_back(self) -> None:
        self.memory.heard, self.memory.silent, self.ledger.session.note = False, True, SILENT
        self._follow_reports()

    def on_result(self, purpose: str, result: Result) -> None:
        memory = self.memory
        kind, _, ask = purpose.partition(":")
        if kind == "answer":
            self._dialogs.on_result(ask, result)
        elif kind == "move":
            self._shells.on_result(result)
        elif kind == "interrupt" and result.refused != "stale":
            if not memory.own_interrupt:
                self.ledger.set_timer("escape_again", _ESCAPE_WAIT)
            memory.interrupting, memory.own_interrupt = False, True
            memory.restores = not result.had_draft
        elif kind == "clear" and result.refused == "stale":
            self.ledger.set_timer("restored", 0)
        elif kind == typist.PURPOSE and (prompt := typist.on_result(self.ledger, result)):
            memory.worked = memory.heard_since = False
            if prompts.is_command(prompt):
                self.ledger.mark(prompt, "submitted")

    # Delivery

    def advance(self) -> None:
        self._dialogs.advance()
        self._shells.advance()
        self._advance_screen_ask()
        self._advance_interrupt()
        self._advance_prompts()

    def _advance_screen_ask(self) -> None:
        what, source = self._dialogs.unexplained(), "osc7501"
        if what is None and not self._dialogs.open_ones():
            what, source = self.memory.menu, "screen"
        question = f"Claude Code waits at its terminal: {what or 'a dialog'}"
        screen_ask.keep(self.ledger, None if what is None else question, source)

    def _advance_interrupt(self) -> None:
        ledger, memory = self.ledger, self.memory
        if memory.interrupting and not ledger.ordered("interrupt"):
            # At rest, a second Esc would open the rewind menu.
            if ledger.session.activity == "working":
                guard = Guard(since=ledger.session.cursor)
                ledger.order("interrupt", Order(guard=guard, keys="\x1b"))
            else:
                memory.interrupting = False

    def _advance_prompts(self) -> None:
        ledger, memory = self.ledger, self.memory
        hold = None
        if ledger.asks.blocking() or memory.reported == "waiting":
            hold = typist.DIALOG
        elif not memory.started:
            hold = typist.STARTING
        elif not memory.heard and memory.reported == "working" and not typist.typed(ledger):
            hold = "its hooks are silent, so a prompt can only be confirmed between turns"
        timers = ledger.session.timers
        soon = (memory.calls and "dialog" in timers) or "restored" in timers or memory.interrupting
        if hold or not (soon or ledger.ordered("clear")):
            typist.advance(ledger, hold, prompts.pastes)
        sent = None if hold else typist.typed(ledger)
        for name in [each for each in timers if each.startswith("confirm:")]:
            if not sent or name != f"confirm:{sent.id}":
                ledger.cancel_timer(name)
        if sent:
            wait = _CONFIRM_WAIT + len(sent.text) / _CHARACTERS_A_SECOND
            ledger.set_timer(f"confirm:{sent.id}", wait)
