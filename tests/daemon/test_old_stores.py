"""What each released version stored must open, whole. Never rewrite one of these cases."""

import contextlib
import sqlite3
from pathlib import Path


def restore(cooee, version):
    cooee.paths.prepare()
    with contextlib.closing(sqlite3.connect(cooee.paths.store)) as store:
        store.executescript((Path(__file__).parents[1] / f"cases/store_v{version}.sql").read_text())


def test_version_2_with_a_sleeper_a_worktree_a_device_and_a_host(cooee):
    restore(cooee, 2)
    sessions = {each["name"]: each for each in cooee.json("ls", "--all")}
    assert sessions["notes"]["hibernated"] and not sessions["box/far"]["reachable"]
    assert sessions["tree"]["worktree"]["branch"].startswith("cooee/tree-")
    assert [each["question"] for each in cooee.json("asks")] == [
        "Go on?",
        "Should I open the pull request?",
    ]
    assert [(each["name"], each["subscribed"]) for each in cooee.json("web", "devices")] == [
        ("iPhone", True)
    ]
    assert [each["steps"] for each in cooee.json("log", "notes", "--steps")] == [[]]
    assert cooee.client.call("session/steps", session="notes")["steps"] == []
    cooee("host", "rm", "box")


def test_version_1_as_a_reboot_leaves_it(cooee):
    restore(cooee, 1)
    sessions = cooee.json("ls", "--all")
    assert sorted((each["name"], each["agent"], each["state"]) for each in sessions) == [
        (name, name, "unknown") for name in ("claude", "codex", "pi", "plain")
    ]
    for name in ("claude", "codex", "pi"):
        first, second = cooee.json("log", name)
        assert (first["prose"], first["card"]["answer"]) == ("Hello.", second["prompt"])
    assert len(cooee.json("asks", "--all")) == 7
    assert [job["exit_code"] for job in cooee.json("job", "ls")] == [0]
    assert cooee.client.session(cooee.start("cat"))["terminal"] == 5
