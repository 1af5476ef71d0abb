"""What becomes of the real Codex when its relay is killed."""

import os
import signal

import psutil
import pytest

from cooee.agents.codex import rollouts
from cooee.system import processes
from tests.support.home import kill, wait_for_exit


def test_a_relay_is_killed_with_an_answer_while_no_daemon_runs(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    record = cooee.client.session(session)
    [relay] = (
        each
        for each in psutil.Process(record["pid"]).children()
        if any(word.endswith("launcher.py") for word in each.cmdline())
    )
    server = rollouts.writer(record["conversation"], cooee.env)
    path = processes.arguments(server)[-1].removeprefix("unix://")
    real, started = os.path.realpath(path), processes.descendants(relay.pid)
    relay.suspend()
    try:
        answering = cooee.background("answer", ask["id"], "yes")
        cooee.until(lambda: cooee.client.call("ask/get", ask=ask["id"])["state"] == "delivering")
        kill(answering.pid)
        cooee("daemon", "stop")
    finally:
        kill(relay.pid)
    for process in started:
        wait_for_exit(process)
    assert not os.path.exists(real) and not os.path.exists(os.path.dirname(path))
    assert rollouts.writer(record["conversation"], cooee.env) is None

    cooee("daemon", "start")
    assert cooee.settled(ask)["state"] == "unconfirmed"
    assert cooee.wait(session, "done")["conversation"] == record["conversation"]
    assert model.texts()[-1] == "Continue where you left off."
    assert not (cooee.project / "made").exists()


@pytest.mark.parametrize("system", ["darwin"])
def test_an_app_server_that_outlives_the_rest_is_ended_for_a_resume(cooee, codex, model):
    """On macOS, which does not say who has the thread's lock."""
    session = codex.start("hello")
    record = cooee.wait(session, "done")
    server = processes.identify(rollouts.writer(record["conversation"], cooee.env))
    spared = {each.pid for each in processes.families([server])}
    rest = processes.families([processes.identify(record["pid"])], spare=spared)
    cooee("daemon", "stop")
    for process in rest[::-1]:  # the watchdog goes before the relay that it watches
        processes.send(process, signal.SIGKILL)
        wait_for_exit(process)
    assert rollouts.writer(record["conversation"], cooee.env) == server.pid
    cooee("resume", session)
    assert cooee.wait(session, "idle", "done")["pid"] and not processes.alive(server)
