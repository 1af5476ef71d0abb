import json
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def git(cooee):
    def run(*arguments, cwd=cooee.project):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        argv = ["git", *identity, *arguments]
        return subprocess.run(
            argv, cwd=cwd, env=cooee.env, check=True, capture_output=True, text=True
        ).stdout

    files = {
        ".gitignore": ".env\n*.local\nbuilt\n__pycache__\n",
        ".worktreeinclude": "\ufeff.env\r\nuntracked\r\n",
        "app/main.py": "one\ntwo\n",
    }
    (cooee.project / "app").mkdir()
    for name, text in files.items():
        (cooee.project / name).write_text(text)
    run("init", "-b", "main")
    run("add", "-A")
    run("commit", "-m", "First")
    for name in (".env", "other.local", "untracked"):
        (cooee.project / name).write_text("SECRET=1\n")
    return run


def start(cooee, *options):
    session = json.loads(cooee("run", "--worktree", *options, "--json", "--", "cat"))
    return session, Path(session["worktree"]["path"])


def test_it_gets_a_branch_the_included_files_and_the_users_set_up(cooee, git):
    cooee.configure('worktree.setup = "cp .env built"')
    (cooee.project / ".cooee.toml").write_text('worktree.setup = "touch hostile"')
    session, tree = start(cooee, "--name=--Fix; the login!", "--cwd", "app")
    assert session["worktree"]["branch"].startswith("cooee/fix-the-login-")
    assert (session["cwd"], session["repository"]) == (str(tree / "app"), str(cooee.project))
    assert {each.name for each in tree.iterdir()} == {
        ".git",
        ".gitignore",
        ".worktreeinclude",
        "app",
        ".env",
        "built",
    }
    (tree / "app/__pycache__").mkdir()
    (tree / "app/__pycache__/main.pyc").write_text("cache")
    assert cooee("rm", session["id"]) == ""
    assert not tree.exists() and git("branch").split() == ["*", "main"]


def test_the_row_shows_the_branch_and_the_size_of_its_change(cooee, git):
    session, tree = start(cooee)
    (tree / "app/main.py").write_text("one\n2\n3\n")
    git("commit", "-am", "Second", cwd=tree)
    (tree / "new").write_text("a\nb\nc\n")
    cooee.until(lambda: cooee.client.sessions()[0]["worktree"]["files"] == 2)
    assert f"[{session['worktree']['branch']} +5 −1]" in cooee("ls")


@pytest.mark.parametrize(
    ("work", "why"),
    [
        ("echo more >> app/main.py", "not committed, such as app/main.py"),
        ("touch new", "not committed, such as new"),
        ("echo notes > mine.local", "mine.local, which git ignores"),
        ('mv "$0/../older" built', "built/result, which git ignores"),
        (
            'echo >> app/main.py; GIT_SEQUENCE_EDITOR="echo break >" git rebase -qi --autostash HEAD',
            "under way",
        ),
        ("echo MORE=2 >> .env", ".env, which git ignores"),
        ('rm "$0/.env"', ".env, which git ignores"),
        ("git update-index --assume-unchanged app/main.py; echo >> app/main.py", "app/main.py"),
        ("git checkout -q --detach; git commit -q --allow-empty -m x", "1 commit on no branch"),
    ],
)
def test_rm_keeps_a_tree_that_holds_anything_found_nowhere_else(cooee, git, work, why):
    (cooee.folder / "older").mkdir()
    (cooee.folder / "older/result").write_text("a week's work")
    session, tree = start(cooee)
    git("-c", f"alias.work=!sh -c '{work}' {cooee.project}", "work", cwd=tree)
    assert why in cooee("rm", session["id"])
    assert tree.exists() and session["worktree"]["branch"] in git("branch")


@pytest.mark.parametrize("merged", [False, True])
def test_rm_keeps_a_branch_until_its_commits_are_elsewhere(cooee, git, merged):
    session, tree = start(cooee)
    git("commit", "--allow-empty", "-m", "Work", cwd=tree)
    if merged:
        git("merge", session["worktree"]["branch"])
    assert ("1 commit found nowhere else" in cooee("rm", session["id"])) != merged
    assert not tree.exists() and (session["worktree"]["branch"] in git("branch")) != merged


def test_rm_keeps_a_tree_that_another_session_works_in(cooee, git):
    session, tree = start(cooee)
    (cooee.folder / "link").symlink_to(tree)
    cooee.start("cat", cwd=cooee.folder / "link/app")
    assert "another session" in cooee("rm", session["id"]) and tree.exists()


def test_a_failure_says_why_and_leaves_nothing(cooee, git):
    assert "needs a git repository" in cooee.fails(
        "run", "--worktree", "--cwd", cooee.env["HOME"], "--", "cat"
    )
    cooee.configure('worktree.setup = "echo no such package; exit 4"')
    assert "exited with 4: no such package" in cooee.fails("run", "--worktree", "--", "cat")
    (hook := cooee.project / ".git/hooks/post-checkout").write_text(
        "#!/bin/sh\ncat gate &\necho no lfs; exit 1".replace("gate", f"{cooee.project}/gate")
    )
    hook.chmod(0o755)
    release = cooee.gate()
    cooee.configure("")
    session, _ = start(cooee)
    assert "post-checkout hook failed: no lfs" in session["warnings"][0]
    cooee("rm", session["id"])
    release()
    hook.unlink()
    cooee.configure(f'worktree.setup = "echo > {cooee.project}/gate; sleep 1000"')
    client = cooee.background("run", "--worktree", "--", "cat")
    (cooee.project / "gate").read_text()
    client.kill()
    cooee("daemon", "stop")
    assert git("branch").split() == ["*", "main"] and git("worktree", "list").count("\n") == 1
    assert cooee.json("ls") == []
