"""What the agents keep differently on a Mac."""

import fcntl
import json
import os
import pwd
import shutil
import subprocess

import pytest

from cooee.agents.claude import guards, registry
from cooee.system import managed_preferences, processes


@pytest.mark.slow
def test_the_owner_of_a_codex_threads_lock_is_the_codex_that_has_it_open(tmp_path, on_darwin):
    (lock := tmp_path / "thread-writer-locks/t.lock").parent.mkdir()
    codex = shutil.copy(shutil.which("cat"), tmp_path / "codex-aarch64-apple-darwin")
    code = "import sys; from cooee.agents.codex.rollouts import writer; print(writer('t', {'CODEX_HOME': sys.argv[1]}))"
    with open(lock, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert on_darwin(code, tmp_path) == "0"
        with (
            subprocess.Popen([codex], stdin=subprocess.PIPE),
            subprocess.Popen([codex], stdin=subprocess.PIPE, stderr=file) as owner,
        ):
            assert on_darwin(code, tmp_path) == str(owner.pid)


@pytest.mark.slow
def test_claudes_registry_gives_a_date_and_a_reused_pid_has_another(tmp_path):
    env, pid = {"CLAUDE_CONFIG_DIR": str(tmp_path), "PATH": os.defpath}, os.getpid()
    (tmp_path / "sessions").mkdir()
    started = processes.start_time_as_ps_prints_it(pid, env | {"TZ": "NPT-5:45"})
    for written, writer in ((started, pid), ("Wed Aug 26 17:07:24 2020", None), ("soon", pid)):
        entry = {"sessionId": "talk", "procStart": written}
        (tmp_path / f"sessions/{pid}.json").write_text(json.dumps(entry))
        assert registry.writer("talk", env) == writer


@pytest.mark.parametrize("whose", ["", pwd.getpwuid(os.getuid()).pw_name], ids=["machine", "user"])
def test_a_managed_profile_guards_claudes_shell(tmp_path, monkeypatch, whose):
    monkeypatch.setattr(managed_preferences, "FOLDER", tmp_path)
    (folder := tmp_path / whose).mkdir(exist_ok=True)
    (folder / "com.example.other.plist").touch()
    assert not guards.exist(["claude"], str(tmp_path), [])
    (folder / "com.anthropic.claudecode.plist").touch()
    assert guards.exist(["claude"], str(tmp_path), [])
