"""Each agent meets a provider's refusals. The rules themselves are in tests/core/test_failures.py."""

import time

import pytest

from cooee.core.session.endings import CONTINUE
from tests.real.claude import Claude
from tests.real.codex import Codex
from tests.real.pi import Pi
from tests.support import refusals
from tests.support.model import say


@pytest.fixture(params=[Claude, Codex, Pi], ids=lambda kind: kind.name)
def agent(request, model, cooee):
    (agent := request.param(cooee, model)).subscribe()
    return agent


def failure_of(cooee, session):
    return cooee.until(lambda: cooee.client.session(session)["failure"])


def test_a_limit_is_waited_out_and_other_failures_call_the_person(agent, cooee, model):
    cooee.configure("hibernate_after_secs = 0.5\nretry.back_off_secs = [0.1]")
    model.on(CONTINUE, say("Finished."))
    model.refusal = limit = refusals.usage_limit(8)
    chat = agent.chat("Do the task")
    failure = failure_of(cooee, chat.id)
    assert (failure["kind"], failure["retry_at"]) == ("usage_limit", limit.resets_at + 2)
    assert cooee.client.asks() == []
    cooee.until(lambda: chat.record()["hibernated"] or chat.record()["state"] == "done")
    cooee.kill_daemon()
    cooee.configure("retry.back_off_secs = [0.1]")
    assert chat.done()["failure"] is None
    assert chat.turns("prompt", "outcome") == [("Do the task", "failed"), (CONTINUE, "completed")]
    assert len(model.requests) == 1
    assert any("Do the task" in text for text in model.texts())

    chat.meets("rate_limit", tries=2)  # the contract has an outage and a login

    model.refusal = refusals.full_context
    chat.send("Say too much")
    assert failure_of(cooee, chat.id)["kind"] == "context"
    assert [ask["options"] for ask in cooee.client.asks()] == [["Retry now"]]


def test_claudes_own_wait_and_menu_give_way(claude, cooee, model):
    claude.subscribe()
    waiting = "Continuing automatically at"

    def screen():
        return cooee.client.peek(chat.id)

    model.refusal = refusals.usage_limit(3 * 86400)  # so far off that Claude opens its menu
    chat = claude.chat("Do the task")
    [ask] = cooee.until(lambda: [it for it in cooee.client.asks() if it["kind"] == "failure"])
    assert chat.record()["failure"]["retry_at"] > time.time() + 86400
    model.refusal = refusals.usage_limit(3600)
    cooee.client.send(chat.id, "Try this instead")  # the menu may still be in its way
    assert cooee.client.call("ask/get", ask=ask["id"])["answered_by"] == "prompt"
    cooee.until(lambda: chat.turns("prompt") == ["Do the task", "Try this instead"])

    assert failure_of(cooee, chat.id)["retry_at"] < time.time() + 86400
    cooee.shows(chat.id, waiting)
    assert cooee.client.interrupt(chat.id)["failure"] is None
    cooee.until(lambda: waiting not in screen())

    chat = claude.chat("Another task")  # a process whose wait was ended does not wait again
    failure_of(cooee, chat.id)
    cooee.shows(chat.id, waiting)
    cooee.client.call("view/keys", session=chat.id, key="escape")
    cooee.until(lambda: chat.record()["failure"] is None)
    assert (chat.turns("prompt"), model.requests) == (["Another task"], [])
