"""Each real agent's model gets a prompt's images as images."""

import threading

import pytest

from tests.support import pictures
from tests.support.model import say


@pytest.fixture(params=["claude", "codex", "pi"])
def agent(request):
    return request.getfixturevalue(request.param)


def seen(model):
    return [(kind, pictures.corner(data)) for kind, data in model.images()]


def test_images_reach_the_model(cooee, agent, model):
    cooee.configure("hibernate_after_secs = 1")
    (cooee.project / "a photo.jpg").write_bytes(pictures.photo("red", (1200, 1600), noisy=True))
    for colour in ("green", "blue"):
        (cooee.project / f"{colour}.png").write_bytes(pictures.screenshot(colour))
    chat = agent.chat()
    cooee("pin", chat.id)  # so that it stays awake
    text = "What is wrong here?\n```\nIt looks like old.png"
    assert cooee.json("send", chat.id, text, "--image", "a photo.jpg", "--image", "green.png") == {
        "status": "submitted",
        "note": None,
    }
    chat.done()
    assert sorted(colour for _, colour in seen(model)) == ["green", "red"]
    assert ("image/jpeg", "red") in seen(model) and any(text in each for each in model.texts())
    assert chat.turns("prompt", "images") == [(text, 2)]
    alone_and_sent_in_a_turn_across_a_kill(cooee, chat, model)
    to_one_that_sleeps(cooee, chat, model)
    if agent.name == "pi":
        cooee.client.send(chat.id, "/model mock/mock-thinker", raw=True)
        cooee.shows(chat.id, "Model: mock-thinker")
        assert "model takes no images" in cooee.fails("send", chat.id, "x", "--image", "blue.png")


def alone_and_sent_in_a_turn_across_a_kill(cooee, chat, model):
    chat.send("think long", say("Thought.", gate := threading.Event()))
    chat.reached_model("think long")
    assert cooee("send", chat.id, "", "--image", "blue.png") == "queued"
    cooee.kill_daemon()
    gate.set()
    chat.done()
    assert [colour for _, colour in seen(model)][2:] == ["blue"]
    assert chat.turns("prompt", "images")[1:] == [("think long", 0), ("", 1)]


def to_one_that_sleeps(cooee, chat, model):
    """The same image again, with a text that could swallow the mention of it."""
    cooee("unpin", chat.id)
    cooee.until(lambda: chat.record()["hibernated"])
    cooee("pin", chat.id)
    assert cooee("send", chat.id, text := 'Why does @"x fail', "--image", "blue.png") == "submitted"
    chat.done()
    assert [colour for _, colour in seen(model)][2:] == ["blue", "blue"]
    assert chat.turns("prompt", "images")[3:] == [(text, 1)]
