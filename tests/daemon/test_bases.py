"""Presets, and what a worktree begins from."""

from pathlib import Path

import pytest

from cooee import CooeeError
from tests.support.repositories import Git

pytestmark = pytest.mark.slow


@pytest.fixture
def git(cooee):
    made = Git(cooee.project, cooee.env).init({"a": "one\n"})
    made("config", "user.name", "Person")
    made("config", "user.email", "person@example.com")
    made("switch", "-c", "dev")
    made.commit({"dev": "dev\n"}, "Dev")
    made("switch", "main")
    cooee.start_daemon()
    return made


def run(cooee, script, **params):
    params = {"cwd": str(cooee.project), "env": cooee.env, **params}
    started = cooee.client.call("session/start", command=["sh", "-c", script], **params)
    return cooee.wait(started["id"], "done")


def tree(cooee, session):
    return cooee.client.call("worktree/look", session=session)["worktree"]


def test_a_preset_names_a_command_and_takes_more_words(cooee):
    cooee.configure("presets.greet = ['sh', '-c', 'echo hello $0']\npresets.bad = 'claude'")
    done = cooee.run("run", "--preset", "greet", "--", "Ada")
    assert "presets.bad must be a command as a list" in done.stderr
    cooee.shows(done.stdout.strip(), "hello Ada")
    assert "there are greet, claude" in cooee.fails("run", "--preset", "gret")


def test_a_branch_as_the_base_is_where_it_begins_and_lands(cooee, git):
    git("tag", "dev", "main")
    cooee("run", "--base", "dev", "--name", "one", "--", "sh", "-c", "cp dev b")
    assert cooee.wait("one", "done")["worktree"]["base"] == "dev"
    cooee.client.call("session/merge", session="one", message="Copy")
    assert git("show", "refs/heads/dev:b") == "dev\n" and git("log", "--format=%s") == "First\n"
    first = git("rev-parse", "main").strip()
    assert run(cooee, "test ! -e dev", base="refs/heads/dev~2")["worktree"]["base"] == first


def test_it_builds_on_a_sessions_uncommitted_work_and_lands_after_it(cooee, git):
    run(cooee, "echo first > new", name="one", worktree=True)
    run(cooee, "echo second >> new", name="two", base="one", cwd=str(cooee.folder))
    assert (tree(cooee, "one")["status"], tree(cooee, "two")["overlaps"]) == ("ready", [])
    cooee.client.call("session/merge", session="one")
    assert cooee.client.call("session/remove", session="one")["kept"] == []
    assert (tree(cooee, "two")["base"], tree(cooee, "two")["added"]) == ("main", 1)
    cooee.client.call("session/merge", session="two", message="More")
    assert git("log", "--format=%s by %an") == "More by Person\none by Person\nFirst by t\n"
    assert (cooee.project / "new").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("worktree", [True, False])
def test_a_checkout_that_is_in_use_or_the_persons_is_left_as_it_is(cooee, git, worktree):
    script = "echo draft > new; echo written" + "; cat" * worktree
    cooee.shows(one := cooee.sh(script, worktree=worktree), "written")
    two = run(cooee, "true", base=one)
    assert Path(two["cwd"], "new").read_text() == "draft\n" and two["worktree"]["base"] == "main"
    assert git("status", "--short", cwd=cooee.client.session(one)["cwd"]) == "?? new\n"


def test_a_branch_that_is_continued_outlives_its_session(cooee, git):
    run(cooee, "echo more >> dev; git commit -qam More", name="one", branch="dev")
    found = tree(cooee, "one")
    assert (found["branch"], found["base"], found["added"]) == ("dev", "main", 2)
    assert "dev is checked out in" in cooee.fails("run", "--branch", "dev", "--", "true")
    assert cooee.client.call("session/discard", session="one")["ref"] is None
    run(cooee, "true", name="two", branch="dev")
    cooee.client.call("session/merge", session="two")
    assert cooee.client.call("session/remove", session="two")["kept"] == []
    cooee.configure("worktree.setup = 'false'")
    with pytest.raises(CooeeError, match="no worktree was made"):
        run(cooee, "true", branch="dev")
    assert git("log", "--format=%s", "dev", "--") == "More\nDev\nFirst\n"
    assert len(git("worktree", "list").splitlines()) == 1


def test_a_branch_that_only_a_remote_has_can_be_continued(cooee, git):
    git("remote", "add", "origin", ".")
    git("update-ref", "refs/remotes/origin/pr/7", "dev")
    assert run(cooee, "test -e dev", branch="pr/7")["worktree"]["branch"] == "pr/7"
    assert git("rev-parse", "--abbrev-ref", "pr/7@{upstream}") == "origin/pr/7\n"


def test_what_names_nothing_is_refused(cooee, git):
    for params, words in (
        ({"base": "nope"}, "is no branch or commit"),
        ({"base": "--all"}, "is no branch or commit"),
        ({"base": "d*"}, "is no branch or commit"),
        ({"base": "dev\nmain"}, "control character"),
        ({"base": ""}, "is empty"),
        ({"branch": "d*"}, "no branch"),
        ({"branch": "--detach"}, "no branch"),
        ({"branch": "main"}, "is checked out in"),
        ({"branch": "dev", "base": "dev"}, "its own base"),
    ):
        with pytest.raises(CooeeError, match=words):
            run(cooee, "true", **params)
    assert not cooee.client.sessions() and git("branch") == "  dev\n* main\n"
