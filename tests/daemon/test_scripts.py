"""The answer to one prompt, and sessions that start sessions."""

import json

import pytest

from tests.support import echoing, failing
from tests.support.echoing import COMMAND
from tests.support.waiting import WAIT

pytestmark = pytest.mark.slow


def test_each_sender_gets_the_answer_to_its_own_prompt(cooee):
    first = json.loads(cooee("run", "--wait", "--json", "--prompt", "one", *COMMAND.split()))
    assert first["answer"] == "one"
    session, release, senders = first["session"], cooee.gate(), []
    cooee.client.send(session, "$ read _ < gate")
    for count, text in enumerate(("two", "dropped", "three"), 1):
        senders.append(cooee.background("send", "--wait", session, text))
        cooee.until(lambda count=count: len(cooee.client.queue(session)) == count)
    assert "timed out" in cooee.fails("send", "--wait", "--timeout", "0", session, "4", status=3)
    cooee("queue", session, "--rm", "2")
    cooee.kill_daemon()
    release()
    two, dropped, three = (each.communicate(timeout=WAIT) for each in senders)
    assert (two, three) == (("two\n", ""), ("three\n", ""))
    assert senders[1].returncode == 1 and "dropped from the queue" in dropped[1]
    assert cooee.client.first_answer(session)["answer"] == "one"


def test_a_start_that_is_queued_is_waited_for(cooee):
    cooee.configure("max_working = 1")
    release = cooee.gate()
    echoing.start(cooee, "first", "$ read _ < gate")
    kept, removed = (
        cooee.background("run", "--wait", "--prompt", word, *COMMAND.split())
        for word in ("kept", "removed")
    )
    cooee.until(lambda: sum(bool(it["waits"]) for it in cooee.client.sessions()) == 2)
    cooee.client.stop("removed")
    assert "has not taken the prompt" in removed.communicate(timeout=WAIT)[1]
    release()
    assert kept.communicate(timeout=WAIT) == ("kept\n", "")


def test_the_answer_comes_after_a_retry_and_a_failure_for_good_is_told(cooee):
    cooee.configure("retry.back_off_secs = [3600]")
    session = failing.start(cooee, "a")
    cooee.wait(session, "failed")
    with pytest.raises(Exception, match="timed out"):
        cooee.client.first_answer(session, timeout=0)
    failing.fail(cooee, None)
    cooee.client.retry(session)
    answered = cooee.client.first_answer(session, timeout=WAIT)
    assert (answered["outcome"], answered["prompt"][:8]) == ("completed", "Continue")
    failing.fail(cooee, "login")
    assert "failed: The provider said no" in cooee.fails("send", "--wait", session, "Again")


def test_a_plain_program_has_only_its_output(cooee):
    done = cooee.run("run", "--wait", "--name", "sh", "--", "sh", "-c", "seq 100; exit 4")
    assert done.stdout.split() == list(map(str, range(1, 101)))
    assert done.returncode == 1 and "status 4" in done.stderr
    assert "plain program" in cooee.fails("send", "--wait", "sh", "x")
    assert "goes with --wait" in cooee.fails("send", "--timeout", "1", "sh", "x", status=2)
    assert "no prompt" in cooee.fails("run", "--wait", *COMMAND.split())


def test_a_parent_is_told_once_unless_it_has_waited(cooee):
    def notices():
        return [it["prompt"] for it in cooee.client.turns(parent) if it["origin"] == "job"]

    def run(script):
        return cooee.client.send_and_wait(parent, f"$ {script}", timeout=WAIT)["answer"]

    parent, release = echoing.start(cooee, "parent"), cooee.gate()
    assert run(f"cooee run --wait --prompt waited {COMMAND}") == "waited"
    run("cooee rm $(cooee run -- cat)")
    child = run(f"cooee run --prompt '$ read _ < gate; echo Found it' {COMMAND}")
    assert cooee.client.session(child)["parent"] == parent
    release()
    cooee.client.wait(child)
    cooee.kill_daemon()
    [notice] = cooee.until(notices)
    assert notice.startswith(f"Session {child} ") and notice.endswith("\nFound it")
    cooee.kill_daemon()
    cooee.client.send_and_wait(child, "more")
    last = run("cooee run -- false")  # whose notice would follow any other
    cooee.until(lambda: last in notices()[-1])
    assert len(notices()) == 2 and "exited with status 1" in notices()[1]


def test_a_loop_of_starts_stops(cooee):
    def run(script):
        return cooee.client.send_and_wait(top, f"$ {script}", timeout=WAIT)["answer"]

    cooee.configure("children.max_depth = 2\nchildren.max_count = 3")
    (cooee.project / "again").write_text("cooee run --wait -- sh again")
    top = echoing.start(cooee, "top")
    told = run("sh again; cooee rm $(cooee run -- cat); cooee run -- cat")
    assert "only 2 deep" in told and "limit of 3 sessions" in told
    assert len(cooee.client.sessions()) == 3
    assert run("cooee run --wait -- echo anew") == "anew"
