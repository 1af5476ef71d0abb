"""What holds for every agent with an adapter, tried on each of the real ones."""

import itertools
import json
import threading
from pathlib import Path

import pytest

from cooee.client import events
from cooee.system import processes
from tests.real.chat import Chat
from tests.real.features import shows, shows_absent
from tests.support.home import wait_for_exit
from tests.support.model import Reply, say

REPOSITORY = (
    "git init -q && git -c user.name=t -c user.email=t@example.com commit --allow-empty -qm x"
)


@pytest.fixture
def agent(each_agent):
    return each_agent


@shows("turns")
def test_prompts_in_a_worktree_of_a_trusted_repository(cooee, agent, model):
    first, second = "--first prompt, with @nothing", "Second:\n\n  indented 界 \\ $HOME"
    model.on(first, say("One."))
    model.on(second, say("Two."))
    cooee.wait(cooee.sh(REPOSITORY), "done")
    chat = Chat(cooee, model, cooee.start(agent.name, prompt=first, worktree=True))
    record = cooee.wait(chat.id, "done", "waiting")
    assert record["state"] == "done"
    assert record["worktree"]["path"] in json.dumps(model.requests[-1])
    assert (record["agent"], record["note"]) == (agent.name, None) and record["conversation"]
    assert cooee.client.send(chat.id, second) == {"status": "submitted", "note": None}
    chat.done()
    assert chat.turns("prompt", "answer", "outcome") == [
        (first, "One.", "completed"),
        (second, "Two.", "completed"),
    ]
    assert [text for text in model.texts() if text in (first, second)] == [first, second]
    cooee.shows(chat.id, "Two.")
    a_leading_bang_runs_nothing(cooee, chat, model)
    a_next_step(cooee, chat, model)
    stop_leaves_no_process(cooee, chat)


def a_leading_bang_runs_nothing(cooee, chat, model):
    assert cooee("send", chat.id, "!touch ran") == "submitted"
    folder = Path(chat.done()["cwd"])
    assert "!touch ran" in map(str.strip, model.texts()) and not (folder / "ran").exists()


@shows("next_steps")
def a_next_step(cooee, chat, model):
    ask = chat.ask("wrap it up", say("Done.\n\n[taste] Which name?\n- Ada\n- Bea"))
    assert "[irreversible]" in json.dumps(model.requests[0])
    assert cooee("answer", ask["id"], "--choice", "2") == "answered: Bea"
    chat.done()
    assert model.texts().count("Bea") == 1


def stop_leaves_no_process(cooee, chat):
    started = processes.descendants(chat.record()["holder_pid"])
    cooee("stop", chat.id)
    for process in started:
        wait_for_exit(process)
    assert chat.record()["state"] == "stopped"


@shows("interrupt")
def test_an_interrupt_an_api_error_and_adopting_the_conversation(cooee, agent, model):
    model.on("ramble on", say("Well.\n\n", gate=threading.Event()))
    chat = agent.chat("ramble on")
    chat.reached_model("ramble on")
    cooee.wait(chat.id, "working")
    cooee("interrupt", chat.id)
    cooee.wait(chat.id, "idle")
    chat.send("break down", Reply("scripted failure", status=400))
    assert "scripted failure" in cooee.wait(chat.id, "failed")["summary"]
    assert chat.turns("outcome") == ["interrupted", "failed"]
    first = chat.turn("remember this", say("Remembered."))
    adopting_continues_it_and_never_beside_its_writer(cooee, agent, model, first)


@shows("adopt", "one_writer")
def adopting_continues_it_and_never_beside_its_writer(cooee, agent, model, first):
    assert "in use by pid" in cooee.fails("adopt", first["conversation"])
    assert f"cooee attach {first['id']}" in cooee("adopt")
    cooee.client.remove(first["id"])
    [found] = cooee.json("adopt")
    assert (found["agent"], found["title"]) == (agent.name, "ramble on")
    chat = Chat(cooee, model, cooee("adopt", found["conversation"][:-3]))
    record = cooee.wait(chat.id, "idle")
    assert (record["origin"], record["name"]) == ("adopt", "ramble on")
    assert chat.turn("and now")["conversation"] == first["conversation"]
    assert {"remember this", "and now"} <= set(model.texts())


def test_dialogs_on_a_narrow_screen(cooee, agent, model):
    question = agent.question("Which colour?", ["Red", "Blue"])
    start = {"cwd": str(cooee.project), "env": cooee.env, "size": [45, 30]}
    record = cooee.client.call("session/start", command=[agent.name, *agent.arguments], **start)
    chat = Chat(cooee, model, cooee.wait(record["id"], "idle")["id"])
    a_question_in_passing_is_no_ask(cooee, chat)
    a_permission_outlives_the_daemon_and_a_prompt_waits_for_it(cooee, agent, chat)
    the_last_option_denies(cooee, agent, chat)
    a_reason_to_deny_reaches_the_model(cooee, agent, chat, model)
    a_question(cooee, chat, model, question)
    stop_in_a_dialog_needs_no_sigkill(cooee, agent, chat)
    assert not (cooee.project / "unwanted").exists()


