"""An agent's own job that listens on a port does not hold back the news that work is done."""

import sys

import pytest

from tests.support.model import bash, call

SERVER = "import socket, time\nport = socket.create_server(('127.0.0.1', 0))\ntime.sleep(999)"
START = {
    "claude": lambda command: bash(command, run_in_background=True),
    "codex": lambda command: call("exec_command", cmd=command, yield_time_ms=250),
}
FLAGS = {"claude": ("--allowedTools", "Bash"), "codex": ("--sandbox", "danger-full-access")}


@pytest.mark.parametrize("name", START)
def test_only_the_job_that_does_not_listen_is_waited_for_and_its_time_is_learned(
    request, cooee, model, name
):
    def news():
        [row] = cooee.client.call("view/rows")
        return row["news"]

    cooee.configure("auto_background_secs = 0.2")
    (cooee.project / "app.py").write_text(SERVER)
    finish, work = cooee.gate(), "sleep 0.3; cat gate"
    model.on("start both", START[name](f"{sys.executable} app.py"), START[name](work))
    chat = request.getfixturevalue(name).chat("start both", *FLAGS[name])
    chat.done()
    cooee.until(lambda: chat.record()["jobs"] == 2)
    assert news() is None
    finish()
    cooee.until(lambda: chat.record()["jobs"] == 1 and news() == "done")
    assert cooee.json("explain", "command", work)["slow"]
