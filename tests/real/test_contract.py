"""What holds for every agent with an adapter, tried on each of the real ones."""

import itertools
import json
import threading

import pytest

from cooee.agents import REAL
from cooee.client import events
from cooee.system import processes
from tests.support.home import wait_for_exit
from tests.support.model import Reply, say


@pytest.fixture(params=["claude", "codex", "pi"])
def agent(request):
    return request.getfixturevalue(request.param)


def turns(cooee, session):
    return [
        (each["prompt"], each["answer"], each["outcome"]) for each in cooee.client.turns(session)
    ]


def test_turns_and_exact_prompts(cooee, agent, model):
    first, second = "--first prompt, with @nothing", "Second:\n\n  indented 界 \\ $HOME"
    model.on(first, say("One."))
    model.on(second, say("Two."))
    session = agent.start(first)
    record = cooee.wait(session, "done")
    assert (record["agent"], record["note"]) == (agent.name, None) and record["conversation"]
    assert cooee.client.send(session, second) == {"status": "submitted", "note": None}
    cooee.wait(session, "done")
    assert turns(cooee, session) == [(first, "One.", "completed"), (second, "Two.", "completed")]
    assert [text for text in model.texts() if text in (first, second)] == [first, second]
    cooee.shows(session, "Two.")


def test_an_interrupt_and_an_api_error(cooee, agent, model):
    model.on("ramble on", say("Well.\n\n", gate=threading.Event()))
    model.on("break down", Reply("scripted failure", status=400))
    session = agent.start("ramble on")
    model.wait(lambda: True)
    cooee.wait(session, "working")
    cooee("interrupt", session)
    cooee.wait(session, "idle")
    cooee("send", session, "break down")
    assert "scripted failure" in cooee.wait(session, "failed")["summary"]
    assert [outcome for _, _, outcome in turns(cooee, session)] == ["interrupted", "failed"]


def test_a_leading_bang_runs_nothing(cooee, agent, model):
    session = agent.start()
    assert cooee("send", session, "!touch ran") == "submitted"
    cooee.wait(session, "done")
    assert "!touch ran" in map(str.strip, model.texts()) and not (cooee.project / "ran").exists()


def test_a_permission_outlives_the_daemon_and_a_prompt_waits_for_it(cooee, agent, model):
    model.on("make the file", agent.guarded("echo once >> made"), say("Made."))
    session = agent.start("make the file")
    [ask] = cooee.open_asks()
    assert ask["kind"] == "permission" and "echo once >> made" in ask["detail"]
    assert cooee("send", session, "afterwards") == "queued"
    cooee.kill_daemon()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    cooee.wait(session, "done")
    assert (cooee.project / "made").read_text() == "once\n"
    assert [prompt for prompt, _, _ in turns(cooee, session)] == ["make the file", "afterwards"]
    assert len(cooee.client.asks(all=True)) == 1


def test_the_last_option_denies(cooee, agent, model):
    model.on("make the file", agent.guarded("touch made"))
    session = agent.start("make the file")
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], choices=[len(ask["options"])])["state"] == "answered"
    cooee.wait(session, "done")
    assert not (cooee.project / "made").exists()


def test_the_agents_own_dialog_closes_the_ask(cooee, agent, model):
    model.on("make the file", agent.guarded("touch made"))
    session = agent.start("make the file")
    [ask] = cooee.open_asks()
    agent.allow_at(cooee.terminal("attach", session))
    assert cooee.settled(ask)["answered_by"] == "terminal"
    cooee.wait(session, "done")
    assert (cooee.project / "made").exists()


def test_a_question(cooee, agent, model):
    model.on("ask me now", agent.question("Which colour?", ["Red", "Blue"]))
    session = agent.start("ask me now")
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["question"], ask["options"]) == (
        "question",
        "Which colour?",
        ["Red", "Blue"],
    )
    assert cooee("answer", ask["id"], "--choice", "2") == "answered: Blue"
    cooee.wait(session, "done")
    assert "Blue" in model.results()[0]


def test_a_next_step(cooee, agent, model):
    model.on("wrap it up", say("Done.\n\n[taste] Which name?\n- Ada\n- Bea"))
    session = agent.start("wrap it up")
    [ask] = cooee.open_asks()
    assert "[irreversible]" in json.dumps(model.requests[0])
    assert cooee("answer", ask["id"], "--choice", "2") == "answered: Bea"
    cooee.wait(session, "done")
    assert model.texts().count("Bea") == 1


