"""Any program. It may report through OSC 7501, and ask through that or the title marker."""

from msgspec import Struct

from cooee.agents import delivery, wrappers
from cooee.agents.adapter import Adapter, Launch, LaunchContext
from cooee.core import limits
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Job, Prompt, Question
from cooee.core.records import AskKind
from cooee.core.signals import Entered, Foreground, Marker, Order, Result, Signal, Status
from cooee.core.terminal import osc7501, title_marker
from cooee.core.text import first_control, without_invisibles
from cooee.system import foreground, processes

_KINDS: dict[str, AskKind] = {"permission": "permission", "auth": "screen"}
_FLOOD, _FLOOD_PAUSE = "marker_flood", 0.5  # a timer, at which the latest marker becomes an ask
_FAILURES = {
    "draft": "a half-typed line is in the way; attach, then finish it or clear it with Ctrl-U",
    "unread": "the program is not reading its input; try again when it is",
    "unreadable": "its screen cannot be read, so nothing was typed; attach to it",
    "long_line": "the answer is longer than this program's terminal takes",
}


class Memory(Struct):
    ask: str | None = None  # for the dialog that stands now, even once it is answered
    group: int = 0  # the foreground process group that raised it
    has_marker: bool = False
    blocked: osc7501.Report | None = None
    replaced: int = 0  # markers that nobody had answered,
    counted_from: float = 0  # since this time
    put_off: Marker | None = None  # the latest of a flood


