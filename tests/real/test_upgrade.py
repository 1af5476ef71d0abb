"""Real agents that the first release started go on under today's code."""

import pytest

from cooee import __version__
from tests.support import pictures, releases
from tests.support.model import say


@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_a_session_is_answered_attached_to_and_resumed(cooee, model, request, name):
    agent = request.getfixturevalue(name)
    model.on("make the file", agent.guarded("touch made"), say("It is made."))
    model.on("queued before", say("Taken after."))
    install = releases.Install(cooee, releases.from_git(releases.FIRST))
    session = install("run", "--prompt", "make the file", "--", name, *agent.arguments)
    before = install.wait(session, "waiting")
    [ask] = install.json("asks")
    assert install("send", session, "queued before") == "queued"
    assert install.json("daemon", "status")["version"] == "0.1.0"

    install.upgrade()
    assert install("answer", ask["id"], "--choice", "1").startswith("answered: ")
    assert install.json("daemon", "status")["version"] == __version__
    assert cooee.wait(session, "done")["holder_pid"] == before["holder_pid"]
    assert (cooee.project / "made").exists()
    (terminal := cooee.terminal("attach", session)).shows("Taken after.")
    terminal.type("\x1c")
    assert terminal.exit_status() == 0

    if name == "pi":  # whose old extension would send the text alone
        (cooee.project / "shot.png").write_bytes(pictures.screenshot("red"))
        assert "stop and resume it" in cooee.fails("send", session, "look", "--image", "shot.png")

    conversation = cooee.client.stop(session)["conversation"]
    cooee.client.resume(session)
    assert cooee.client.send(session, "and now")["status"] in ("submitted", "queued")
    after = cooee.wait(session, "done")
    assert (after["conversation"], after["pid"] != before["pid"]) == (conversation, True)
    said = ["make the file", "queued before", "and now"]
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == said
    # A prompt that joins Claude's running turn reaches the model among words of Claude's own.
    lines = (line.strip() for text in model.texts() for line in text.splitlines())
    assert [line for line in lines if line in said] == said
