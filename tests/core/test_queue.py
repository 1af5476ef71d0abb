"""The prompts that wait, and the end of a turn, on a ledger alone."""

import pytest

from cooee import CooeeError
from cooee.core.actor import AGENT, PERSON
from cooee.core.session import endings, failures, lifecycle, queueing, turn_end
from tests.core.test_failures import Failing


@pytest.fixture
def it():
    """In a turn, with a prompt from each kind of sender."""
    made = Failing()
    made.ledger.session.agent = "demo"
    made.take()
    made.ledger.report("working")
    for origin in ("person", "agent", "job"):
        made.send(origin, origin)
    return made


def held(it):
    return [each.text for each in it.ledger.held_prompts]


def verdict(ledger):
    return (turn_end.trouble(ledger) or "completed") if turn_end.is_over(ledger) else None


def test_held_prompts_let_a_new_one_by_and_go_when_released(it):
    queueing.hold(it.ledger)
    it.ledger.end_turn("interrupted")
    it.send("new")
    assert it.due == ["new"]
    queueing.release(it.ledger, [prompt := it.ledger.prompt("agent")])
    assert it.due == ["agent", "new"]
    queueing.move_to_front(it.ledger, it.ledger.prompt("new"))
    assert (it.due, held(it)) == (["new", prompt.text], ["person", "job"])


def test_a_prompt_that_comes_back_from_the_agent_is_held_too(it):
    it.ledger.mark(prompt := it.ledger.prompt("person"), "typing")
    queueing.hold(it.ledger)
    assert it.due == ["person"]
    it.ledger.mark(prompt, "queued")
    assert it.due == []


@pytest.mark.parametrize(("stopped", "code"), [(True, 143), (False, 0), (False, 130)])
def test_an_end_holds_what_somebody_has_sent(it, stopped, code):
    if stopped:
        endings.stop(it.ledger)
    endings.exited(it.ledger, code)
    assert it.ledger.session.over and (held(it), it.due) == (["person", "agent"], [])


def test_a_prompt_that_may_have_been_taken_is_not_offered_again(it):
    it.ledger.mark(prompt := it.ledger.prompt("person"), "typed")
    endings.stop(it.ledger)
    endings.exited(it.ledger, None)
    assert (prompt.state, held(it)) == ("failed", ["agent"])


def test_a_failed_wake_keeps_a_held_prompt(it):
    endings.stop(it.ledger)
    endings.exited(it.ledger, 143)
    it.ledger.prompt("agent").wakes = True
    endings.stop(it.ledger)
    lifecycle.wake(it.ledger.session, 0)
    endings.fail_to_wake(it.ledger, "no folder")
    assert held(it) == ["person", "agent"]


def test_giving_up_on_a_failure_holds_the_queue(it):
    it.ledger.end_turn("failed")
    it.settle()
    failures.retry(it.ledger)
    failures.give_up(it.ledger)
    it.settle()
    assert (held(it), it.due) == (["person", "agent", "job"], [])


def test_an_agent_may_only_drop_an_agents_prompt(it):
    ledger = it.ledger
    for refused in (
        lambda: queueing.edit(AGENT, ledger, ledger.prompt("agent"), "x"),
        lambda: queueing.drop(AGENT, ledger, ledger.prompt("person")),
        lambda: queueing.drop(AGENT, ledger, ledger.prompt("job")),
    ):
        with pytest.raises(CooeeError, match="inside a session cannot"):
            refused()
    queueing.drop(AGENT, ledger, ledger.prompt("agent"))
    assert [each.text for each in ledger.prompts] == ["person", "job"]


def test_an_edit_is_checked_keeps_images_and_is_too_late_once_handed_over(it):
    ledger, prompt = it.ledger, it.ledger.prompt("agent")
    for text in ("", "a\x1b", "a" * (1 << 20) + "a"):
        with pytest.raises(CooeeError):
            queueing.edit(PERSON, ledger, prompt, text)
    prompt.images = ("a.png",)
    queueing.edit(PERSON, ledger, prompt, "")
    assert (prompt.text, prompt.images, prompt.origin) == ("", ("a.png",), "person")
    ledger.mark(prompt, "typed")
    with pytest.raises(CooeeError, match="can no longer be changed"):
        queueing.edit(PERSON, ledger, prompt, "late")
    with pytest.raises(CooeeError, match="can no longer be changed"):
        queueing.drop(PERSON, ledger, prompt)


def test_a_turn_is_over_once_no_prompt_follows_it_by_itself(it):
    assert verdict(it.ledger) is None
    it.ledger.end_turn("completed")
    it.ledger.report("done")
    assert verdict(it.ledger) is None
    queueing.hold(it.ledger)
    it.ledger.seen()
    assert verdict(it.ledger) == "completed"
    endings.stop(it.ledger)
    endings.exited(it.ledger, 143)
    assert verdict(it.ledger) == "completed"


def test_a_failed_turn_is_over_only_when_no_retry_is_to_come():
    it = Failing(back_off=(30,))
    it.ledger.session.agent = "demo"
    it.fail("outage")
    assert verdict(it.ledger) is None
    failures.retry(it.ledger)
    assert verdict(it.ledger) is None
    it.fail("outage")
    assert verdict(it.ledger) == "failed: No"


def test_a_crash_ends_the_turn_only_when_it_is_not_resumed(it):
    for _ in lifecycle.BACK_OFF:
        endings.exited(it.ledger, 1)
        assert verdict(it.ledger) is None
        lifecycle.launch(it.ledger.session)
        lifecycle.connect(it.ledger.session, None, None)
        it.ledger.report("idle")
        assert verdict(it.ledger) is None
    endings.exited(it.ledger, 1)
    it.settle()
    assert verdict(it.ledger).startswith("failed: it crashed again")
    assert held(it) == ["person", "agent"]
