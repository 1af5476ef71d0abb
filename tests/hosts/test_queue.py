"""Another machine's queue, and waiting for its turns."""

from pathlib import Path

from tests.hosts.test_versions import first_release
from tests.support import busy


def test_a_remote_queue_is_held_edited_and_sent(cooee, joined):
    session = busy.start(joined, "one", "two")
    assert "cooee queue box/" in cooee.run("interrupt", "box/busy", "--hold").stderr
    cooee("queue", "box/busy", "--rm", "1")
    assert cooee("queue", "box/busy", "--edit", "1", "edited").startswith("1  edited")
    [listed] = cooee.client.call("view/detail", session="box/busy")["queue"]
    assert cooee.client.call("queue/get", session="box/busy", prompt=listed["id"]) == listed
    assert cooee("queue", "box/busy", "--send") == "submitted"
    ended = cooee.json("wait", "box/busy", cooee.sh("true", name="here"))
    assert {each["name"] for each in ended} == {"box/busy", "here"}
    assert busy.turns(joined, session) == [("slow", "interrupted"), ("edited", "completed")]


def test_an_older_host_is_interrupted_all_the_same_and_says_what_it_lacks(cooee, box):
    box("daemon", "stop")
    for path in Path(box.paths.home).glob("cooee.db*"):  # which is too new for it
        path.unlink()
    there = first_release(box)
    there("run", "--name", "far", "--", "cat")
    cooee("host", "add", "box", "--command", there.program, "--", *box.ssh)
    assert "box has an older cooee" in cooee.fails("queue", "box/far")
    assert "only with --for" in cooee.fails("wait", "box/far")
    assert cooee.client.call("view/detail", session="box/far")["queue"] == []
    cooee("interrupt", "box/far", "--hold")
    assert cooee.json("wait", "box/far", "--for", "failed")["exit_code"] == 130
