"""Learning which commands are slow in a repository."""

import os
import subprocess
from contextlib import closing

import pytest

from cooee.core.model import Job, ShellRules
from cooee.core.slow_commands.reader import is_exempt
from cooee.daemon.state import command_history
from cooee.daemon.state.command_history import CommandHistory
from cooee.daemon.state.store import Store

RULES = ShellRules(wait=60)


@pytest.fixture
def history(tmp_path):
    with closing(Store(str(tmp_path / "store.db"))) as store:
        yield CommandHistory(store)


def add_worktree(repository, path):
    git = ["git", "-C", repository, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m."], ["worktree", "add", path]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)


def test_it_holds_in_every_worktree_and_in_no_other_repository(history, tmp_path):
    for name in ("main/sub", "other/.git", "plain"):
        (tmp_path / name).mkdir(parents=True)
    add_worktree(tmp_path / "main", tmp_path / "tree")
    history.note(RULES, "cd web && KEY=hunter2 pytest -x\n", str(tmp_path / "tree"), 75, True)
    names = "main", "main/sub", "tree", "other", "plain"
    found = [
        history.outlasted("cd web && KEY=hunter2 pytest -x", f"{tmp_path}/{it}", 60) for it in names
    ]
    assert found == [75, 75, 75, None, None]
    assert [history.slow_programs(f"{tmp_path}/{it}") for it in ("main", "other")] == [
        {"pytest"},
        set(),
    ]
    assert history.outlasted("cd web && KEY=hunter2 pytest", str(tmp_path / "main"), 60) is None
    assert b"hunter2" not in b"".join(each.read_bytes() for each in tmp_path.glob("store.db*"))


def test_only_a_whole_run_within_the_wait_makes_it_quick_again(history):
    history.note(RULES, "make", "/p", 59, True)
    assert history.outlasted("make", "/p", 30) is None
    history.note(RULES, "make", "/p", 90, True)
    history.note(RULES, "make", "/p", 2, False)
    assert [history.outlasted("make", "/p", wait) for wait in (60, 120, 0)] == [90, None, None]
    history.note(RULES, "make", "/p", 59, True)
    assert history.outlasted("make", "/p", 30) is None


def test_the_longest_unused_are_forgotten(history, monkeypatch):
    monkeypatch.setattr(command_history, "KEPT", 2)
    for command in "abac":
        history.note(RULES, command, "/p", 90, True)
    assert history.slow_programs("/p") == {"a", "c"}


@pytest.mark.parametrize(
    ("end", "is_slow"),
    [
        ({}, False),
        ({"state": "killed"}, True),
        ({"state": "lost"}, True),
        ({"deadline": 1002}, True),
    ],
)
def test_a_jobs_time_is_that_of_its_file_however_late_its_end_is_noticed(
    history, tmp_path, end, is_slow
):
    history.note(RULES, "cargo test", "/p", 90, True)
    (status := tmp_path / "jobs/j/exit").parent.mkdir(parents=True)
    status.touch()
    os.utime(status, (1002, 1002))
    job = Job(
        **{"id": "j", "command": "cargo test", "owner": "cooee", "origin": "background"}
        | {"cwd": "/p", "started_at": 1000, "ended_at": 5000, "state": "exited", **end}
    )
    history.note_job(RULES, job, str(tmp_path), 5000)
    assert (history.outlasted("cargo test", "/p", 60) == 90) == is_slow
    assert (history.took("cargo test", "/p") == 2) != is_slow  # so it is not turned away either


def test_a_comment_or_a_setting_keeps_one_in_the_foreground():
    assert is_exempt("pytest # fg-ok", []) and is_exempt("cd x && uv run pytest -x", ["pytest"])
    assert not is_exempt("pytest -k '# fg-ok'", []) and not is_exempt("pytest", ["make"])


@pytest.mark.slow
def test_explain_knows_what_a_job_taught_also_with_no_daemon(cooee):
    def is_slow():
        return cooee.json("explain", "command", "sh work")["slow"]

    cooee.configure("auto_background_secs = 0.2")
    (cooee.project / "work").write_text("sleep 0.3")
    assert not is_slow()
    session = cooee.sh("true")
    cooee("job", "start", "--session", session, "--", "sh", "work")
    cooee("wait", session, "--for", "done", "--jobs")
    cooee.kill_daemon()
    assert "when it last ran in this repository" in cooee("explain", "command", "sh work")
    cooee.configure('auto_background_secs = 0.2\nslow_commands.ignore = ["sh work"]')
    assert not is_slow()
