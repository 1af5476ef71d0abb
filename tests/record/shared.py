"""Scenarios that are recorded of more than one agent."""

import threading

from tests.support.model import say


def held_prompts(cooee, agent, model, *arguments):
    """One prompt comes while it starts, one in a turn, and one in a dialog."""
    model.on("ramble on", say("First.", gate := threading.Event()))
    model.on("make the file", agent.guarded("touch made"), say("Second."))
    model.on("afterwards", say("Third."))
    session = agent.start("ramble on", *arguments)
    model.wait(lambda: True)
    cooee.until(lambda: cooee.client.turns(session))
    assert cooee("send", session, "make the file") == "queued"
    gate.set()
    cooee.open_asks()
    assert cooee("send", session, "afterwards") == "queued"
    agent.allow_at(cooee.terminal("attach", session))
    cooee.until(
        lambda: [each["outcome"] for each in cooee.client.turns(session)][2:] == ["completed"]
    )
    cooee.wait(session, "done", "idle")
