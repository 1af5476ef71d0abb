"""Each machine's own queue, and what an older cooee makes of it."""

from tests.hosts.test_versions import end_first_release, first_release
from tests.support import queued
from tests.support.waiting import WAIT


def test_a_hosts_queue_is_listed_changed_and_chained(cooee, joined):
    queued.start(joined)
    there = "run", "--host", "box", "--name", "last", "--after", "box/three", "--", "true"
    cooee(*there)
    assert "with --host" in cooee.fails("run", "--after", "box/three", "--", "true")
    assert "cycle" in cooee.fails("queue", "box/three", "--after", "box/last")
    cooee("queue", "box/three", "--move", "1")
    cooee("queue", "box/three", "--edit", "1", "Edited")
    cooee("rm", "box/one")
    three, two, last = cooee.json("queue")
    assert (two["name"], last["waits"]["after"]) == ("box/two", [three["id"]])
    assert cooee("status") == "1 working · 3 queued"
    cooee("queue", "box/three", "--start")
    assert cooee.client.first_answer("box/three", timeout=WAIT)["answer"] == "Edited"
    cooee("stop", "box/busy")
    cooee("wait", "box/last")


def test_the_first_release_lists_and_starts_a_hosts_queued_start(cooee, box):
    queued.start(box)
    here = first_release(cooee)
    here("host", "add", "box", "--", *box.ssh)
    session = here("run", "--host", "box", "--", "true")
    assert here("ls").count("waits for a place") == 4
    here("resume", session)
    assert here.wait(session, "done")["exit_code"] == 0
    end_first_release(here)


def test_a_host_with_the_first_release_refuses_a_chain(cooee, box):
    box("daemon", "stop")
    there = first_release(box)
    there("run", "--name", "far", "--", "cat")
    cooee("host", "add", "box", "--command", there.program, "--", *box.ssh)
    told = cooee.fails("run", "--host", "box", "--after", "box/far", "--", "true")
    assert "older cooee" in told and len(there.json("ls")) == 1
    end_first_release(there)
