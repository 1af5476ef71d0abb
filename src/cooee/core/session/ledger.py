"""One session's state and the rules that change it.

The daemon stores it. An adapter changes it through these methods and reads `facts`, and never
touches `session` itself.
"""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache

from msgspec import Struct

from cooee.core import limits
from cooee.core.asks import next_step, subjects
from cooee.core.asks.ledger import TERMINAL, AskLedger
from cooee.core.clock import Clock
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import (
    Ask,
    Failure,
    Job,
    Process,
    Prompt,
    PromptState,
    Question,
    Session,
    ShellRules,
    Turn,
    Worktree,
)
from cooee.core.records import Origin, Outcome, State
from cooee.core.session import between_turns, lifecycle, names
from cooee.core.session.job_ledger import JobLedger
from cooee.core.session.orders import OrdersAndTimers
from cooee.core.session.step_ledger import StepLedger
from cooee.core.text import first_control

NOTICE_TIMER = "notice:"  # with a job's id, while its notice is on its way
SLEEP_TIMER = "hibernate"
RULE_TIMER = "rule:"  # with an ask's id, while a rule's answer is on its way
_RULE_WAIT = 20.0  # longer than any adapter waits for evidence
CONTINUE_ID = (
    "continue:"  # begins the id of the prompt that takes a crashed or failed turn up again
)
ARGUMENT_ID = "argument:"  # begins that of a prompt which a launch found in its command line
IRREVERSIBLE = "irreversible"  # the tag of a next step that only the person may answer
MID_TURN = "it is in the middle of a turn"
HELD = "it is held until you send it"
_NOT_BEGUN = "the session has yet to start"
_AFTER_FAILURE = "the last turn failed, and has yet to be continued"
_FOR_PERSON = "an [irreversible] question waits for the person"


class Facts(Struct, frozen=True):
    """What an adapter may know of its session. `model.Session` explains each."""

    id: str
    command: list[str]
    cwd: str
    worktree: Worktree | None
    shells: ShellRules
    process: Process | None
    activity: State
    note: str | None
    attached: int
    obstacle: str | None
    failure: Failure | None


