"""The rules of asks and sessions, under any order of events."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from cooee import CooeeError
from cooee.core.asks.ledger import AskLedger
from cooee.core.model import Answer, Ask, Job, Process, Prompt, Question
from cooee.core.session import endings, lifecycle, queueing
from cooee.core.session.ledger import SLEEP_TIMER, Ledger
from tests.support import records

running = precondition(lambda self: self.it.process and not self.it.sleeping)
any_number = st.integers(0, 9)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.it = records.session(
            agent="demo", hibernate_after=60, conversation="c", process=Process(1, 0)
        )
        self.asks = AskLedger("s")
        self.ledger = Ledger(self.it, self.asks)
        self.it.resumable, self.stopped = True, False
        self.settled, self.finished, self.taken = {}, {}, []

    def pick(self, among, number):
        among = list(among)
        return among[number % len(among)] if among else None

    def fresh_id(self):
        self.asks.now += 1
        return str(self.asks.now)

    @running
    @rule()
    def the_agent_asks(self):
        self.asks.open(Ask(kind="permission", source="hook", questions=[Question("?")]))

    @rule(number=any_number)
    def a_client_answers(self, number):
        if ask := self.pick(self.asks.changed.values(), number):
            was, attempt = ask.state, self.fresh_id()
            try:
                self.asks.accept(ask, Answer("a", [["a"]], attempt=attempt))
            except CooeeError:
                assert was != "open" and ask.state == was
                return
            assert was == "open"
            if not ask.blocking:
                self.ledger.enqueue(Prompt(id=attempt, text="a", origin="person"))

    @running
    @rule(number=any_number, how=st.sampled_from(["confirm", "withdraw", "abandon"]))
    def the_dialog_closes(self, number, how):
        if ask := self.pick(self.asks.blocking(), number):
            getattr(self.asks, how)(ask.id)

    @precondition(lambda self: not self.it.ended or self.it.asleep)
    @rule()
    def a_client_sends(self):
        self.ledger.enqueue(Prompt(id=self.fresh_id(), text="p", origin="person"))

    @running
    @rule(own=st.booleans())
    def a_turn_starts(self, own):
        sent = None if own else next(iter(self.ledger.unheld_prompts), None)
        self.taken += [sent.id] if sent else []
        self.ledger.start_turn("p", sent=sent)
        self.ledger.report("working")

    @running
    @rule(answer=st.sampled_from(["Done.", "[taste] Shall I go on?"]))
    def the_turn_ends(self, answer):
        if self.ledger.in_turn:
            self.ledger.end_turn("completed", answer)
            self.ledger.report("done")

    @running
    @rule(attached=st.booleans(), pinned=st.booleans(), job=st.booleans())
    def things_change(self, attached, pinned, job):
        self.it.attached, self.it.pinned = attached, pinned
        if job:
            job = Job(id="j", command="x", owner="agent", origin="background", started_at=0)
            self.ledger.start_job(job)
        elif self.ledger.jobs:
            self.ledger.end_job(self.ledger.jobs["j"], "exited")

    @precondition(lambda self: SLEEP_TIMER in self.it.timers)
    @rule()
    def it_has_rested(self):
        endings.sleep(self.ledger)

    @precondition(lambda self: not self.it.ended)
    @rule(code=st.sampled_from([0, 1, 130, 137, 143, None]), shutdown=st.booleans())
    def the_process_ends(self, code, shutdown):
        step, queued = self.ledger.next_step, list(self.ledger.prompts)
        endings.exited(self.ledger, code, shutdown)
        self.ledger.refresh()
        if self.it.pause:
            assert all(each.state == "queued" or each.text == endings.CONTINUE for each in queued)
            assert not step or step.live
        answer = step and step.given and step.given.attempt
        sent = [each for each in queued if each.origin == "person" and each.id != answer]
        assert all(each in self.ledger.prompts for each in sent)
        if shutdown and code in (None, 137, 143):
            assert self.it.state != "failed"

    @precondition(lambda self: self.it.ended and self.it.pause == "crashed")
    @rule()
    def the_daemon_dies_as_it_restarts_it(self):
        queued = list(self.ledger.prompts)
        lifecycle.launch(self.it)
        endings.exited(self.ledger, None, shutdown=True)
        assert self.ledger.prompts == queued and self.it.wake_at is not None

    @precondition(lambda self: not self.it.over)
    @rule()
    def the_person_stops_it(self):
        endings.stop(self.ledger)
        self.stopped = True

    @rule(holds=st.booleans())
    def the_person_holds_or_sends_the_queue(self, holds):
        if holds:
            queueing.hold(self.ledger)
        elif self.ledger.prompts and not self.it.stopping:
            queueing.release(self.ledger, self.ledger.prompts)
            lifecycle.wake(self.it, self.ledger.now)

    @precondition(lambda self: self.it.ended)
    @rule()
    def the_person_resumes_it(self):
        lifecycle.wake(self.it, self.ledger.now)
        self.stopped = False

    @precondition(lambda self: self.it.ended and self.it.wake_at is not None)
    @rule(works=st.booleans())
    def it_is_woken(self, works):
        if works:
            lifecycle.launch(self.it)
            lifecycle.connect(self.it, Process(1, 0), None)
        else:
            endings.fail_to_wake(self.ledger, "no folder")

    @invariant()
    def the_rules_hold(self):
        it, ledger = self.it, self.ledger
        self.asks.now += 1
        ledger.refresh()
        for ask in self.asks.changed.values():
            if not ask.live:
                assert self.settled.setdefault(ask.id, ask.state) == ask.state
            assert ask.live == (ask.id in self.asks.live) == (ask.id not in self.settled)
        for prompt in ledger.changed_prompts.values():
            if prompt.id in self.finished or prompt not in ledger.prompts:
                assert self.finished.setdefault(prompt.id, prompt.state) == prompt.state
                assert prompt.state == "submitted" or (prompt.state == "failed" and prompt.note)
        assert set(it.held) <= {each.id for each in ledger.prompts}
        assert len(set(self.taken)) == len(self.taken)
        assert (it.state == "waiting") == bool(self.asks.blocking())
        assert len(self.asks.live) - len(self.asks.blocking()) <= 1
        assert it.restarts <= len(lifecycle.BACK_OFF)
        if it.ended:
            assert not (
                ledger.in_turn or self.asks.blocking() or it.orders or it.state == "working"
            )
        if it.over:
            assert not self.asks.live
            for prompt in ledger.unheld_prompts:
                assert (prompt.state, prompt.note) == ("queued", endings.NOT_STARTED)
                assert it.note == endings.NOT_STARTED and not it.stopping
        if self.stopped and it.ended:
            assert it.state == "stopped" and it.wake_at is None
        if it.pause == "hibernated" and ledger.unheld_prompts:
            assert it.wake_at is not None
        if SLEEP_TIMER in it.timers:
            assert not (it.attached or it.pinned or ledger.jobs or ledger.unheld_prompts)
            assert it.state not in ("working", "waiting")


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=200, stateful_step_count=40)
