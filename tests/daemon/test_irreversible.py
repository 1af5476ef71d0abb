"""Nothing but the person's own words follows an [irreversible] question."""

import pytest
from msgspec import json

from cooee import CooeeError
from cooee.agents.demo.adapter import Memory
from cooee.core.actor import AGENT, PERSON
from cooee.core.model import Process
from cooee.core.session import endings, lifecycle
from cooee.core.signals import Post, Result
from cooee.daemon import rows
from cooee.daemon.asks import answering
from cooee.daemon.holders import signals
from cooee.daemon.sessions import sending
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store
from tests.support import records

QUESTION = "It is ready.\n\n[irreversible] Should I drop the old table?"


class Agent:
    """The scripted agent's side of a session, in the middle of a turn."""

    def __init__(self, folder):
        self.store = Store(str(folder / "db"))
        session = records.session(agent="demo", resumable=True, conversation="c")
        self.store.save_session(session, Memory())
        self.live = LiveSession(self.store, EventLog(self.store), "s", str(folder), lambda _: ())
        self.connect()
        self.post(event="prompt", text="Migrate")

    def connect(self):
        signals.connect(self.live, Process(1, 0), None)
        self.post(event="ready")

    def post(self, **message):
        signals.apply(self.live, [Post(route="/news", body=json.encode(message).decode())])

    def take_turn(self):
        """The prompt that is typed now, if any. Its turn ends at once."""
        for op, order in list(self.live.session.orders.items()):
            signals.apply(self.live, [Result(op=op)])
            self.post(event="prompt", text=order.pastes[0])
            self.post(event="answer", text="Done.")
            return order.pastes[0]
        return None

    def send(self, actor, text):
        sending.enqueue(actor, self.live, text, False, text)

    def job_ends(self):
        with self.live.change():
            self.live.ledger.enqueue_notice("j", "A job ended: Yes")


@pytest.fixture
def agent(tmp_path):
    yield (made := Agent(tmp_path))
    made.store.close()


def test_an_agent_can_neither_send_nor_dismiss_nor_stop_its_way_round(agent):
    agent.post(event="answer", text=QUESTION)
    live, step = agent.live, agent.live.ledger.next_step
    with pytest.raises(CooeeError, match=r"cannot send a prompt after an \[irreversible\]"):
        agent.send(AGENT, "Yes")
    with pytest.raises(CooeeError, match="cannot dismiss"):
        answering.dismiss(AGENT, live, step)
    with live.change():
        endings.stop(live.ledger)
        endings.exited(live.ledger, 143)
        lifecycle.wake(live.session, 1)
        live.revive()
    agent.connect()
    agent.job_ends()  # with no step left, it is told
    assert agent.take_turn() == "A job ended: Yes"
    with pytest.raises(CooeeError, match="cannot send"):
        agent.send(AGENT, "Yes")
    agent.send(PERSON, "Leave it")
    assert agent.take_turn() == "Leave it"
    agent.send(AGENT, "Yes")
    assert agent.take_turn() == "Yes"


def test_what_was_queued_before_and_a_jobs_notice_wait_for_the_persons_answer(agent):
    agent.send(AGENT, "Yes, go on")
    agent.post(event="answer", text=QUESTION)
    agent.job_ends()
    live, step = agent.live, agent.live.ledger.next_step
    assert (agent.take_turn(), step.state) == (None, "open")
    assert {each.note for each in live.ledger.prompts} == {
        "an [irreversible] question waits for the person"
    }
    assert rows.shown_ask(live) is step and not live.ledger.due_prompts
    answering.accept(PERSON, live, step, answering.Given(key="k", choices=[2]))
    taken = [agent.take_turn() for _ in range(4)]
    assert taken == ["Not now", "Yes, go on", "A job ended: Yes", None]


def test_a_dismissal_lets_the_notice_go_and_fails_the_prompt_that_would_pass_for_a_reply(agent):
    agent.send(AGENT, "Yes")
    agent.post(event="answer", text=QUESTION)
    agent.job_ends()
    answering.dismiss(PERSON, agent.live, agent.live.ledger.next_step)
    assert [agent.take_turn(), agent.take_turn()] == ["A job ended: Yes", None]
    assert "[irreversible]" in agent.live.prompt("Yes").note


def test_a_notice_that_is_held_neither_wakes_it_nor_keeps_it_awake(agent):
    agent.post(event="answer", text=QUESTION)
    live = agent.live
    with live.change():
        live.session.hibernate_after = 1
        endings.sleep(live.ledger)
        endings.exited(live.ledger, 143)
    agent.job_ends()
    assert lifecycle.phase(live.session) == "hibernated"
    answering.dismiss(PERSON, live, live.ledger.next_step)
    assert lifecycle.phase(live.session) == "waking"


def test_any_other_step_holds_nothing_back(agent):
    agent.post(event="answer", text=QUESTION.replace("irreversible", "outward"))
    agent.send(AGENT, "Yes")
    assert agent.take_turn() == "Yes"


def test_a_step_that_the_first_release_stored_is_guarded_through_a_stop(agent, tmp_path):
    agent.post(event="answer", text=QUESTION)
    agent.live.session.awaits_person = False
    agent.store.save_session(agent.live.session, Memory())
    live = LiveSession(agent.store, EventLog(agent.store), "s", str(tmp_path), lambda _: ())
    with live.change():
        endings.stop(live.ledger)
        endings.exited(live.ledger, 143)
    assert not live.ledger.next_step and live.ledger.awaits_person


def test_from_inside_another_session_it_is_neither_prompted_removed_nor_forked(cooee):
    script = f"""
from cooee.agents.demo.program import _tell
_tell("ready"); _tell("prompt", text="Migrate"); _tell("answer", text={QUESTION!r}); input()"""
    session = cooee.python(script, agent="demo")
    [step] = cooee.open_asks()
    tries = f"send {session} Yes", f"rm {session}", f"run -- echo --fork-of={session} Yes"
    inside = cooee.sh(
        "".join(f"cooee {each} 2>&1 | cut -c1-50; " for each in tries) + "echo finished; cat"
    )
    assert cooee.shows(inside, "finished").count("a process inside a session cannot") == 3
    assert cooee.client.asks()[0]["id"] == step["id"] and len(cooee.client.sessions()) == 2
