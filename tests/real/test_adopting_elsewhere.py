import json

import pytest

from tests.real.chat import Chat
from tests.support.model import say
from tests.support.repositories import Git


@pytest.fixture(params=["claude", "codex", "pi"])
def agent(request):
    return request.getfixturevalue(request.param)


def test_a_conversation_whose_tree_is_gone_goes_on_in_another_folder(cooee, agent, model):
    Git(cooee.project, cooee.env).init({"a": "one\n"})
    started = cooee("run", "--worktree", "--json", "--", agent.name, *agent.arguments)
    chat = Chat(cooee, model, cooee.wait(json.loads(started)["id"], "idle")["id"])
    chat.turn("remember this", say("Remembered."))
    assert cooee("rm", chat.id) == ""
    [found] = cooee.json("adopt")
    assert f"{found['conversation']} --cwd ." in cooee("adopt")
    assert "is gone; give another with --cwd" in cooee.fails("adopt", found["conversation"])
    chat = Chat(cooee, model, cooee("adopt", found["conversation"], "--cwd", "."))
    assert cooee.wait(chat.id, "idle", "waiting")["state"] == "idle"
    for prompt in ("and now", "after a stop"):
        model.requests.clear()
        chat.turn(prompt)
        assert {"remember this", "and now"} <= set(model.texts())
        cooee("stop", chat.id)
        if prompt == "and now":
            cooee("resume", chat.id)
            cooee.wait(chat.id, "idle")
    assert chat.turns("prompt") == ["remember this", "and now", "after a stop"]
