"""Searching turns, and narrowing `cooee ls`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cooee.client import connection
from tests.support import asking, echoing

pytestmark = pytest.mark.slow


def hits(cooee, *words):
    return [(it["session_name"], it["snippet"]) for it in cooee.json("search", *words)]


def indexed(cooee):
    with closing(sqlite3.connect(f"{cooee.paths.store}.search")) as db:
        return " ".join(row[0] for row in db.execute("SELECT text FROM terms")).split()


def test_turns_are_found_at_once_and_go_with_their_session(cooee):
    assert cooee("search", "anything") == "No prompt or answer has that."
    for name, prompt in (("a", "$ echo one; echo 修复 getUser$((1+1))"), ("b", "Rename getUser")):
        cooee.client.first_answer(echoing.start(cooee, name, prompt))
    assert [name for name, _ in hits(cooee, "user")] == ["b", "a"]
    assert hits(cooee, "getuser2") == [("a", "修复 getUser2")]
    assert hits(cooee, "user", "-n", "1") == [("b", "Rename getUser")]
    assert cooee("search", "rename").endswith(" ago\n  > Rename getUser")
    assert hits(cooee, 'NEAR(" * user') == [] and "letter" in cooee.fails("search", "?")
    assert "rename" in indexed(cooee)
    cooee("rm", "b")
    assert [name for name, _ in hits(cooee, "user")] == ["a"] and "rename" not in indexed(cooee)


def test_the_index_follows_a_store_that_changed_without_it_and_outlives_damage(cooee):
    cooee.client.first_answer(echoing.start(cooee, "a", "before"))
    assert hits(cooee, "before")
    connection.stop_daemon(cooee.paths)
    with closing(sqlite3.connect(cooee.paths.store)) as db, db:  # as any release saves a turn
        db.execute(
            "REPLACE INTO turns SELECT session, number, replace(data, 'bef', 'f') FROM turns"
        )
    assert hits(cooee, "fore") == [("a", "fore")] and indexed(cooee) == ["fore"]
    connection.stop_daemon(cooee.paths)
    (index := Path(f"{cooee.paths.store}.search")).write_bytes(b"damaged" * 1000)
    assert hits(cooee, "fore")
    index.unlink()
    assert hits(cooee, "fore") and index.stat().st_mode & 0o077 == 0


def test_a_hit_resumes_its_session(cooee):
    cooee.client.first_answer(echoing.start(cooee, "a", "needle"))
    cooee("stop", "a")
    terminal = cooee.terminal("search", "--open", "needle")
    cooee.until(lambda: cooee.client.session("a")["pid"])
    terminal.shows("Ready")


def test_ls_filters_nests_and_fits(cooee):
    def names(*flags):
        return sorted(it["name"] for it in cooee.json("ls", *flags))

    asking.repository(cooee.project)
    cooee.wait(cooee.sh("false", name="tree", worktree=True), "failed")
    other = asking.repository(cooee.project / "other")
    cooee.wait(cooee.sh("cooee run --name 子供の名前 -- cat", name="parent", cwd=other), "done")
    assert names("--repository") == names("--repository", "project") == ["tree"]
    assert names("--repository", "./other", "--state", "done,failed") == ["parent"]
    assert cooee("ls", "--state", "waiting") == "No session matches."
    assert "no state" in cooee.fails("ls", "--state", "busy", status=2)
    assert "git repository" in cooee.fails("ls", "--repository", "./none")
    _, _, parent, child = cooee("ls").splitlines()
    assert " parent " in parent and " └ 子供の名前 " in child
    for number in range(4):
        cooee.sh("true", name=f"a rather long name, number {number}")
    (terminal := cooee.terminal("ls", size=(36, 9))).exit_status()
    lines = terminal.text(scrollback=True).strip().splitlines()
    assert len(lines) == 8 and lines[6] == "and 2 more; --all lists them"
