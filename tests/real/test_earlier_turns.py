"""A conversation that cooee takes up has its earlier turns in the log."""

import subprocess
import threading

import pytest

from tests.real.chat import Chat
from tests.real.pi import shell
from tests.support.model import bash, call, say

RUN = {"claude": bash, "pi": shell, "codex": lambda command: call("exec_command", cmd=command)}


@pytest.mark.parametrize("name", RUN)
def test_an_adopted_conversations_log_is_what_cooee_would_have_kept(request, cooee, model, name):
    fields = "prompt", "origin", "outcome", "answer"
    model.on("first words", RUN[name]("echo hi"), say("First answer."))
    (chat := request.getfixturevalue(name).chat("first words")).done()
    chat.send("second words", say("Never.", gate=threading.Event()))
    chat.reached_model("second words")
    cooee("interrupt", chat.id)
    cooee.wait(chat.id, "idle")
    conversation = chat.turn("third words", say("Third answer."))["conversation"]
    outcomes = ["completed", "interrupted", "completed"]
    if name == "claude":
        a_prompt_joins_a_turn(cooee, chat)
        outcomes += ["joined", "completed"]
    kept, times = chat.turns(*fields), chat.turns("started_at")
    assert [outcome for _, _, outcome, _ in kept] == outcomes
    cooee("rm", chat.id)

    chat = Chat(cooee, model, cooee("adopt", conversation))
    assert chat.turns(*fields) == kept and "First answer." in cooee("log", chat.id)
    assert chat.turns("started_at") == pytest.approx(times, abs=60)
    cooee.wait(chat.id, "idle")
    assert cooee.client.call("view/detail", session=chat.id)["recap"] == []
    chat.turn("fourth words", say("Fourth answer."))
    assert chat.turns(*fields) == [*kept, ("fourth words", "person", "completed", "Fourth answer.")]
    if name == "pi":
        what_is_said_outside_between_two_sessions_is_added_once(cooee, model, chat, conversation)


def a_prompt_joins_a_turn(cooee, chat):
    cooee.gate()
    chat.send("wait a bit", bash("cat gate"))
    with open(cooee.project / "gate", "w"):  # which returns once the command reads it
        chat.send("and this too")
    chat.done()


def what_is_said_outside_between_two_sessions_is_added_once(cooee, model, chat, conversation):
    before = chat.turns("prompt")
    cooee("stop", chat.id)
    plain = ["pi", "--session", conversation, "-p", "from outside"]
    subprocess.run(plain, env=cooee.env, cwd=cooee.project, stdin=subprocess.DEVNULL, check=True)
    chat = Chat(cooee, model, cooee("adopt", conversation))
    cooee.wait(chat.id, "idle")
    cooee.kill_daemon()
    chat.turn("last words")
    assert chat.turns("prompt") == [*before, "from outside", "last words"]
