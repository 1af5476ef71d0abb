"""Claude Code's permissions, as asks."""

import pytest

from cooee import CooeeError

ANSWER = '"do": "answer"'


def test_a_write_and_an_edit_show_their_diffs(replay):
    played = replay("claude/edits")
    path = played.project / "notes.txt"
    for verb, diff, written in [
        ("Create", "@@ -0,0 +1,2 @@\n+one\n+two", "one\ntwo\n"),
        ("Edit", "@@ -1,2 +1,2 @@\n one\n-two\n+2", "one\n2\n"),
        ("Overwrite", "@@ -1,2 +1,2 @@\n one\n-2\n+three", "one\nthree\n"),
    ]:
        [ask] = played.play_to(ANSWER).open_asks
        assert (ask["question"], ask["detail"]) == (f"{verb} notes.txt?", diff)
        path.write_text(written)
        played.play_through(ANSWER)
    assert [ask["state"] for ask in played.play().asks] == ["answered"] * 3


@pytest.mark.parametrize("landed", [True, False])
def test_identical_permissions_are_settled_one_each(replay, landed):
    """Claude does not say which of the two a key answered, so a denial may be for the wrong one.
    The other's dialog then stays, and Claude says no more."""
    played = replay("claude/identical_permissions").play_to('"signal": "typed"')
    assert len(played.open_asks) == 2
    [remaining] = played.play_to(ANSWER).open_asks
    played.play_through('"op": "answer:', '"refused": null')
    played.play() if landed else played.wait(60)
    assert played.ask(remaining["id"])["state"] == ("answered" if landed else "unconfirmed")
    assert [ask["answer"] for ask in played.asks if ask["answered_by"] == "terminal"] == ["Allow"]


@pytest.mark.parametrize(("verb", "state"), [("interrupt", "idle"), ("stop", "stopped")])
def test_ending_the_turn_withdraws_its_ask(replay, verb, state):
    played = replay(f"claude/in_a_dialog_{verb}")
    [ask] = played.play_to(f'"do": "{verb}"').open_asks
    assert played.play().ask(ask["id"])["state"] == "withdrawn"
    assert (played.state, played.session["pid"] is None) == (state, verb == "stop")
    assert [(it["prompt"], it["outcome"]) for it in played.turns] == [("touch it", "interrupted")]
    with pytest.raises(CooeeError, match="was withdrawn"):
        played.answer(ask["id"], "yes")


def test_an_answer_with_no_sign_of_it_is_unconfirmed_until_the_tool_runs(replay):
    played = replay("claude/permission").play_through('"op": "answer:')
    played.wait(4.9)
    assert [ask["state"] for ask in played.asks] == ["delivering"]
    played.wait(0.2)
    assert [ask["state"] for ask in played.asks] == ["unconfirmed"]
    assert [ask["state"] for ask in played.play().asks] == ["answered"]
