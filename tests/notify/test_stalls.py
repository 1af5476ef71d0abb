"""That no alert came is shown by the next one being another."""

import pytest

from tests.notify.test_alerts import phone  # noqa: F401
from tests.support.teller import Teller

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("phone")]


def stalls(cooee, session):
    return [each["job"] for each in cooee.client.session(session)["stalls"]]


def test_a_turn_with_no_step_is_marked_and_raises_one_alert(cooee, inbox):
    cooee.configure("stall_after_secs = 0.5")
    session = (agent := Teller(cooee)).id
    cooee.sh(r"printf '\033]7501;state=working\033\\'; read _", name="tells no steps")
    message = inbox.take()
    assert (message["title"], message["body"]) == ("work has stalled", "Go")
    assert "[stalled]" in cooee("ls") and cooee.client.session(session)["state"] == "working"

    cooee.kill_daemon()
    assert stalls(cooee, session) == [None]
    agent.read("second")
    assert inbox.take()["body"] == "Read second"  # a stall of its own

    agent.post("PermissionRequest", tool_name="Read")
    assert inbox.take()["title"] == "work needs permission"
    # By the time that this job is found silent, the turn would have been too.
    cooee.client.call("process/start", session=session, command=["sleep", "999"])
    assert inbox.take()["title"] == "work has a silent job"
    assert stalls(cooee, session) == ["sleep 999"]


def test_a_silent_job_is_marked_once_and_a_server_never(cooee, inbox):
    cooee.configure("stall_after_secs = 0.5")
    session, speak = cooee.sh("read _", name="work"), cooee.gate()

    def job(*command):
        return cooee.client.call(
            "process/start", session=session, command=command, cwd=str(cooee.project)
        )["id"]

    job("tail", "-f", "/dev/null")
    quiet = job("sh", "-c", "cat gate; echo more; sleep 999")
    message = inbox.take()
    assert message["title"] == "work has a silent job" and "cat gate" in message["body"]
    assert "[silent job]" in cooee("ls") and len(stalls(cooee, session)) == 1

    speak()
    cooee.until(lambda: not stalls(cooee, session))
    job("sleep", "998")
    assert inbox.take()["body"] == "sleep 998" and stalls(cooee, session) == ["sleep 998"]
    states = {it["id"]: it["state"] for it in cooee.client.call("process/list")}
    assert states[quiet] == "running"