def a_question_in_passing_is_no_ask(cooee, chat):
    after = cooee.client.call("daemon/status")["seq"]
    chat.send("carry on", say("Shall I continue? (y/n)\n\n", gate=(gate := threading.Event())))
    chat.reached_model("carry on")
    cooee.wait(chat.id, "working")
    gate.set()
    cooee.shows(chat.id, "(y/n)")
    states = []
    with cooee.wire() as server:
        for frame in events.read(server, after):
            states += [frame.event.state] if frame.event.NAME == "session_changed" else []
            if "done" in states:
                break
    assert [state for state, _ in itertools.groupby(states)][-2:] == ["working", "done"]
    assert set(states) <= {"idle", "working", "done"} and cooee.client.asks(all=True) == []


@shows("permissions")
def a_permission_outlives_the_daemon_and_a_prompt_waits_for_it(cooee, agent, chat):
    ask = chat.ask("make the file", agent.guarded("echo once >> made"), say("Made."))
    assert ask["kind"] == "permission" and "echo once >> made" in ask["detail"]
    assert cooee("send", chat.id, "afterwards") == "queued"
    cooee.kill_daemon()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    chat.done()
    assert (cooee.project / "made").read_text() == "once\n"
    assert chat.turns("prompt") == ["carry on", "make the file", "afterwards"]
    assert len(cooee.client.asks(all=True)) == 1


def the_last_option_denies(cooee, agent, chat):
    ask = chat.ask("try it once", agent.guarded("touch unwanted"))
    assert cooee.client.answer(ask["id"], choices=[len(ask["options"])])["state"] == "answered"
    chat.done()


@shows("reasons")
def a_reason_to_deny_reaches_the_model(cooee, agent, chat, model):
    ask = chat.ask("try it again", agent.guarded("touch unwanted"))
    assert cooee("answer", ask["id"], "use another name").startswith("answered")
    model.wait(lambda: "use another name" in json.dumps(model.requests[-1]))
    chat.done()


@shows("questions")
def a_question(cooee, chat, model, question):
    ask = chat.ask("ask me now", question)
    assert (ask["kind"], ask["question"]) == ("question", "Which colour?")
    assert ask["options"] == ["Red", "Blue"]
    assert cooee("answer", ask["id"], "--choice", "2") == "answered: Blue"
    chat.done()
    assert "Blue" in model.results()[-1]


def stop_in_a_dialog_needs_no_sigkill(cooee, agent, chat):
    chat.ask("one last try", agent.guarded("touch unwanted"))
    assert cooee.client.stop(chat.id)["exit_code"] == 143


def test_at_a_wide_terminal(cooee, agent, model):
    terminal = cooee.terminal(agent.name, *agent.arguments, size=(160, 30))
    [session] = cooee.until(cooee.client.sessions)
    chat = Chat(cooee, model, cooee.wait(session["id"], "idle")["id"])
    terminal.shows(agent.prompt_mark)
    a_question_in_passing_is_no_ask(cooee, chat)
    the_agents_own_dialog_closes_the_ask(cooee, agent, chat, terminal)
    a_draft_survives_a_prompt_from_elsewhere(cooee, chat, terminal)
    if agent.lacks("left_key"):
        left_is_the_agents_own(cooee, chat, terminal)
    else:
        left_opens_the_view_only_from_the_empty_prompt(cooee, agent, chat, terminal)


def the_agents_own_dialog_closes_the_ask(cooee, agent, chat, terminal):
    ask = chat.ask("make the file", agent.guarded("touch made"))
    agent.allow_at(terminal)
    assert cooee.settled(ask)["answered_by"] == "terminal"
    chat.done()
    assert (cooee.project / "made").exists()


def a_draft_survives_a_prompt_from_elsewhere(cooee, chat, terminal):
    before = len(chat.turns("prompt"))
    terminal.type("half a thought")
    terminal.shows("half a thought")
    if cooee("send", chat.id, "from afar") == "submitted":
        chat.done()
    terminal.type("\r")
    cooee.until(lambda: len(chat.turns("prompt")) == before + 2)
    assert set(chat.turns("prompt")[before:]) == {"half a thought", "from afar"}
    chat.done()


@shows("left_key")
def left_opens_the_view_only_from_the_empty_prompt(cooee, agent, chat, terminal):
    agent.type_in_a_burst(terminal, "z", "\x1b[Dq")
    agent.press(terminal, "qz", "\r")
    cooee.until(lambda: chat.turns("prompt", "outcome")[-1] == ("qz", "completed"))
    cooee.until(lambda: not cooee.client.call("view/screen", session=chat.id)["changing"])
    terminal.type("\x1b[D")
    terminal.shows("Your conversation moved to the background")


@shows_absent("left_key")
def left_is_the_agents_own(cooee, chat, terminal):
    cooee.until(lambda: not cooee.client.call("view/screen", session=chat.id)["changing"])
    before = cooee.client.peek(chat.id)
    terminal.type("\x1b[D")
    cooee.until(lambda: cooee.client.peek(chat.id) != before)
    assert "moved to the background" not in terminal.text()


def test_with_no_terminal_a_use_that_is_no_conversation_goes_to_the_agent(cooee, agent):
    assert agent.version() in cooee(agent.name, "--version")