class Plain(Adapter[Memory]):
    MEMORY = Memory

    def launch(self, context: LaunchContext) -> Launch:
        self.ledger.keep_name()  # what is sent later may be a command, or any input
        return Launch(context.command)

    def on_signal(self, signal: Signal) -> None:
        if isinstance(signal, Entered):  # that has answered it, before it became an ask
            self.memory.put_off = None
        match signal:
            case Marker() if self._is_flood():
                if self.memory.has_marker:
                    self._close()
                self.memory.has_marker, self.memory.put_off = False, signal
                self.ledger.set_timer(_FLOOD, _FLOOD_PAUSE)
            case Marker():
                self._on_marker(title_marker.parse(signal.title or ""), signal.group)
            case Status() if report := osc7501.parse(signal.body):
                self._on_report(report, signal.group)
            case Entered() if (
                ask := self.ledger.asks.live.get(self.memory.ask or "")
            ) and ask.kind != "screen":
                if not self.ledger.ordered(f"answer:{ask.id}"):
                    self.ledger.asks.answered_elsewhere(ask.id, None)
                else:  # its result will say that it came too late
                    self.memory.ask, self.memory.blocked = None, None
            case Foreground():
                self._close()
                self.memory = Memory()
                if self.ledger.facts.activity == "working":
                    self.ledger.report("unknown")

    def _is_flood(self) -> bool:
        """Each ask is two events, so a flood would push all other events out of the journal."""
        memory, now = self.memory, self.ledger.now
        if not 0 <= now - memory.counted_from < limits.MARKER_SECONDS:
            memory.replaced, memory.counted_from = 0, now
        memory.replaced += (memory.ask or "") in self.ledger.asks.live
        return memory.put_off is not None or memory.replaced >= limits.MARKERS

    def on_timer(self, name: str) -> None:
        if name == _FLOOD and (marker := self.memory.put_off):
            self.memory.put_off = None
            self._on_marker(title_marker.parse(marker.title or ""), marker.group)

    def _on_marker(self, found: title_marker.Marker | None, group: int) -> None:
        memory, asks = self.memory, self.ledger.asks
        if memory.has_marker:
            self._close()
        memory.has_marker = found is not None and not foreground.at_shell_prompt(group)
        if not found or not memory.has_marker:
            return
        questions, memory.group = [Question(found.question, found.options)], group
        if (same := asks.live.get(memory.ask or "")) and same.state == "open":
            asks.touch(same)  # one dialog through two channels; the marker has the options
            same.kind, same.questions = "question", questions
        else:
            ask = Ask(kind="question", source="title", questions=questions, own_id=found.id)
            memory.ask = asks.open(ask).id

    def _on_report(self, report: osc7501.Report, group: int) -> None:
        memory, blocked = self.memory, report.state == "waiting"
        if memory.blocked and not (blocked and memory.has_marker):
            self._close()
        memory.blocked = report if blocked and not foreground.at_shell_prompt(group) else None
        if memory.blocked and not memory.has_marker:
            memory.ask, memory.group = None, group
        self.ledger.report("unknown" if blocked else report.state)
        self.ledger.report_doing("" if blocked else report.message)

    def _close(self) -> None:
        """The dialog is gone. An answer that is being typed is settled by its result."""
        ask, self.memory.ask = self.memory.ask, None
        self.memory.blocked = None
        if ask and not self.ledger.ordered(f"answer:{ask}"):
            self.ledger.asks.withdraw(ask)

    def advance(self) -> None:
        ledger, memory = self.ledger, self.memory
        if memory.blocked and not memory.ask and not ledger.asks.blocking():
            question = Question(memory.blocked.message or "The program is waiting for you")
            kind = _KINDS.get(memory.blocked.kind, "question")
            memory.ask = ledger.asks.open(Ask(kind=kind, source="osc7501", questions=[question])).id
        ask = ledger.asks.live.get(memory.ask or "")
        if ask and ask.given and not ledger.ordered(f"answer:{ask.id}"):
            self._type_answer(ask, ask.given)
        self._fail_commands()
        delivery.advance(ledger, delivery.reason_to_hold(ledger, memory.put_off is not None))

    def _fail_commands(self) -> None:
        """An agent may have started since a prompt was queued."""
        while due := self.ledger.due_prompts:
            if due[0].state != "queued" or due[0].raw or not (why := self._as_command(due[0].text)):
                return
            self.ledger.mark(due[0], "failed", why)

    def _type_answer(self, ask: Ask, answer: Answer) -> None:
        process, group = self.ledger.facts.process, self.memory.group
        assert process
        danger, has_shell = foreground.inspect(process.pid, group)
        if danger:
            self.ledger.asks.reopen(ask.id, f"{danger}; attach to answer it")
            return
        guard = self.ledger.guard(draft=False, group=group)
        order = Order(
            guard=guard, pastes=[answer.text], keys="\r", must_read=True, by_key=has_shell
        )
        self.ledger.order(f"answer:{ask.id}", order)

    def on_result(self, purpose: str, result: Result) -> None:
        asks = self.ledger.asks
        kind, _, ask = purpose.partition(":")
        if kind == delivery.PURPOSE and (prompt := delivery.on_result(self.ledger, result)):
            # A program with no adapter confirms nothing, and tells of no answer.
            self.ledger.start_turn(prompt.text, sent=prompt)
            self.ledger.end_turn("unknown")
            if self.ledger.facts.activity != "working":
                self.ledger.report("unknown")
        elif kind != "answer":
            return
        elif result.refused is None:
            asks.confirm(ask)
        elif result.refused == "partly_read":
            asks.abandon(ask)
        elif ask != self.memory.ask or result.refused == "foreground":
            asks.withdraw(ask)
        elif result.refused in _FAILURES:
            asks.reopen(ask, _FAILURES[result.refused])

    def notify(self, job: Job, notice: str) -> None:
        """No agent is there to tell, and a shell would run the job's output."""

    def interrupt(self) -> None:
        self.ledger.order("interrupt", Order(keys="\x03", urgent=True))

    def _as_command(self, text: str) -> str | None:
        """Why `text` must not be typed: an agent in this session would run it. One that is not in
        the foreground counts too, since it may be by the time the text is read."""
        mark, facts = without_invisibles(text[:1000]).lstrip()[:1], self.ledger.facts
        if mark not in ("!", "/"):
            return None
        running = processes.families(filter(None, [facts.process]))
        commands = [facts.command, *(processes.arguments(each.pid) for each in running)]
        if not (agent := next(filter(None, map(wrappers.agent_in, commands)), None)):
            return None
        return (
            f"{agent.title} runs in this session, and would take a leading {mark} as a command; "
            "begin with another word, or send it with --raw"
        )

    def check_prompt(self, prompt: Prompt) -> None:
        if not prompt.raw and (why := self._as_command(prompt.text)):
            raise CooeeError(why)

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        if why := self._as_command(answer.text):
            raise CooeeError(why)
        limits.check_text("the answer", answer.text, limits.TYPED_ANSWER)
        # A second line would be left for whoever reads next.
        if control := first_control(answer.text):
            raise CooeeError(f"the answer is typed, so it cannot hold {control!r}; use one line")
