"""A tagged question at the end of Claude Code's answer, and all that can become of it."""

import pytest

from cooee import CooeeError
from cooee.core.actor import AGENT


def test_a_prompt_typed_at_the_terminal_answers_it_and_beats_a_queued_answer(replay):
    played = replay("claude/next_step_and_a_draft").play_through('"refused": "draft"')
    assert [ask["state"] for ask in played.asks] == ["delivering"]
    [ask] = played.play().asks
    assert (ask["answer"], ask["answered_by"]) == ("keep both", "terminal")
    assert [turn["prompt"] for turn in played.turns] == ["archive the rows", "keep both"]
    assert (played.session["queued"], played.state) == (0, "done")


def test_another_agent_can_neither_answer_an_irreversible_one_nor_send_a_prompt_past_it(replay):
    played = replay("claude/next_step_and_a_draft").play_to('"signal": "clients"')
    [ask] = played.open_asks
    with pytest.raises(CooeeError, match=r"cannot answer an \[irreversible\] step"):
        played.answer(ask["id"], choices=[1], by=AGENT)
    with pytest.raises(CooeeError, match=r"cannot send a prompt after an \[irreversible\]"):
        played.send("hello", by=AGENT)
    assert (played.ask(ask["id"])["state"], played.orders) == ("open", [])


def test_another_agents_prompt_puts_any_other_back_in_the_prose(replay):
    played = replay("claude/next_step_and_an_agents_prompt")
    [ask] = played.play_to('"do": "send"').open_asks
    assert played.turns[0]["prose"] == "The rows are archived."
    assert played.play().ask(ask["id"])["state"] == "withdrawn"
    assert played.prompt("prompt-2") == ("submitted", None)
    first = played.turns[0]
    assert (first["card"], first["prose"]) == (None, first["answer"])
    assert first["answer"].endswith("- Neither")


def test_an_answer_that_claude_never_takes_opens_it_again(replay):
    played = replay("claude/next_step_and_an_agents_prompt")
    [ask] = played.play_to('"do": "send"').open_asks
    played.answer(ask["id"], choices=[1])
    assert played.carry_out("prompt").pastes == ["old_users "]
    assert played.open_asks == []
    played.wait(60)
    assert [each["id"] for each in played.open_asks] == [ask["id"]]
