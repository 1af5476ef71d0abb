"""Sessions get the desktop's login, and so its keychain, whoever started the daemon."""

import json
import plistlib
import subprocess
from pathlib import Path

import psutil
import pytest

from cooee.system.login_session import is_better
from tests.support.darwin import DESKTOP, NEXT_DESKTOP, SSH


def holders_environment(cooee, login, **more):
    """Of a session that is started in this login."""
    session = cooee("run", "--", "cat", env={"DARWIN_LOGIN": login, **more})
    return psutil.Process(cooee.client.session(session)["holder_pid"]).environ()


def doctor_over_ssh(cooee):
    found = json.loads(cooee.run("doctor", "--json", env={"DARWIN_LOGIN": SSH}).stdout)
    return [(it["verdict"], it["message"]) for it in found if it["check"] == "daemon"][1]


@pytest.mark.slow
def test_the_desk_takes_the_daemon_from_ssh_and_from_an_earlier_login(cooee):
    cooee("bridge", env={"DARWIN_LOGIN": SSH})
    verdict, message = doctor_over_ssh(cooee)
    assert verdict == "warning" and "cannot read the keychain" in message
    assert holders_environment(cooee, DESKTOP, COOEE_SESSION="inside")["DARWIN_LOGIN"] == SSH
    assert holders_environment(cooee, DESKTOP)["DARWIN_LOGIN"] == DESKTOP
    daemon = cooee.daemon_pid()
    assert holders_environment(cooee, SSH)["DARWIN_LOGIN"] == DESKTOP
    assert cooee.daemon_pid() == daemon and doctor_over_ssh(cooee)[0] == "ok"
    assert holders_environment(cooee, NEXT_DESKTOP)["DARWIN_LOGIN"] == NEXT_DESKTOP
    assert [bool(each["pid"]) for each in cooee.client.sessions()] == [True] * 4


@pytest.mark.slow
def test_a_terminal_takes_the_daemon_from_launchd(cooee):
    cooee("setup", "service")
    agent = Path(cooee.env["HOME"], "Library/LaunchAgents/cooee.daemon.plist")
    job = plistlib.loads(agent.read_bytes())
    env = {"HOME": cooee.env["HOME"], **job["EnvironmentVariables"]}
    subprocess.run(job["ProgramArguments"], env=env, check=True, capture_output=True)
    verdict, message = doctor_over_ssh(cooee)
    assert verdict == "warning" and "local network" in message
    assert "COOEE_SERVICE" not in holders_environment(cooee, DESKTOP)


def test_no_two_logins_take_the_daemon_from_each_other():
    ranked = [
        {"id": 9, "desktop": False, "service": False},
        {"id": 2, "desktop": True, "service": True},
        {"id": 2, "desktop": True, "service": False},
        {"id": 5, "desktop": True, "service": True},
    ]
    for i, ours in enumerate(ranked):
        assert [is_better(ours, theirs) for theirs in ranked] == [i > j for j in range(4)]
        assert is_better(ours, None) == ours["desktop"] and not is_better(None, ours)
