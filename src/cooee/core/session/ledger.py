"""One session's state and the rules that change it. Adapters write here; the daemon stores it."""

import secrets
from collections.abc import Callable, Iterable

from cooee.core import limits
from cooee.core.asks import next_step
from cooee.core.asks.ledger import TERMINAL, AskLedger
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Ask, Job, Prompt, PromptState, Question, Session, Turn
from cooee.core.records import JobState, Origin, Outcome, State
from cooee.core.session import names
from cooee.core.session.endings import CONTINUE_ID
from cooee.core.signals import Order
from cooee.core.text import first_control, one_line

NOTICE_TIMER = "notice:"  # with a job's id, while its notice is on its way
SLEEP_TIMER = "hibernate"


class Ledger:
    def __init__(
        self,
        session: Session,
        asks: AskLedger,
        turn: Turn | None = None,
        prompts: Iterable[Prompt] = (),
        jobs: Iterable[Job] = (),
        ended_jobs: Callable[[], list[Job]] = list,
        duration: Callable[[str], float | None] = lambda _: None,
    ) -> None:
        self.session = session
        self.asks = asks
        self.turn = turn  # the latest
        # Not yet submitted: oldest first, after any that continues a turn.
        self.prompts = sorted(prompts, key=lambda each: not each.id.startswith(CONTINUE_ID))
        self.jobs = {job.id: job for job in jobs}  # running
        self.fired_timer: str | None = None  # the timer that this change is for
        self.ended_jobs = ended_jobs
        self.duration = duration  # of a known-slow command, when any session last ran it
        self.changed_durations: dict[str, float] = {}
        self.changed_jobs: dict[str, Job] = {}
        self.changed_turns: dict[int, Turn] = {}
        self.changed_prompts: dict[str, Prompt] = {}

    @property
    def now(self) -> float:
        return self.asks.now

    @property
    def in_turn(self) -> bool:
        return self.turn is not None and self.turn.outcome == "running"

    # State

    def report(self, activity: State) -> None:
        """The agent's own word on what it is doing."""
        session = self.session
        if activity != session.activity:
            session.activity, session.seen = activity, False
        if activity != "working":
            session.doing = ""

    def seen(self) -> None:
        self.session.seen, self.session.seen_at = True, self.now

    def refresh(self) -> None:
        """Work out the state, once all of a change is in."""
        session = self.session
        if session.activity == "done" and not session.ended:
            self._offer_next_step()
        state = "idle" if session.activity == "done" and session.seen else session.activity
        if session.over:
            state = (
                "stopped" if session.stopping else "done" if session.exit_code == 0 else "failed"
            )
        elif session.protocol_mismatch:
            state = "unknown"
        elif self.asks.blocking():
            state = "waiting"
        if state != session.state and (session.state, state) != ("done", "idle"):
            session.changed_at = self.now
        session.state = state
        if self.may_sleep and not session.sleeping:
            self.set_timer(SLEEP_TIMER, session.hibernate_after)
        else:
            self.cancel_timer(SLEEP_TIMER)

    @property
    def can_resume(self) -> bool:
        """An agent whose channel is silent never says which conversation it has."""
        session = self.session
        return session.resumable and bool(session.conversation or not (self.turn or session.note))

    @property
    def may_sleep(self) -> bool:
        """Only the holder knows of a draft. A note means that not all is known of the agent."""
        it = self.session
        if not (it.hibernate_after and it.process and it.activity in ("done", "idle", "failed")):
            return False
        in_use = it.attached or it.pinned or it.stopping or it.note or not self.can_resume
        busy = self.asks.blocking() or self.prompts or self.in_turn or self.owes_notice
        return not (in_use or busy or any(job.owner == "agent" for job in self.jobs.values()))

    @property
    def owes_notice(self) -> bool:
        """The agent has yet to hear that a job has ended."""
        return any(name.startswith(NOTICE_TIMER) for name in self.session.timers)

    def summary(self) -> str:
        """One line: the question, the current tool or the last answer."""
        session = self.session
        if ask := next(iter(self.asks.blocking() or self.asks.live.values()), None):
            text = headline(ask)
        elif session.state == "working":
            text = session.doing or (self.turn.prompt if self.turn and self.in_turn else "")
        elif session.state == "failed" and session.exit_code:
            text = f"exited with status {session.exit_code}"
        else:
            text = session.doing or (self.turn and self.turn.answer) or ""
        return one_line(text[:1000])[:200]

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
        self._follow_next_step(text, origin, sent)
        if self.in_turn:
            self.end_turn("joined")
        if origin != "job":
            self.name_after(text)
        number = self.turn.number + 1 if self.turn else 1
        self.session.seen = False
        self.turn = Turn(number=number, prompt=text, origin=origin, started_at=self.now)
        self.changed_turns[number] = self.turn

    def end_turn(self, outcome: Outcome, answer: str | None = None) -> None:
        """Also for a turn that has ended once: a hook of the user's can make it go on."""
        self.drop_next_step()
        if turn := self.turn:
            turn.prose = turn.ask = None
            turn.outcome, turn.answer, turn.ended_at = outcome, answer, self.now
            self.changed_turns[turn.number] = turn
        if outcome == "completed":
            self.session.saved, self.session.restarts = self.session.conversation, 0

    def open_conversation(self, conversation: str | None) -> None:
        """A next step belongs to the conversation that asked it."""
        if conversation != self.session.conversation:
            self.drop_next_step()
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
            turn.ended_at = None

    def name_after(self, prompt: str) -> None:
        if not self.session.named and (name := names.from_prompt(prompt)):
            self.session.name, self.session.named = name, True

    # Next steps

    @property
    def next_step(self) -> Ask | None:
        return self.asks.live.get(self.turn.ask or "") if self.turn else None

    def drop_next_step(self) -> None:
        if ask := self.next_step:
            self._recall_answer(ask)
            self.asks.withdraw(ask.id)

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

    def enqueue(self, prompt: Prompt) -> None:
        if len(self.prompts) >= limits.QUEUED_PROMPTS:
            raise CooeeError(
                f"the limit of {limits.QUEUED_PROMPTS} queued prompts is reached; "
                "attach to see what holds them up",
                TOO_LARGE,
            )
        self.prompts.append(prompt)
        self.changed_prompts[prompt.id] = prompt
        if self.session.asleep and self.session.pause != "crashed":
            self.session.wake_at, prompt.wakes = self.now, prompt.origin != "job"

    def mark(self, prompt: Prompt, state: PromptState, note: str | None = None) -> None:
        if (prompt.state, prompt.note) == (state, note):
            return
        prompt.state, prompt.note = state, note
        prompt.wakes &= self.session.process is None
        self.changed_prompts[prompt.id] = prompt
        if state in ("submitted", "failed"):
            self.prompts = [each for each in self.prompts if each.id != prompt.id]
        ask = self.next_step
        if state == "failed" and ask and ask.given and ask.given.attempt == prompt.id:
            self.asks.reopen(ask.id, note or "")

    # Jobs

    def start_job(self, job: Job) -> None:
        self.jobs[job.id] = self.changed_jobs[job.id] = job

    def own_job(self, command: str, job_id: str | None = None) -> Job:
        """A job that cooee is to start."""
        limits.check_text("the command", command, limits.JOB_COMMAND)
        if not command.strip() or "\0" in command:
            raise CooeeError("the command is empty or holds a NUL; give one that a shell can run")
        if len(self.jobs) >= limits.RUNNING_JOBS:
            raise CooeeError(
                f"the limit of {limits.RUNNING_JOBS} running jobs is reached; stop one", TOO_LARGE
            )
        job = Job(
            id=job_id or secrets.token_hex(4),
            command=command,
            owner="cooee",
            origin="background",
            started_at=self.now,
        )
        self.start_job(job)
        return job

    def change_job(self, job_id: str) -> Job:
        self.changed_jobs[job_id] = self.jobs[job_id]
        return self.jobs[job_id]

    def stop_job(self, job: Job, tell: bool = True) -> None:
        self.change_job(job.id).stopping, job.tell = True, tell

    def end_job(self, job: Job, state: JobState, exit_code: int | None = None) -> None:
        state = "killed" if job.stopping else state
        job.state, job.exit_code, job.ended_at = state, exit_code, self.now
        self.changed_jobs[job.id] = self.jobs.pop(job.id)

    # Work for the daemon

    def order(self, purpose: str, order: Order) -> None:
        """`purpose` comes back, before the "#", in the `op` of the order's result."""
        self.session.orders[f"{purpose}#{secrets.token_hex(6)}"] = order

    def ordered(self, purpose: str) -> bool:
        return any(op.startswith(purpose + "#") for op in self.session.orders)

    def set_timer(self, name: str, seconds: float) -> None:
        """A timer that is already running keeps its time."""
        self.session.timers.setdefault(name, self.now + seconds)

    def cancel_timer(self, name: str) -> None:
        self.session.timers.pop(name, None)


def headline(ask: Ask) -> str:
    """An ask in brief. A command says more than the question about it."""
    question = ask.questions[0].question
    return f"{question} {ask.detail}" if ask.detail_format == "command" else question


def check_prompt(text: str) -> None:
    limits.check_text("the prompt", text, limits.PROMPT)
    if not text.strip():
        raise CooeeError("the prompt is empty; give some text")
    if control := first_control(text, allowed="\n\t"):
        raise CooeeError(f"the text holds {control!r}, which would act as a key; remove it")