def test_a_draft_survives_a_prompt_from_elsewhere(cooee, agent, model):
    session = agent.start()
    terminal = cooee.terminal("attach", session)
    terminal.shows(agent.prompt_mark)
    terminal.type("half a thought")
    terminal.shows("half a thought")
    if cooee("send", session, "from afar") == "submitted":
        cooee.wait(session, "done")
    terminal.type("\r")
    cooee.until(lambda: len(cooee.client.turns(session)) == 2)
    assert {prompt for prompt, _, _ in turns(cooee, session)} == {"half a thought", "from afar"}


def test_left_on_the_empty_prompt_opens_the_view(cooee, agent, model):
    terminal = cooee.terminal(agent.name, *agent.arguments)
    [session] = cooee.until(cooee.client.sessions)
    cooee.wait(session["id"], "idle")
    terminal.shows(agent.prompt_mark)
    terminal.type("b\x1b[Da")
    terminal.shows("ab")
    terminal.type("\r")
    cooee.wait(session["id"], "done")
    cooee.until(lambda: not cooee.client.call("view/screen", session=session["id"])["changing"])
    terminal.type("\x1b[D")
    terminal.shows("Your conversation moved to the background")
    assert turns(cooee, session["id"])[0][0] == "ab"


def test_stop_leaves_no_process(cooee, agent, model):
    session = agent.start()
    started = processes.descendants(cooee.client.session(session)["holder_pid"])
    cooee("stop", session)
    for process in started:
        wait_for_exit(process)
    assert cooee.client.session(session)["state"] == "stopped"


def test_adopting_continues_a_conversation_and_never_beside_its_writer(cooee, agent, model):
    model.on("remember this", say("Remembered."))
    first = cooee.wait(agent.start("remember this"), "done")
    assert "in use by pid" in cooee.fails("adopt", first["conversation"])
    assert f"cooee attach {first['id']}" in cooee("adopt")
    cooee("rm", first["id"])
    [found] = cooee.json("adopt")
    assert (found["agent"], found["title"]) == (agent.name, "remember this")
    session = cooee("adopt", found["conversation"][:-3])
    record = cooee.wait(session, "idle")
    assert (record["origin"], record["name"]) == ("adopt", "remember this")
    cooee("send", session, "and now")
    assert cooee.wait(session, "done")["conversation"] == first["conversation"]
    assert {"remember this", "and now"} <= set(model.texts())


@pytest.mark.parametrize("columns", [45, 160])
def test_a_question_in_passing_is_no_ask_at_any_width(cooee, agent, model, columns):
    model.on("carry on", say("Shall I continue? (y/n)\n\n", gate=(gate := threading.Event())))
    command = [agent.name, *agent.arguments]
    start = {"cwd": str(cooee.project), "env": cooee.env, "size": [columns, 30]}
    session = cooee.client.call("session/start", command=command, **start)["id"]
    cooee.wait(session, "idle")
    after = cooee.client.call("daemon/status")["seq"]
    cooee("send", session, "carry on")
    model.wait(lambda: True)
    cooee.wait(session, "working")
    gate.set()
    cooee.shows(session, "(y/n)")
    states = []
    with cooee.wire() as server:
        for frame in events.read(server, after):
            states += [frame.event.state] if frame.event.NAME == "session_changed" else []
            if "done" in states:
                break
    assert [state for state, _ in itertools.groupby(states)][-2:] == ["working", "done"]
    assert set(states) <= {"idle", "working", "done"} and cooee.client.asks(all=True) == []


def test_a_reason_to_deny_reaches_the_model(cooee, agent, model):
    model.on("make the file", agent.guarded("touch made"))
    agent.start("make the file")
    assert cooee("answer", cooee.open_asks()[0]["id"], "use another name").startswith("answered")
    model.wait(lambda: "use another name" in json.dumps(model.requests[-1]))
    assert not (cooee.project / "made").exists()


def test_stop_in_a_dialog_needs_no_sigkill(cooee, agent, model):
    model.on("make the file", agent.guarded("touch made"))
    session = agent.start("make the file")
    cooee.open_asks()
    assert cooee.client.stop(session)["exit_code"] == 143 and not (cooee.project / "made").exists()


def test_a_worktree_of_a_trusted_repository_asks_nothing(cooee, agent, model):
    script = (
        "git init -q && git -c user.name=t -c user.email=t@example.com commit --allow-empty -qm x"
    )
    cooee.wait(cooee.sh(script), "done")
    record = cooee.wait(
        cooee.start(agent.name, prompt="say hello", worktree=True), "done", "waiting"
    )
    assert record["state"] == "done" and record["worktree"]["path"] in json.dumps(
        model.requests[-1]
    )


def test_with_no_terminal_a_use_that_is_no_conversation_goes_to_the_agent(cooee, agent):
    assert REAL[agent.name].tested in cooee(agent.name, "--version")
