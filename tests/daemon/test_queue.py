"""`cooee queue`, and `cooee wait` with no --for."""

import sys

import pytest

from cooee import CooeeError
from tests.support import busy, failing
from tests.support.waiting import WAIT

pytestmark = pytest.mark.slow


def test_the_queue_is_read_edited_held_and_sent(cooee):
    long = "three " * 300 + "end"
    session = busy.start(cooee, "one", "two", long)
    assert [each["text"] for each in cooee.json("queue", "busy")] == ["one", "two", long]
    assert cooee("queue", "busy", "--rm", "1").startswith(
        "1  two\n   it is in the middle of a turn"
    )
    cooee("queue", "busy", "--edit", "2", "-", stdin="three\n")
    assert "the queue has 2" in cooee.fails("queue", "busy", "--rm", "3")
    cooee.fails("queue", "busy", "--edit", "x", "y", status=2)

    assert "holding 2 queued prompts" in cooee.run("interrupt", "busy", "--hold").stderr
    assert "'busy' was interrupted" in cooee.fails("wait", "busy")
    cooee.kill_daemon()
    assert "[2 held]" in cooee("ls")
    cooee.client.send(session, "new")
    assert cooee("wait", "busy") == "done"
    assert cooee.client.call("view/rows")[0]["news"] == "done"

    cooee.client.send(session, "slow again")
    assert cooee("queue", "busy", "--send", "2") == "submitted"
    cooee.client.wait(session)
    assert [(it["text"], it["held"]) for it in cooee.client.queue(session)] == [("two", True)]
    assert busy.turns(cooee, session) == [
        ("slow", "interrupted"),
        ("new", "completed"),
        ("slow again", "interrupted"),
        ("three", "completed"),
    ]


def test_a_stop_holds_the_queue_and_sending_it_resumes(cooee):
    session = busy.start(cooee, "slow too", "one", "two")
    gone = cooee.client.queue(session)[0]["id"]
    cooee.client.interrupt(session)  # with no hold, the next one goes
    cooee.until(lambda: len(cooee.client.turns(session)) == 2)
    with pytest.raises(CooeeError, match="can no longer be changed"):
        cooee.client.call("queue/edit", session=session, prompt=gone, text="late")
    cooee.client.call("queue/send", session=session, prompt=gone, interrupt=True)
    assert cooee.client.session(session)["in_turn"]
    assert "holding 2 queued prompts" in cooee.run("stop", "busy").stderr

    inside = cooee.sh("cooee queue busy --send; cooee queue busy --rm 1; echo told")
    cooee.shows(inside, "told")
    assert cooee.client.peek(inside).count("inside a session cannot") == 2
    assert cooee("queue", "busy", "--send") == "submitted"
    cooee.client.wait(session)
    assert busy.turns(cooee, session)[2:] == [("one", "completed"), ("two", "completed")]
    assert "no prompt that waits" in cooee.fails("queue", "busy", "--send")


def test_wait_tells_how_each_turn_ended_seen_or_not(cooee):
    cooee.configure("retry.outage = false")
    go, _ = cooee.gate(), busy.start(cooee)
    failing.start(cooee, "broken")
    good = cooee.sh("read _ < gate", name="good")
    cooee.sh("exit 7", name="bad")
    assert "'broken' failed: The provider said no" in cooee.fails("wait", "broken")
    assert "'bad' exited with status 7" in cooee.fails("wait", "busy", "bad", "--any")
    assert cooee.run("wait", "bad", "good", "--timeout", "0").returncode == 3
    assert "no session" in cooee.fails("wait", "busy", "nothing")

    waiting = cooee.background("wait", "--any", "busy", "good")
    cooee.kill_daemon()
    go()
    assert waiting.communicate(timeout=WAIT)[0].split() == [good, "done", "good"]
    assert waiting.returncode == 0

    failing.fail(cooee, None)
    cooee.client.retry("broken")
    cooee.wait("broken", "done")
    cooee.client.call("view/seen", session="broken")
    ended = cooee.json("wait", "broken", "good")
    assert {each["name"]: each["state"] for each in ended} == {"broken": "idle", "good": "done"}
    assert cooee.run("wait", "good", "bad").returncode == 1
    assert cooee("wait", "bad", "busy", "--any", "--for", "working").endswith("busy")


def test_with_no_turn_wait_returns_unless_an_argument_may_be_a_prompt(cooee):
    program = sys.executable, "-m", "cooee.agents.demo.program"
    bare, told = (cooee.start(*program, word, agent="demo") for word in ("", "rate limits"))
    assert cooee("wait", bare) == cooee.wait(told, "idle")["state"]
    cooee.fails("wait", told, "--timeout", "0", status=3)
