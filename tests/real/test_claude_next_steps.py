import json

import pytest

from cooee.core.asks.next_step import INSTRUCTION
from tests.support.model import say

ANSWER = "The rows are archived.\n\n[irreversible] Which table goes? Both are backed up.\n- `old_users`\n- Neither"


@pytest.fixture
def asked(cooee, claude, model):
    model.on("archive the rows", say(ANSWER))
    session = claude.start("archive the rows")
    cooee.wait(session, "done")
    [ask] = cooee.json("asks")
    return session, ask


def test_the_answer_to_a_tagged_question_is_the_next_prompt(cooee, model, asked):
    session, ask = asked
    assert (ask["kind"], ask["tag"], ask["options"]) == (
        "next_step",
        "irreversible",
        ["old_users", "Neither"],
    )
    assert INSTRUCTION.partition('"')[0] in json.dumps(model.requests[0])
    cooee.kill_daemon()
    assert cooee("answer", ask["id"], "--choice", "1") == "answered: old_users"
    cooee.wait(session, "done")
    assert model.texts().count("old_users") == 1
    first, second = cooee.json("log", session)
    assert (first["answer"], first["prose"]) == (ANSWER, "The rows are archived.")
    assert (first["card"]["question"], first["card"]["answer"]) == (
        "Which table goes?",
        "old_users",
    )
    assert (second["prompt"], second["origin"]) == ("old_users", "person")


def test_a_prompt_typed_at_the_terminal_answers_it_and_beats_a_queued_answer(cooee, asked):
    session, ask = asked
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯")
    terminal.type("keep both")
    terminal.shows("keep both")
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "delivering"
    terminal.type("\r")
    record = cooee.settled(ask)
    assert (record["answer"], record["answered_by"]) == ("keep both", "terminal")
    cooee.wait(session, "done")
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == [
        "archive the rows",
        "keep both",
    ]


def test_another_agent_cannot_answer_it_and_its_prompt_puts_it_back_in_the_prose(cooee, asked):
    session, ask = asked
    other = cooee.sh(f"cooee answer {ask['id']} -c 1; cooee send {session} hello")
    assert "cannot answer an [irreversible] step" in cooee.shows(other, "submitted")
    assert cooee.settled(ask)["state"] == "withdrawn"
    first = cooee.client.turns(session)[0]
    assert (first["card"], first["prose"]) == (None, ANSWER)


def test_dismiss_spends_no_turn(cooee, model, asked):
    session, ask = asked
    cooee("dismiss", ask["id"])
    assert (cooee.json("asks"), len(model.requests), cooee.client.session(session)["queued"]) == (
        [],
        1,
        0,
    )


def test_the_instruction_can_be_turned_off(cooee, claude, model):
    cooee.configure("next_step.instruct = false")
    cooee.wait(claude.start("say hello"), "done")
    assert "[outward]" not in json.dumps(model.requests)
