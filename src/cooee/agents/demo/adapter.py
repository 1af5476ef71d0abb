"""The adapter for the demo's scripted agents, which post their message to the mailbox."""

import msgspec
from msgspec import Struct

from cooee.agents import delivery
from cooee.agents.adapter import HOLD_SECONDS, Adapter, EmptyPrompt, Launch, LaunchContext, Route
from cooee.agents.demo.stories import STORIES
from cooee.core.model import Ask, Question, Subject
from cooee.core.records import AskKind, DetailFormat, FailureKind, Outcome
from cooee.core.session import failures
from cooee.core.signals import Order, Post, Result, Signal


class Message(Struct):
    event: str
    text: str = ""
    outcome: Outcome = "completed"
    kind: AskKind = "question"
    options: list[str] = []
    detail: str = ""
    detail_format: DetailFormat = "text"
    at_terminal: bool = False
    failure: FailureKind = "other"
    resets_at: float | None = None


class Memory(Struct):
    started: bool = False
    ask: str = ""
    request: int | None = None  # the held request, until our answer has gone out


class Demo(Adapter[Memory]):
    ROUTES = {"/news": Route(), "/ask": Route(hold=HOLD_SECONDS)}
    EMPTY_PROMPT = EmptyPrompt(column=2, pattern=r"❯(\n|\Z)")
    MEMORY = Memory

    def launch(self, context: LaunchContext) -> Launch:
        env = {"COOEE_MAILBOX": context.mailbox, "COOEE_MAILBOX_TOKEN": context.token}
        self.ledger.name_conversation(self.ledger.facts.id)
        return Launch(context.command, env)

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        return ["" if word in STORIES else word for word in command]

    def check_images(self) -> None:
        """It has no model to show them to, so they are only counted in the turn."""

    def on_signal(self, signal: Signal) -> None:
        if not isinstance(signal, Post):
            return
        ledger, memory = self.ledger, self.memory
        message = msgspec.json.decode(signal.body, type=Message)
        if message.outcome == "completed":  # a call lasts until whatever comes next
            for step in ledger.steps.running():
                ledger.steps.end(step.key)
        match message:
            case Message(event="ready"):
                memory.started = True
                ledger.report("idle")
            case Message(event="prompt"):
                ledger.start_turn(message.text, sent=delivery.unconfirmed(ledger))
                ledger.report("working")
            case Message(event="tool"):
                ledger.report_doing(message.text)
                ledger.steps.begin(f"{signal.at} {signal.seq}", message.text)
            case Message(event="ask"):
                ask = Ask(
                    kind=message.kind,
                    source="hook",
                    questions=[Question(message.text, message.options)],
                )
                ask.detail, ask.detail_format = message.detail, message.detail_format
                if (ask.kind, ask.detail_format) == ("permission", "command"):
                    folder = ledger.facts.cwd
                    ask.subject = Subject(tool="command", command=ask.detail, folder=folder)
                memory.ask, memory.request = ledger.asks.open(ask).id, signal.seq
            case Message(event="settled", at_terminal=True):
                ledger.asks.answered_elsewhere(memory.ask, message.text)
            case Message(event="settled"):
                ledger.asks.confirm(memory.ask)
            case Message(event="failed"):
                ledger.end_turn("failed", message.text)
                failures.explain(ledger, message.failure, message.resets_at)
                ledger.report("failed")
            case Message(event="answer"):
                ledger.asks.abandon(memory.ask)
                ledger.end_turn(message.outcome, message.text or None)
                ledger.report("done" if message.outcome == "completed" else "idle")

    def advance(self) -> None:
        ledger, memory = self.ledger, self.memory
        if (ask := ledger.asks.live.get(memory.ask)) and ask.given and memory.request:
            body = msgspec.json.encode({"answer": ask.given.text}).decode()
            ledger.order("answer", Order(request=memory.request, body=body))
            memory.request = None
        hold = delivery.reason_to_hold(
            ledger,
            starting=None if memory.started else delivery.STARTING,
            busy=delivery.MID_TURN if ledger.in_turn else None,
        )
        delivery.advance(
            ledger,
            hold,
            pastes=lambda prompt: [prompt.text or "(an image)"],
            patience=lambda _: None,  # it takes every prompt
        )

    def on_result(self, purpose: str, result: Result) -> None:
        if purpose == delivery.PURPOSE:
            delivery.on_result(self.ledger, result)

    def interrupt(self) -> None:
        if self.ledger.in_turn:
            self.ledger.order("interrupt", Order(keys="\x1b"))
