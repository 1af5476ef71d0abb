import os
import subprocess
from pathlib import Path

import pytest

from cooee.system import processes, service
from tests.support.home import wait_for_exit

pytestmark = pytest.mark.slow


def git(cooee, *arguments):
    argv = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    return subprocess.check_output(argv, cwd=cooee.project, env=cooee.env, text=True)


def test_it_shows_and_asks_then_stops_and_removes_all_but_the_work(cooee, monkeypatch):
    home, state = Path(cooee.env["HOME"]), Path(cooee.paths.state)
    (home / ".bashrc").write_text("# mine\n")
    profile = (home / ".profile").read_text()
    cooee("setup", "shell", env={"SHELL": "/bin/bash"})  # which the user has since left
    cooee("setup", "pi")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    service.path().parent.mkdir(parents=True)
    service.path().touch()
    (fakes := cooee.folder / "fakes").mkdir()
    (fakes / "systemctl").symlink_to("/bin/true")
    cooee.env["PATH"] = f"{fakes}:{cooee.env['PATH']}"
    cooee.configure("keep_awake = false\n")
    (state / "notes.txt").write_text("mine")
    git(cooee, "init", "-q")
    git(cooee, "commit", "-q", "--allow-empty", "-m", "First")
    busy, idle = (cooee.start("cat", name=name, worktree=True) for name in ("busy", "idle"))
    trees = [Path(cooee.client.session(each)["worktree"]["path"]) for each in (busy, idle)]
    (trees[0] / "work.txt").write_text("not committed")
    cooee("job", "start", "--session", busy, "--", "sleep", "999")
    pids = [each[key] for each in cooee.client.sessions() for key in ("pid", "holder_pid")]
    running = [processes.identify(pid) for pid in (*pids, cooee.daemon_pid())]
    running += processes.marked("COOEE_SESSION", busy)

    assert "another terminal" in cooee.fails("uninstall", "--yes", env={"COOEE_SESSION": busy})
    unasked = cooee.run("uninstall", stdin="y\n")
    assert unasked.returncode == 1 and "--yes" in unasked.stderr
    for shown in ("stop busy", "1 job", trees[1], ".bashrc", "extensions/cooee", service.path()):
        assert str(shown) in unasked.stdout
    (declined := cooee.terminal("uninstall")).shows("Go on?")
    declined.type("\r")
    assert declined.exit_status() == 1
    assert all(each["pid"] for each in cooee.client.sessions()) and service.path().exists()

    (agreed := cooee.terminal("uninstall", size=(300, 30))).shows("Go on?")
    agreed.type("y\r")
    assert agreed.exit_status() == 0 and f"kept {trees[0]}" in agreed.text()
    for process in running:
        wait_for_exit(process)
    assert (trees[0] / "work.txt").exists() and not trees[1].exists()
    assert sorted(os.listdir(state)) == ["config.toml", "notes.txt", "worktrees"]
    assert [(home / name).read_text() for name in (".bashrc", ".profile")] == ["# mine\n", profile]
    assert not service.path().exists() and not os.listdir(home / ".pi/agent/extensions")
    assert not os.path.exists(cooee.paths.sockets)
    assert "nothing here" in cooee("uninstall") and not os.path.exists(cooee.paths.store)


def test_a_folder_that_cooee_never_ran_in_is_left_alone(cooee):
    (theirs := Path(cooee.paths.state, "sessions")).mkdir(parents=True)
    assert "nothing here" in cooee("uninstall", "--yes") and theirs.exists()


def test_with_yes_it_leaves_no_folder(cooee):
    cooee.start("cat")
    assert "Done." in cooee("uninstall", "--yes")
    assert not os.path.exists(cooee.paths.state)
