"""Codex's start-up screens, and the loss of its app-server."""

import pytest

from cooee import CooeeError


def turns(played):
    return [(turn["prompt"], turn["answer"]) for turn in played.turns]


def test_the_trust_screen_is_an_ask_and_holds_the_first_prompt(replay):
    played = replay("codex/trust_screen").play_to('"signal": "clients"')
    played.wait(3600)
    [ask] = played.open_asks
    assert (ask["kind"], played.state) == ("screen", "waiting")
    assert played.prompt("prompt-1") == ("queued", "it is waiting for an answer")
    assert turns(played.play()) == [("once trusted", "OK")] and not played.open_asks


def test_the_login_screen_is_an_ask(replay):
    played = replay("codex/login_screen").play()
    [ask] = played.open_asks
    assert (ask["kind"], ask["source"], played.state) == ("screen", "screen", "waiting")


def test_with_no_app_server_it_says_why_and_refuses_what_would_run_as_a_command(replay):
    played = replay("codex/held_prompts_with_no_app_server").play_to('"do": "send"')
    assert "did not start (it exited with status 9)" in played.session["note"]
    with pytest.raises(CooeeError, match="--raw"):
        played.send("!touch ran", key="refused")
    assert "done" in played.play().states


def test_a_lost_app_server_is_a_crash(replay):
    played = replay("codex/lost_app_server").play_through("cooee/lost")
    [(purpose, order)] = played.orders
    assert (purpose, order.stop, order.urgent) == ("abort", True, True)
    played.play()
    assert [ask["state"] for ask in played.asks] == ["withdrawn"]
    assert (played.state, played.session["note"]) == ("done", None)
    assert turns(played) == [("make the file", None), ("Continue where you left off.", "OK")]