class Ledger(OrdersAndTimers, JobLedger):
    """Its state, turns, next steps and prompts are here."""

    def __init__(
        self,
        session: Session,
        asks: AskLedger,
        turn: Turn | None = None,
        prompts: Iterable[Prompt] = (),
        jobs: Iterable[Job] = (),
        ended_jobs: Callable[[], list[Job]] = list,
        clock: Clock = time,
    ) -> None:
        OrdersAndTimers.__init__(self, session, asks, clock)
        JobLedger.__init__(self, jobs, ended_jobs)
        self.unsupported: str | None = None  # why no adapter can serve it. This is not stored
        self.keeps_awake: Callable[[], bool] = lambda: False  # the adapter's
        self.turn = turn  # the latest
        self.prompts = list(prompts)  # not yet submitted
        self.sort_prompts()
        if session.ended:  # why a prompt waits is not stored, and no adapter will say
            for prompt in self.prompts:
                prompt.note = None if session.wake_at else session.note
                prompt.note = _NOT_BEGUN if session.is_queued else prompt.note
        self.steps = StepLedger(lambda: self.now, lambda: self.turn, session.cwd)
        self.changed_turns: dict[int, Turn] = {}
        self.changed_prompts: dict[str, Prompt] = {}
        self._note_irreversible_step()  # the first release stored the step without that

    @property
    def facts(self) -> Facts:
        return Facts(*(getattr(self.session, name) for name in Facts.__struct_fields__))

    @property
    def in_turn(self) -> bool:
        return self.turn is not None and self.turn.outcome == "running"

    @property
    def quiet_since(self) -> float | None:
        """Since when its turn has taken no step. None if none is to be expected: it waits for the
        person, or is a program that tells of none, or its channel is silent."""
        it = self.session
        tells = it.agent != "plain" and (it.doing or not it.note)
        if self.turn and self.in_turn and tells and it.state == "working":
            return max(self.turn.started_at, it.stepped_at, it.changed_at)
        return None

    # State

    def report(self, activity: State) -> None:
        """The agent's own word on what it is doing."""
        session = self.session
        if activity != session.activity:
            session.activity, session.seen = activity, False
        if activity != "working":
            session.doing = ""

    def report_doing(self, text: str) -> None:
        """The tool that it is running."""
        self.session.doing, self.session.stepped_at = self.steps.in_brief(text), self.now

    def set_note(self, note: str | None) -> None:
        """What the person should know of a limit on this session. It keeps the session awake."""
        self.session.note = note

    def seen(self) -> None:
        self.session.seen, self.session.seen_at = True, self.now
        self.session.allowed_by_rule = {}
        if self.session.agent == "plain":  # such as a shell, in which the person has no turns
            self.session.descendants = []

    def refresh(self) -> None:
        """Work out the state, once all of a change is in."""
        session = self.session
        if session.activity == "done" and not session.ended:
            self._offer_next_step()
        self._note_irreversible_step()
        for ask in self.asks.changed.values():
            ask.cause = ask.cause or subjects.cause(ask, session)
            if ask.quiet and ask.live:
                self.set_timer(RULE_TIMER + ask.id, _RULE_WAIT)
            elif ask.subject:
                self.cancel_timer(RULE_TIMER + ask.id)
        state = "idle" if session.activity == "done" and session.seen else session.activity
        if session.over:
            state = (
                "stopped" if session.stopping else "done" if session.exit_code == 0 else "failed"
            )
        elif session.protocol_mismatch:
            state = "unknown"
        elif self.asks.awaited():
            state = "waiting"
        if state != session.state and (session.state, state) != ("done", "idle"):
            session.changed_at = self.now
        session.state = state
        if self.steps.changed:
            session.stepped_at = self.now
        if session.stalled_since != self.quiet_since:
            session.stalled_since = None
        if self.may_sleep and not session.sleeping:
            self.set_timer(SLEEP_TIMER, session.hibernate_after)
        else:
            self.cancel_timer(SLEEP_TIMER)

    @property
    def can_resume(self) -> bool:
        """An agent whose channel is silent never says which conversation it has. Once it has had a
        turn, a resume would begin another and lose that one."""
        session = self.session
        return session.resumable and bool(session.conversation or not (self.turn or session.note))

    @property
    def may_sleep(self) -> bool:
        """A session with a note stays awake: its channel may be silent, so it may only seem to
        rest. A draft keeps it awake too, but only the holder can see one, and then refuses."""
        it = self.session
        if not (it.hibernate_after and it.process and it.activity in ("done", "idle", "failed")):
            return False
        in_use = it.attached or it.pinned or it.stopping or it.note or self.unsupported
        busy = self.asks.blocking() or self.due_prompts or self.in_turn or self.owes_notice
        has_jobs = any(job.owner == "agent" for job in self.jobs.values())
        return self.can_resume and not (in_use or busy or has_jobs or self.keeps_awake())

    @property
    def owes_notice(self) -> bool:
        """The agent has yet to hear that a job has ended."""
        return bool(self.timers_named(NOTICE_TIMER))

    # Turns

    def start_turn(
        self,
        text: str,
        origin: Origin = "person",
        sent: Prompt | None = None,
        note: str | None = None,
    ) -> None:
        """The agent took a prompt: `sent`, if it was one of ours."""
        if sent:
            origin = sent.origin
            self.mark(sent, "submitted", note)
        self._lines = between_turns.without(self._lines, text)
        self.session.awaits_person = origin != "person" and self.awaits_person
        self._follow_next_step(text, origin, sent)
        if self.in_turn:
            self.end_turn("joined")
        if origin != "job":
            self.name_after(text)
        number = (self.turn.number if self.turn else self.session.earlier_turns) + 1
        self.session.seen = False
        self.turn = Turn(number=number, prompt=text, origin=origin, started_at=self.now)
        self.session.first_turn = self.session.first_turn or number
        if origin == "person":
            self.session.descendants = []
        if sent:
            sent.turn, self.turn.images = number, sent.images
            self.turn.continues = sent.id.startswith(CONTINUE_ID)
        self.changed_turns[number] = self.turn

    def end_turn(self, outcome: Outcome, answer: str | None = None) -> None:
        """Also for a turn that has ended once: a hook of the user's can make it go on."""
        self.drop_next_step()
        if turn := self.turn:
            turn.prose = turn.ask = None
            turn.outcome, turn.answer, turn.ended_at = outcome, answer, self.now
            self.changed_turns[turn.number] = turn
        if turn and outcome == "failed" and self.session.resumable:  # see `failures.py`
            self.session.failure = Failure(turn=turn.number, conversation=self.session.conversation)
        if outcome not in ("joined", "running"):
            self.steps.close(outcome)
        if outcome == "completed":
            self.session.saved = self.session.conversation
            lifecycle.finish_turn(self.session)

    def open_conversation(self, conversation: str | None) -> None:
        """A next step belongs to the conversation that asked it."""
        if conversation != self.session.conversation:
            self.drop_next_step()
            self.session.awaits_person = False
            if self.session.conversation and self.turn:
                self._lines = between_turns.added(self._lines, between_turns.SWITCHED)
        self.session.conversation = conversation

    def name_conversation(self, conversation: str) -> None:
        """The one that it has had all along, so a next step stays."""
        self.session.conversation = conversation

    def unjoin(self, earlier: Turn) -> None:
        """The latest prompt did not join `earlier` after all, and only now gets its own turn."""
        if turn := self.turn:
            earlier.outcome, earlier.answer, earlier.ended_at = (
                turn.outcome,
                turn.answer,
                turn.ended_at,
            )
            self.changed_turns[earlier.number] = earlier
            self.end_turn("running")
            turn.started_at, turn.ended_at = self.now, None

    @property
    def _lines(self) -> list[str]:
        return self.turn.afterwards if self.turn else self.session.before_turns

    @_lines.setter
    def _lines(self, lines: list[str]) -> None:
        if not self.turn:
            self.session.before_turns = lines
        elif lines != self.turn.afterwards:
            self.turn.afterwards, self.changed_turns[self.turn.number] = lines, self.turn

    def name_after(self, prompt: str) -> None:
        if not self.session.named and (name := names.from_prompt(prompt)):
            self.session.name, self.session.named = name, True

    def keep_name(self) -> None:
        """No prompt is to name the session."""
        self.session.named = True

    # What only the terminal can answer

    @property
    def screen_ask(self) -> Ask | None:
        return self.asks.live.get(self.session.screen_ask or "")

    def open_screen_ask(self, question: str, source: str) -> None:
        ask = Ask(kind="screen", source=source, questions=[Question(question)])
        self.session.screen_ask = self.asks.open(ask).id

    # Next steps

    @property
    def next_step(self) -> Ask | None:
        return self.asks.live.get(self.turn.ask or "") if self.turn else None

    def drop_next_step(self) -> None:
        if ask := self.next_step:
            self._recall_answer(ask)
            self.asks.withdraw(ask.id)

    def _note_irreversible_step(self) -> None:
        if self.next_step and self.next_step.tag == IRREVERSIBLE:
            self.session.awaits_person = True

    def dismiss_next_step(self) -> None:
        """If it is [irreversible], an agent's prompt that was held back fails, since it would now
        follow as the reply."""
        if self.next_step and self.next_step.tag == IRREVERSIBLE:
            for prompt in list(self.prompts):
                if prompt.origin == "agent" and prompt.state == "queued":
                    self.mark(prompt, "failed", "it would have answered an [irreversible] question")
            self.session.awaits_person = False
        self.drop_next_step()
        self.wake_for_prompts()

    @property
    def awaits_person(self) -> bool:
        """The model has asked an [irreversible] question, and would take a prompt as the reply."""
        return self.session.awaits_person or self._irreversible_step_stands()

    def _irreversible_step_stands(self) -> bool:
        turn = self.turn
        if turn and turn.outcome == "completed" and turn.prose is None:  # its ask is yet to come
            return _asks_irreversible(turn.answer or "")
        return bool(self.next_step and self.next_step.tag == IRREVERSIBLE)

    def _offer_next_step(self) -> None:
        turn = self.turn
        if not (turn and turn.outcome == "completed" and turn.answer and turn.prose is None):
            return
        reading = next_step.read(turn.answer)
        turn.prose, self.changed_turns[turn.number] = reading.prose if reading.card else "", turn
        if card := reading.card:
            questions = [Question(card["question"], card["options"])]
            ask = Ask(kind="next_step", source="answer", questions=questions, tag=card["tag"])
            ask.detail = card["detail"]
            turn.ask = self.asks.open(ask).id

    def _follow_next_step(self, text: str, origin: Origin, sent: Prompt | None) -> None:
        if not (ask := self.next_step):
            return
        if sent and ask.given and ask.given.attempt == sent.id:
            self.asks.confirm(ask.id)
        elif origin == "person":
            self._recall_answer(ask)
            self.asks.answered_elsewhere(ask.id, text, "prompt" if sent else TERMINAL)
        else:
            self.drop_next_step()

    def _recall_answer(self, ask: Ask) -> None:
        """An answer that still waits to be typed must not land after a later turn."""
        for prompt in self.prompts:
            if ask.given and ask.given.attempt == prompt.id and prompt.state != "typed":
                self.mark(prompt, "failed", "its question is no longer open")

    # Prompts

    def enqueue(self, prompt: Prompt, wake_after: float | None = 0) -> None:
        """A session that sleeps is woken for it after so many seconds, or with None not at all."""
        if len(self.prompts) >= limits.QUEUED_PROMPTS:
            raise CooeeError(
                f"the limit of {limits.QUEUED_PROMPTS} queued prompts is reached; "
                "`cooee queue` shows what holds them up",
                TOO_LARGE,
            )
        self.prompts.append(prompt)
        if self.session.is_queued:
            prompt.note = _NOT_BEGUN
        self.changed_prompts[prompt.id] = prompt
        if wake_after is not None and self.wake_for_prompts(wake_after):
            prompt.wakes = prompt.origin != "job"

    def put_first(self, prompt: Prompt) -> None:
        """One of cooee's own, for which even a full queue has room."""
        self.prompts.insert(0, prompt)
        self.changed_prompts[prompt.id] = prompt

    @property
    def is_continuing(self) -> bool:
        return any(each.id.startswith(CONTINUE_ID) for each in self.prompts)

    def sort_prompts(self) -> None:
        """Oldest first, after any that continues a turn and those that the person has put first."""
        self.prompts.sort(key=lambda each: (not each.id.startswith(CONTINUE_ID), -each.priority))

    def wake_for_prompts(self, after: float = 0) -> bool:
        """One that has crashed comes back by itself, and must keep to its back-off."""
        is_needed = self.session.asleep and self.session.pause != "crashed" and self.due_prompts
        return bool(is_needed) and lifecycle.wake(self.session, self.now + after)

    def enqueue_notice(self, job_id: str, notice: str, wake_after: float | None = 0) -> None:
        """With a full queue it is dropped, since nobody is there to be told of that."""
        if len(self.prompts) < limits.QUEUED_PROMPTS:
            self.enqueue(Prompt(id=f"job:{job_id}", text=notice, origin="job"), wake_after)

    def withheld(self) -> dict[str, str]:
        """The queued prompts that must not go yet, each with the reason."""
        held = {each.id: HELD for each in self.held_prompts}
        return self._withheld_by_turn() | held

    @property
    def held_prompts(self) -> list[Prompt]:
        held = set(self.session.held)
        return [each for each in self.prompts if each.id in held and each.state == "queued"]

    @property
    def unheld_prompts(self) -> list[Prompt]:
        held = set(self.session.held)
        return [each for each in self.prompts if each.id not in held or each.state != "queued"]

    def _withheld_by_turn(self) -> dict[str, str]:
        """After a failure, each would only fail too. An agent's is kept out of a running turn,
        since that may end on an [irreversible] question and the agent would then run the prompt by
        itself."""
        queued = [
            it for it in self.prompts if it.state == "queued" and not it.id.startswith(CONTINUE_ID)
        ]
        if self.session.failure:
            return {each.id: _AFTER_FAILURE for each in queued}
        others = [each for each in queued if each.origin != "person"]
        if self.in_turn:
            return {each.id: MID_TURN for each in others if each.origin != "job"}
        if not (others and self.awaits_person):
            return {}
        # After a stop there is no step left to answer, and a notice would wait for ever.
        is_open = self._irreversible_step_stands()
        return {each.id: _FOR_PERSON for each in others if is_open or each.origin != "job"}

    @property
    def due_prompts(self) -> list[Prompt]:
        """Those that are not withheld, in the order in which they go."""
        withheld = self.withheld()
        due = (each for each in self.prompts if each.id not in withheld)
        return sorted(due, key=lambda each: each.state == "queued")

    def prompt(self, prompt_id: str | None) -> Prompt | None:
        """One that is not yet submitted."""
        return next((each for each in self.prompts if each.id == prompt_id), None)

    def mark(self, prompt: Prompt, state: PromptState, note: str | None = None) -> None:
        if (prompt.state, prompt.note) == (state, note):
            return
        self._lines = between_turns.on_marked(self._lines, prompt, state)
        prompt.state, prompt.note = state, note
        prompt.wakes &= self.session.process is None
        self.changed_prompts[prompt.id] = prompt
        if state in ("submitted", "failed"):
            self.prompts = [each for each in self.prompts if each.id != prompt.id]
            self.session.held = [each for each in self.session.held if each != prompt.id]
        ask = self.next_step
        if state == "failed" and ask and ask.given and ask.given.attempt == prompt.id:
            self.asks.reopen(ask.id, note or "")


@lru_cache(4)  # each change asks, and an answer may be long
def _asks_irreversible(answer: str) -> bool:
    card = next_step.read(answer).card
    return card is not None and card["tag"] == IRREVERSIBLE


def check_prompt(text: str, has_images: bool = False) -> None:
    limits.check_text("the prompt", text, limits.PROMPT)
    if not (text.strip() or has_images):
        raise CooeeError("the prompt is empty; give some text")
    if control := first_control(text, allowed="\n\t"):
        raise CooeeError(f"the text holds {control!r}, which would act as a key; remove it")
