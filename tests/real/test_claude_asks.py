"""Permissions, questions and plans of the real Claude Code, answered from either side."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cooee import CooeeError
from tests.real.chat import Chat
from tests.real.claude import delegate
from tests.support.model import bash, call, say, together

DOWN, LEFT = "\x1b[B", "\x1b[D"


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


def test_answers_from_elsewhere(cooee, claude, model):
    chat = claude.chat()
    allow_for_this_session_holds_and_edits_no_settings(cooee, chat, model)
    an_agent_cannot_grant_and_a_denial_carries_its_reason(cooee, chat, model)
    of_two_answers_at_once_one_wins(cooee, chat)
    a_long_command_is_shortened_in_the_list_and_whole_one_step_away(cooee, chat)
    a_form_takes_several_choices_and_free_text(cooee, chat, model)
    stacked_permissions_each_get_their_own_answer(cooee, chat, model)
    an_allowed_write_is_made(cooee, chat)


def allow_for_this_session_holds_and_edits_no_settings(cooee, chat, model):
    ask = chat.ask("run it twice", *[bash("python3 -c 'print(41)'")] * 2)
    assert ask["options"] == ["Allow once", "Allow for this session", "Deny"]
    assert ask["questions"][0]["hints"][1].startswith("Bash(python3")
    cooee.client.answer(ask["id"], choices=[2])
    chat.done()
    assert model.results() == ["41", "41"]
    assert len(cooee.client.asks(all=True)) == 1
    assert not list(cooee.project.rglob("settings*.json"))


def an_agent_cannot_grant_and_a_denial_carries_its_reason(cooee, chat, model):
    ask = chat.ask("tidy up", bash("touch unwanted"))
    other = cooee.sh(f"env -u COOEE_SESSION cooee answer {ask['id']} yes; echo status $?")
    assert "inside a session cannot answer a permission" in cooee.shows(other, "status 1")
    assert cooee.client.asks()[0]["state"] == "open"
    assert cooee("answer", ask["id"], "not on Fridays") == "answered: Deny: not on Fridays"
    late = cooee.fails("answer", ask["id"], "--choice", "1")
    assert "already answered by cli: Deny: not on" in late
    chat.done()
    assert "not on Fridays" in model.results()[-1]
    assert not (cooee.project / "unwanted").exists()


def of_two_answers_at_once_one_wins(cooee, chat):
    ask = chat.ask("race it", bash("touch raced"))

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
    chat.done()
    assert (cooee.project / "raced").exists() == (winner == "Allow once")


def a_long_command_is_shortened_in_the_list_and_whole_one_step_away(cooee, chat):
    command = "touch long\n# " + "x" * 20_000 + " the end"
    ask = chat.ask("a long one", bash(command))
    assert ask["shortened"] and ask["detail"].endswith("[shortened]")
    assert cooee.json("asks", ask["id"])["detail"] == command
    assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    chat.done()


def a_form_takes_several_choices_and_free_text(cooee, chat, model):
    form = [
        question("Which toppings?", "Ham", "Salt, pepper", multiple=True),
        question("Which size?", "S", "L"),
    ]
    ask = chat.ask("order lunch", call("AskUserQuestion", questions=form))
    assert (ask["kind"], ask["options"]) == ("question", ["Ham", "Salt, pepper"])
    assert [each["multiple"] for each in ask["questions"]] == [True, False]
    assert "--answers" in cooee.fails("answer", ask["id"], "--choice", "1")
    cooee("answer", ask["id"], "--answers", json.dumps([["Ham", "Salt, pepper"], ["enormous"]]))
    chat.done()
    result = model.results()[-1]
    assert re.search(r'Ham, \\?"Salt, pepper', result) and "enormous" in result


def stacked_permissions_each_get_their_own_answer(cooee, chat, model):
    """Claude must ask to read files outside the project, which it does for all of them at once."""
    (folder := cooee.folder / "outside").mkdir()
    for name in "abc":
        (folder / name).write_text(f"secret {name}")
    chat.send("read three", together(*(call("Read", file_path=str(folder / it)) for it in "abc")))
    asks = {ask["question"][-2]: ask["id"] for ask in cooee.open_asks(3)}
    for name, text in (("b", "not b"), ("c", "yes"), ("a", "not a")):
        assert cooee.client.answer(asks[name], text)["state"] == "answered"
    chat.done()
    results = "\n".join(model.results()[-3:])
    assert "secret c" in results and "not a" in results and "not b" in results
    assert "secret a" not in results and "secret b" not in results


def an_allowed_write_is_made(cooee, chat):
    path = cooee.project / "notes.txt"
    ask = chat.ask("keep notes", call("Write", file_path=str(path), content="one\nthree\n"))
    assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    chat.done()
    assert path.read_text() == "one\nthree\n"


def test_a_plan_is_sent_back_with_feedback_and_then_approved(cooee, claude, model):
    chat = claude.chat("think first", "--permission-mode", "plan")
    chat.done()
    plan = Path(re.search(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(model.requests[-1]))[0])
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("# Plan\n\n1. Do it")
    ask = chat.ask("show the plan", call("ExitPlanMode"), call("ExitPlanMode"))
    assert (ask["kind"], ask["detail"]) == ("permission", "# Plan\n\n1. Do it")
    assert cooee.client.answer(ask["id"], "add tests")["answer"] == "Keep planning: add tests"
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    chat.done()
    refused, approved = model.results()
    assert "add tests" in refused and "approved" in approved


def test_at_a_narrow_terminal_that_started_it(cooee, claude, model):
    colour = call("AskUserQuestion", questions=[question("Which colour?", "Red", "Blue")])
    model.on("ask me", colour, say("Noted."))
    terminal = cooee.terminal("claude", *claude.arguments, "ask me", size=(45, 30))
    terminal.shows("about Blue")
    [ask] = cooee.open_asks()
    chat = Chat(cooee, model, ask["session"])
    an_answer_from_elsewhere_closes_the_dialog(cooee, chat, model, terminal, ask)
    a_key_closes_the_ask_while_the_command_still_runs(cooee, claude, chat, terminal)
    the_record_says_what_was_answered(cooee, claude, chat, terminal)
    left_leaves_only_from_the_empty_prompt(cooee, chat, terminal)


def an_answer_from_elsewhere_closes_the_dialog(cooee, chat, model, terminal, ask):
    terminal.type(DOWN)
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    terminal.shows("Noted.")
    assert "Red" in model.results()[0]
    chat.done()


def a_key_closes_the_ask_while_the_command_still_runs(cooee, claude, chat, terminal):
    finish = cooee.gate()
    ask = chat.ask("wait for it", bash("cat gate > passed"))
    claude.choose(terminal, "1. Yes", "1")
    assert cooee.settled(ask)["answered_by"] == "terminal"
    assert chat.record()["state"] == "working"
    assert "already answered by terminal" in cooee.fails("answer", ask["id"], "no")
    finish()
    chat.done()
    assert cooee.settled(ask)["answer"] == "Allow"


def the_record_says_what_was_answered(cooee, claude, chat, terminal):
    for reply, keys, answer in [
        (call("AskUserQuestion", questions=[question("Which?", "Yes", "Blue")]), "2", "Blue"),
        (bash("touch x"), "\x1b", "Deny"),
    ]:
        ask = chat.ask(f"go on to {answer}", reply)
        claude.choose(terminal, "1. Yes", keys)
        cooee.wait(chat.id, "done", "idle")
        it = cooee.settled(ask)
        assert (it["state"], it["answer"], it["answered_by"]) == ("answered", answer, "terminal")


def left_leaves_only_from_the_empty_prompt(cooee, chat, terminal):
    pid = chat.record()["pid"]
    terminal.type(f"z{LEFT}q")
    terminal.shows("qz")
    terminal.type("\r")
    cooee.until(lambda: chat.turns("prompt", "outcome")[-1] == ("qz", "completed"))
    chat.turn("typed once the keys have settled")
    terminal.type(LEFT)
    terminal.shows("Your conversation moved")
    terminal.type("q")
    assert terminal.exit_status() == 0
    assert not terminal.screen.alternate
    assert chat.record()["pid"] == pid


def test_a_background_subagent_is_answered_from_either_side(cooee, claude, model):
    finish = cooee.gate()
    commands = "cat gate > passed", "touch first", "touch second", "touch third"
    delegate(model, *map(bash, commands))
    chat = claude.chat("hand it over")
    with_nobody_attached_it_keeps_the_session_working(cooee, chat)
    finish()
    its_dialog_shows_to_one_attached(cooee, claude, chat)
    chat.done()
    assert {path.name for path in cooee.project.iterdir()} == {"gate", "passed", "first", "second"}
    assert chat.turns("origin") == ["person", "job"]


def with_nobody_attached_it_keeps_the_session_working(cooee, chat):
    [ask] = cooee.open_asks()
    assert ask["question"].startswith("Subagent general-purpose")
    assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    cooee.until(lambda: chat.turns("outcome")[0] == "completed")
    assert chat.record()["state"] == "working"


def its_dialog_shows_to_one_attached(cooee, claude, chat):
    [first] = cooee.open_asks()
    terminal = cooee.terminal("attach", chat.id)
    claude.choose(terminal, "from the general-purpose agent", "1")
    assert cooee.settled(first)["answered_by"] == "terminal"
    for name, text in (("second", "yes"), ("third", "no")):
        terminal.until(
            lambda name=name: f"touch {name}" in (shown := terminal.text()) and "❯ 1. Yes" in shown
        )
        [ask] = cooee.open_asks()
        assert ask["questions"][0]["only_options"]
        assert "attach for the rest" in cooee.fails("answer", ask["id"], "a reason")
        assert cooee.client.answer(ask["id"], text)["state"] == "answered"
