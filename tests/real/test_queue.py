"""Each real agent's queue is held, outlasts a stop, and is then sent once."""

import threading

import pytest

from tests.support.model import say


@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_held_prompts_outlast_an_interrupt_and_a_stop(request, cooee, model, name):
    for prompt in ("ramble on", "ramble again"):
        model.on(prompt, say("Well.\n\n", gate=threading.Event()))
    for prompt in ("third", "edited"):
        model.on(prompt, say("Done."))
    chat = request.getfixturevalue(name).chat("ramble on")
    chat.reached_model("ramble on")
    # An agent's prompts, since Claude would take the person's into its running turn.
    sending = (f"cooee send {chat.id} '{text}'" for text in ("ramble again", "second", "third"))
    cooee("wait", cooee.sh(" && ".join(sending)))
    assert cooee.client.interrupt(chat.id, hold=True)["held"] == 3
    assert "was interrupted" in cooee.fails("wait", chat.id)
    cooee("queue", chat.id, "--send", "1")
    chat.reached_model("ramble again")
    cooee("queue", chat.id, "--send", "2")
    assert cooee("wait", chat.id) == "done"
    cooee("stop", chat.id)
    cooee("queue", chat.id, "--edit", "1", "edited")
    cooee("queue", chat.id, "--send")
    assert cooee("wait", chat.id) == "done"
    assert chat.turns("prompt", "outcome") == [
        ("ramble on", "interrupted"),
        ("ramble again", "interrupted"),
        ("third", "completed"),
        ("edited", "completed"),
    ]
