"""Turns, steps and usage. One run of OpenCode's loop may take several prompts in turn."""

from msgspec import Struct

from cooee.agents import provider_errors
from cooee.agents.opencode.messages import Message
from cooee.core.records import Outcome, State, StepState
from cooee.core.session import failures, usage
from cooee.core.session.ledger import NOTICE_TIMER, Ledger

_RESTS: dict[Outcome, State] = {"completed": "done", "failed": "failed"}


class Run(Struct):
    running: bool = False
    answer: str | None = None  # the model's last reply, if that called no tool
    notice: str | None = None  # it begins a turn only if the model is then called with no prompt
    headers: dict[str, str] = {}  # of the provider's last reply


def on_message(ledger: Ledger, run: Run, message: Message) -> None:
    match message.event:
        case "working":
            run.running = True
            ledger.report("working")
        case "prompt":
            _end_if_answered(ledger, run)
            run.notice = None
            ledger.start_turn(message.text, sent=ledger.prompt(message.id))
        case "notice":
            run.notice = message.text
            ledger.cancel_timer(NOTICE_TIMER + message.id)
        case "thinking":
            if run.notice is not None:
                _end_if_answered(ledger, run)
                if not ledger.in_turn:
                    ledger.start_turn(run.notice, "job")
            run.notice = run.answer = None
            ledger.report_doing("")
        case "said":
            ledger.steps.say(message.id, message.text)
        case "call":
            text = f"{message.tool} {message.text}".strip()
            ledger.steps.begin(
                message.id, text, "subagent" if message.tool == "subagent" else "tool"
            )
            ledger.report_doing(text[:200])
        case "result":
            state: StepState = "failed" if message.outcome == "failed" else "done"
            ledger.steps.end(message.id, state, message.text)
        case "doing":
            ledger.report_doing(message.text[:200])
        case "answer":
            run.answer = message.text
        case "usage" if it := message.usage:
            usage.spend(ledger, it.input, it.output, it.cost)
            if it.window is not None:
                usage.report_context(ledger, it.input + it.output, it.window)
        case "plan":
            run.headers = message.headers
            usage.report_limits(ledger, provider_errors.plan_windows(message.headers))
        case "settled":
            _settle(ledger, run, message)


def _end_if_answered(ledger: Ledger, run: Run) -> None:
    if ledger.in_turn and run.answer is not None:
        ledger.end_turn("completed", run.answer or None)
    run.answer = None


def _settle(ledger: Ledger, run: Run, message: Message) -> None:
    if ledger.in_turn:
        ledger.end_turn(message.outcome, message.text or run.answer or None)
        if message.outcome == "failed":
            told = message.text, message.status, run.headers, ledger.now
            kind, resets_at = provider_errors.read(*told)
            failures.explain(
                ledger, "login" if message.kind == "provider.auth" else kind, resets_at
            )
    run.running, run.answer, run.notice, run.headers = False, None, None, {}
    ledger.report(_RESTS.get(message.outcome, "idle"))
