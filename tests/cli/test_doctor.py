import json
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cooee.agents import REAL
from cooee.system import service


def program(cooee, name, script):
    (folder := cooee.folder / "fakes").mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    cooee.env["PATH"] = f"{folder}:{cooee.env['PATH']}"


def test_the_tested_versions_are_the_pinned_ones():
    pinned = json.loads((Path(__file__).parents[1] / "real/package.json").read_text())
    assert {each.tested for each in REAL.values()} <= set(pinned["dependencies"].values())


@pytest.mark.slow
def test_it_names_each_fault_and_what_to_do(cooee, inbox):
    program(cooee, "claude", "echo '1.0.0 (Claude Code)'")
    program(cooee, "codex", f"echo codex-cli {REAL['codex'].tested}")
    program(cooee, "pi", "exit 1")
    cooee.configure(f'notify.urls = ["{inbox.url}"]\nkeep_awak = true')
    inbox.statuses = [500]
    cooee.run("notify", "test")
    done = cooee.run("doctor")
    assert done.returncode == 1
    for told in (
        "claude is 1.0.0, and 2.",
        "as tested",
        "reinstall pi",
        "did you mean keep_awake",
        "error=500",
    ):
        assert told in done.stdout


@pytest.mark.slow
@pytest.mark.also_on_darwin
def test_the_self_test_passes_and_leaves_nothing(cooee):
    for name in ("claude", "codex", "pi"):
        program(cooee, name, f"echo {REAL[name].tested}")
    (temp := cooee.folder / "temp").mkdir()
    found = json.loads(cooee("doctor", "--self-test", "--json", env={"TMPDIR": str(temp)}))
    assert [each["verdict"] for each in found if each["check"] == "self-test"] == ["ok"] * 3
    assert list(temp.iterdir()) == [] and cooee.json("ls") == []


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has launchd")
@pytest.mark.slow
def test_the_service_is_a_valid_unit_whose_command_starts_the_daemon(cooee):
    program(cooee, "systemctl", f'echo "$@" >> {cooee.project}/calls')
    assert "ExecStart=" in cooee("setup", "service")
    unit = Path(cooee.env["HOME"], ".config/systemd/user/cooee.service")
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    lines = [line.partition("=") for line in unit.read_text().splitlines()]
    words = " ".join(value for key, _, value in lines if key in ("Environment", "ExecStart"))
    subprocess.run(["sh", "-c", f"env -i {words}"], check=True, capture_output=True)
    assert cooee.json("daemon", "status")["pid"]
    cooee("setup", "service", "--undo")
    calls = (cooee.project / "calls").read_text()
    assert "enable --now cooee.service" in calls and "disable" in calls and not unit.exists()


def test_odd_paths_stay_whole_in_a_unit_and_a_launch_agent():
    argv, env = ['/a b/100%"x"/python', "start"], {"COOEE_HOME": "/<c>&d"}
    assert 'ExecStart="/a b/100%%\\"x\\"/python" "start"' in service.unit(argv, env)
    job = plistlib.loads(service.plist(argv, env).encode())
    assert (job["ProgramArguments"], job["RunAtLoad"]) == (argv, True)
    assert job["EnvironmentVariables"] == env | {"COOEE_SERVICE": job["Label"]}
