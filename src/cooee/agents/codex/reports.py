"""What the terminal alone shows: OSC 7501 reports, and screens that only a person can answer."""

from msgspec import Struct

from cooee.agents import delivery, screen_ask
from cooee.agents.codex import prompts
from cooee.core.records import Outcome, State
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Quiet
from cooee.core.terminal import osc7501

NOT_AS_TEXT = "plain Codex would run this as a command; reword it, or send it with --raw"
NO_IMAGES = "plain Codex can be sent no images; attach, and paste them there"
_OUTCOMES: dict[State, Outcome] = {"done": "completed", "failed": "failed", "idle": "interrupted"}


class Memory(Struct):
    interactive: bool = True
    state: State = "unknown"
    kind: str = ""
    started: bool = False
    start_screen: bool = False


class Reports:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._memory = ledger, memory

    @property
    def busy(self) -> bool:
        return self._memory.state in ("working", "waiting")

    def on_report(self, report: osc7501.Report) -> None:
        memory = self._memory
        memory.state, memory.kind = report.state, report.kind
        if report.state not in ("waiting", "unknown"):
            memory.started, memory.start_screen = True, False

    def on_quiet(self, quiet: Quiet) -> None:
        """Codex reports a start-up screen only as a child's record, which is not passed on."""
        memory = self._memory
        # Such a screen can follow a first sight of the prompt box, but not a report or a turn.
        early = memory.state == "unknown" and not self._ledger.turn
        memory.started = quiet.prompt_empty or (memory.started and not early)
        memory.start_screen = memory.interactive and not (memory.started or quiet.blank)

    def _question(self, explained: bool) -> str | None:
        memory = self._memory
        if memory.state == "waiting" and not explained:
            what = {"permission": "a permission", "question": "a question", "auth": "a login"}
            return f"Codex waits at its terminal: {what.get(memory.kind, 'a dialog')}"
        return (
            "Codex waits at its terminal: a start-up screen, such as for trust or a login"
            if memory.start_screen
            else None
        )

    def advance_ask(self, explained: bool) -> None:
        """`explained`: a dialog is open that has an ask of its own."""
        source = "osc7501" if self._memory.state == "waiting" else "screen"
        screen_ask.keep(self._ledger, self._question(explained), source)

    def on_timer(self, name: str) -> None:
        if sent := delivery.overdue(self._ledger, name):
            delivery.give_up(self._ledger, sent, "it was typed, but Codex has not taken it")

    # With no app-server, the reports alone confirm a prompt and end its turn.

    def follow(self) -> None:
        ledger = self._ledger
        if self.busy and (sent := delivery.unconfirmed(ledger)) and not prompts.is_command(sent):
            ledger.start_turn(sent.text, sent=sent)
        elif ledger.in_turn and not self.busy:
            ledger.end_turn(_OUTCOMES.get(self._memory.state, "unknown"))

    def type_prompts(self, hold: str | None, not_yet: bool) -> None:
        ledger = self._ledger
        for prompt in list(ledger.prompts):
            if prompts.looks_like_command(prompt) and not prompt.raw:
                ledger.mark(prompt, "failed", NOT_AS_TEXT)
        delivery.refuse_images(ledger, NO_IMAGES)
        delivery.advance(ledger, hold, pastes=prompts.pastes, not_yet=not_yet)
