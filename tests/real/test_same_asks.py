"""Three real agents, each in its own worktree, ask to run the same command."""

import os
import signal
from pathlib import Path

from tests.real.chat import Chat
from tests.real.test_contract import REPOSITORY
from tests.support.home import kill
from tests.support.model import say
from tests.support.phone import Phone, request

COMMAND = "echo once >> made"


def test_one_key_or_one_button_answers_all_three(cooee, claude, codex, pi, model, inbox):
    cooee.wait(cooee.sh(REPOSITORY), "done")
    agents, chats = (claude, codex, pi), []
    for agent in agents:
        session = cooee.start(agent.name, *agent.arguments, name=agent.name, worktree=True)
        chats.append(Chat(cooee, model, cooee.wait(session, "idle")["id"]))

    def all_ask(time):
        for count, (agent, chat) in enumerate(zip(agents, chats, strict=True), 1):
            command = COMMAND if agent is pi else f"{COMMAND} # guarded"  # as pi's gate has it
            chat.send(f"{time} by {agent.name}", agent.guarded(command), say("Made."))
            asks = cooee.open_asks(count)
        return asks

    def made():
        return [(Path(chat.done()["cwd"]) / "made").read_text() for chat in chats]

    first, *others = all_ask("first")
    assert first["same"] == [each["id"] for each in others]
    view = cooee.terminal(size=(120, 40))
    view.shows("3 sessions: claude, codex, pi")
    view.type("1")
    view.shows("Answered for all 3")
    assert made() == ["once\n"] * 3

    # They are held while the person is at the desk, and so go out together.
    cooee.configure("notify.desk_secs = 3600")
    (phone := Phone(cooee)).call("device/subscribe", subscription=inbox.subscription)
    asks = all_ask("second")
    # An alert goes at most once, so this daemon must not begin to send it just before its death.
    os.kill(daemon := cooee.daemon_pid(), signal.SIGSTOP)
    cooee.configure("notify.desk_secs = 0")
    kill(daemon)
    cooee.client.asks()
    alert = next(it for it in iter(inbox.take, None) if "permission" in it["title"])
    assert all(ask["question"] in alert["body"] for ask in asks)
    assert "codex" in alert["body"] and "\npi: " in alert["body"]
    cooee.client.answer(asks[1]["id"], "no")
    status, reply, _ = request(phone.page + "act", body={"token": alert["actions"][0]["token"]})
    assert status == 200 and reply["partly"].startswith("Answered for 2 of 3. codex: ")
    assert made() == ["once\n" * 2, "once\n", "once\n" * 2]
