"""What each released version stored must open, whole. Never rewrite one of these cases."""

import contextlib
import sqlite3
from pathlib import Path


def test_version_1_as_a_reboot_leaves_it(cooee):
    cooee.paths.prepare()
    with contextlib.closing(sqlite3.connect(cooee.paths.store)) as store:
        store.executescript((Path(__file__).parents[1] / "cases/store_v1.sql").read_text())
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
