"""Permissions, questions and plans of the real Claude Code, answered from either side."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cooee import CooeeError
from tests.support.model import bash, call, say, together

DOWN = "\x1b[B"


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": f"about {label}"} for label in labels]
    return {"question": text, "header": "Pick", "multiSelect": multiple, "options": options}


def test_a_permission_is_answered_after_the_daemon_was_killed(cooee, claude, model):
    model.on("make the file", bash("echo once >> made.txt"), say("It is made."))
    session = cooee(
        "run", "--prompt", "make the file", "--", "claude", "--permission-mode", "manual"
    )
    assert cooee("wait", session, "--for", "waiting") == "waiting"
    assert "echo once >> made.txt" in cooee("asks")
    [before], [ask] = cooee.json("ls"), cooee.json("asks")
    assert (before["name"], before["agent"]) == ("make the file", "claude")

    cooee.kill_daemon()
    assert cooee("answer", ask["id"], "--choice", "1") == "answered: Allow once"

    cooee("wait", session, "--for", "done")
    assert (cooee.project / "made.txt").read_text() == "once\n"
    assert cooee.json("ls")[0]["pid"] == before["pid"]
    [turn] = cooee.json("log", session)
    assert (turn["prompt"], turn["origin"]) == ("make the file", "person")
    assert (turn["answer"], turn["outcome"]) == ("It is made.", "completed")
    terminal = cooee.terminal("attach", session, size=(120, 40))
    terminal.shows("It is made.")
    terminal.until(lambda: terminal.text() == cooee.client.peek(session))
    assert "Claude Code v" in terminal.text()
    cooee.wait(session, "idle")


def test_a_denial_carries_its_reason_and_a_late_answer_is_told_who_won(cooee, claude, model):
    model.on("tidy up", bash("touch unwanted"))
    session = claude.start("tidy up")
    [ask] = cooee.open_asks()
    assert cooee("answer", ask["id"], "not on Fridays") == "answered: Deny: not on Fridays"
    assert "already answered by cli: Deny: not on" in cooee.fails(
        "answer", ask["id"], "--choice", "1"
    )
    cooee.wait(session, "done")
    assert "not on Fridays" in model.results()[0]
    assert not (cooee.project / "unwanted").exists()


def test_of_two_answers_at_once_one_wins(cooee, claude, model):
    model.on("race it", bash("touch raced"))
    session = claude.start("race it")
    [ask] = cooee.open_asks()

    def answer(text):
        try:
            return cooee.client.answer(ask["id"], text)["answer"]
        except CooeeError as error:
            return error

    with ThreadPoolExecutor() as pool:
        winner, loser = sorted(
            pool.map(answer, ["yes", "no"]), key=lambda each: not isinstance(each, str)
        )
    assert f"already answered by api: {winner}" in str(loser)
    cooee.wait(session, "done")
    assert (cooee.project / "raced").exists() == (winner == "Allow once")


def test_allow_for_this_session_holds_and_edits_no_settings(cooee, claude, model):
    model.on("run it twice", bash("python3 -c 'print(41)'"), bash("python3 -c 'print(41)'"))
    session = claude.start("run it twice")
    [ask] = cooee.open_asks()
    assert ask["options"] == ["Allow once", "Allow for this session", "Deny"]
    assert ask["questions"][0]["hints"][1].startswith("Bash(python3")
    cooee.client.answer(ask["id"], choices=[2])
    cooee.wait(session, "done")
    assert model.results() == ["41", "41"]
    assert len(cooee.client.asks(all=True)) == 1
    assert not list(cooee.project.rglob("settings*.json"))


def test_a_write_and_an_edit_show_their_diffs(cooee, claude, model):
    path = str(cooee.project / "notes.txt")
    model.on(
        "keep notes",
        call("Write", file_path=path, content="one\ntwo\n"),
        call("Edit", file_path=path, old_string="one\ntwo", new_string="one\n2"),
        call("Write", file_path=path, content="one\nthree\n"),
    )
    session = claude.start("keep notes")
    for verb, diff in [
        ("Create", "@@ -0,0 +1,2 @@\n+one\n+two"),
        ("Edit", " one\n-two\n+2"),
        ("Overwrite", "@@ -1,2 +1,2 @@\n one\n-2\n+three"),
    ]:
        [ask] = cooee.open_asks()
        assert (ask["question"], ask["detail"]) == (f"{verb} {path}?", diff)
        assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    cooee.wait(session, "done")
    assert Path(path).read_text() == "one\nthree\n"


def test_a_long_command_is_shortened_in_the_list_and_whole_one_step_away(cooee, claude, model):
    command = "touch long\n# " + "x" * 20_000 + " the end"
    model.on("a long one", bash(command))
    session = claude.start("a long one")
    [ask] = cooee.open_asks()
    assert ask["shortened"] and ask["detail"].endswith("[shortened]")
    assert cooee.json("asks", ask["id"])["detail"] == command
    assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    cooee.wait(session, "done")


def test_a_form_takes_several_choices_and_free_text(cooee, claude, model):
    form = [
        question("Which toppings?", "Ham", "Salt, pepper", multiple=True),
        question("Which size?", "S", "L"),
    ]
    model.on("order lunch", call("AskUserQuestion", questions=form))
    session = claude.start("order lunch")
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["options"]) == ("question", ["Ham", "Salt, pepper"])
    assert [each["multiple"] for each in ask["questions"]] == [True, False]
    assert "--answers" in cooee.fails("answer", ask["id"], "--choice", "1")
    cooee("answer", ask["id"], "--answers", json.dumps([["Ham", "Salt, pepper"], ["enormous"]]))
    cooee.wait(session, "done")
    [result] = model.results()
    assert re.search(r'Ham, \\?"Salt, pepper', result) and "enormous" in result


def test_a_plan_is_sent_back_with_feedback_and_then_approved(cooee, claude, model):
    session = claude.start("think first", "--permission-mode", "plan")
    cooee.wait(session, "done")
    plan = Path(re.search(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(model.requests[-1]))[0])
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("# Plan\n\n1. Do it")
    model.on("show the plan", call("ExitPlanMode"), call("ExitPlanMode"))
    cooee.client.send(session, "show the plan")
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["detail"]) == ("permission", "# Plan\n\n1. Do it")
    assert cooee.client.answer(ask["id"], "add tests")["answer"] == "Keep planning: add tests"
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    cooee.wait(session, "done")
    refused, approved = model.results()
    assert "add tests" in refused and "approved" in approved


def test_an_answer_at_the_terminal_closes_the_ask_while_the_command_still_runs(
    cooee, claude, model
):
    finish = cooee.gate()
    model.on("wait for it", bash("cat gate > passed"))
    session = claude.start("wait for it")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    claude.choose(terminal, "1. Yes", "1")
    assert cooee.settled(ask)["answered_by"] == "terminal"
    assert cooee.client.session(session)["state"] == "working"
    assert "already answered by terminal" in cooee.fails("answer", ask["id"], "no")
    finish()
    cooee.wait(session, "done")
    assert cooee.settled(ask)["answer"] == "Allow"


@pytest.mark.parametrize(
    ("reply", "keys", "answer"),
    [
        (bash("touch x"), "\x1b", "Deny"),
        (call("AskUserQuestion", questions=[question("Which?", "Yes", "Blue")]), "2", "Blue"),
    ],
)
def test_the_record_says_what_was_answered_at_the_terminal(
    cooee, claude, model, reply, keys, answer
):
    model.on("go on then", reply)
    session = claude.start("go on then")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    claude.choose(terminal, "1. Yes", keys)
    cooee.wait(session, "done", "idle")
    record = cooee.settled(ask)
    assert (record["state"], record["answer"], record["answered_by"]) == (
        "answered",
        answer,
        "terminal",
    )


def test_an_answer_from_elsewhere_closes_the_dialog_of_one_who_started_attached(
    cooee, claude, model
):
    model.on(
        "ask me",
        call("AskUserQuestion", questions=[question("Which colour?", "Red", "Blue")]),
        say("Noted."),
    )
    terminal = cooee.terminal("claude", "--permission-mode", "manual", "ask me")
    terminal.shows("about Blue")
    [ask] = cooee.open_asks()
    terminal.type(DOWN)
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    terminal.shows("Noted.")
    assert "Red" in model.results()[0]


@pytest.fixture
def outside(cooee):
    """Files that Claude must ask to read, which it does for all of them at once."""
    (folder := cooee.folder / "outside").mkdir()
    for name in "abc":
        (folder / name).write_text(f"secret {name}")
    return lambda name: call("Read", file_path=str(folder / name))


def test_stacked_permissions_each_get_their_own_answer(cooee, claude, model, outside):
    model.on("read three", together(*map(outside, "abc")))
    session = claude.start("read three")
    asks = {ask["question"][-2]: ask["id"] for ask in cooee.open_asks(3)}
    for name, text in (("b", "not b"), ("c", "yes"), ("a", "not a")):
        assert cooee.client.answer(asks[name], text)["state"] == "answered"
    cooee.wait(session, "done")
    results = "\n".join(model.results())
    assert "secret c" in results and "not a" in results and "not b" in results
    assert "secret a" not in results and "secret b" not in results


def test_identical_permissions_are_settled_one_each(cooee, claude, model, outside):
    model.on("read twice", together(outside("a"), outside("a")))
    session = claude.start("read twice")
    cooee.open_asks(2)
    terminal = cooee.terminal("attach", session)
    claude.choose(terminal, "1 of 2", "1")
    [remaining] = cooee.open_asks(1)
    cooee.client.answer(remaining["id"], "once is enough")
    cooee.wait(session, "done", "waiting")
    denied = (
        any("once is enough" in result for result in model.results())
        if not cooee.client.asks()
        else False
    )
    records = {ask["id"]: ask for ask in cooee.client.asks(all=True)}
    # Claude does not say which of the two the key answered, so a denial may not have landed.
    assert records[remaining["id"]]["state"] == "unconfirmed" or denied
    assert [ask["answer"] for ask in records.values() if ask["answered_by"] == "terminal"] == [
        "Allow"
    ]


def delegate(model, *steps):
    model.on(
        "hand it over",
        call("Agent", description="sub", prompt="the sub task", subagent_type="general-purpose"),
        say("Started."),
    )
    model.on("the sub task", *steps, say("Sub done."))


def test_a_background_subagent_is_answered_with_nobody_attached(cooee, claude, model):
    finish = cooee.gate()
    delegate(model, bash("cat gate > passed"))
    session = claude.start("hand it over")
    [ask] = cooee.open_asks()
    assert ask["question"].startswith("Subagent general-purpose")
    assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    cooee.until(lambda: cooee.client.turns(session)[0]["outcome"] == "completed")
    assert cooee.client.session(session)["state"] == "working"
    finish()
    cooee.wait(session, "done")
    assert [turn["origin"] for turn in cooee.client.turns(session)] == ["person", "job"]


def test_a_background_subagents_dialog_shows_to_one_attached_and_either_side_answers(
    cooee, claude, model
):
    delegate(model, bash("touch first"), bash("touch second"), bash("touch third"))
    session = claude.start("hand it over")
    [first] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    claude.choose(terminal, "from the general-purpose agent", "1")
    assert cooee.settled(first)["answered_by"] == "terminal"
    for name, text in (("second", "yes"), ("third", "no")):
        terminal.until(
            lambda name=name: f"touch {name}" in (shown := terminal.text()) and "❯ 1. Yes" in shown
        )
        [ask] = cooee.open_asks()
        assert "attach for the rest" in cooee.fails("answer", ask["id"], "a reason")
        assert cooee.client.answer(ask["id"], text)["state"] == "answered"
    cooee.wait(session, "done")
    assert sorted(path.name for path in cooee.project.iterdir()) == ["first", "second"]


def test_an_agent_cannot_grant_a_permission(cooee, claude, model):
    model.on("go ahead", bash("touch granted"))
    claude.start("go ahead")
    [ask] = cooee.open_asks()
    other = cooee.sh(f"env -u COOEE_SESSION cooee answer {ask['id']} yes; echo status $?")
    assert "inside a session cannot answer a permission" in cooee.shows(other, "status 1")
    assert cooee.client.asks()[0]["state"] == "open"
