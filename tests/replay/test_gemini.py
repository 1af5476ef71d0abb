"""Gemini CLI's keys and degraded states, on recordings."""

import json
from pathlib import Path

import pytest

from cooee import CooeeError
from cooee.agents.gemini import adapter, requests
from cooee.core.signals import Quiet, Typed

KEY = '"op": "key"'


def typed(played):
    return [order.keys for _, order in played.orders if order.keys]


def with_a_key_ordered(played):
    played.play_to(KEY).wait(0.3)
    return played


def look(played, refused=None, after=0.5):
    played.wait(after)
    played.carry_out("look", refused)


def test_the_hook_of_a_parallel_call_is_held_until_the_dialog_before_it_has_gone(replay):
    played = with_a_key_ordered(replay("gemini/parallel"))
    assert len(played.asks) == 1 and len(played.live.adapter.memory.asks.held) == 1
    played.do(played.drop(KEY))
    look(played, "screen")
    look(played)  # the first had met a screen that was half drawn
    assert len(played.asks) == 1 and not typed(played)
    look(played, "screen")
    look(played, "screen")
    assert [ask["state"] for ask in played.asks] == ["answered", "open"]


def test_a_dialog_that_has_had_no_key_is_not_taken_for_answered_while_it_is_being_drawn(replay):
    played = with_a_key_ordered(replay("gemini/parallel"))
    played.carry_out("key", "screen")
    for _ in range(5):
        look(played, "screen", after=0.2)
    assert [ask["state"] for ask in played.asks] == ["delivering"]


def test_nor_is_one_that_is_drawn_again_between_the_keys_of_an_answer(replay, monkeypatch):
    keys = requests.keys
    monkeypatch.setattr(requests, "keys", lambda *given: 2 * keys(*given))  # as for two questions
    played = with_a_key_ordered(replay("gemini/permission"))
    played.carry_out("key")
    for _ in range(5):
        look(played, "screen", after=0.2)
    assert [ask["state"] for ask in played.asks] == ["delivering"]
    look(played, after=0.2)
    played.carry_out("key")
    for _ in "ab":
        look(played, "screen")
    assert [(it["state"], it["answered_by"]) for it in played.asks] == [("answered", "api")]


def test_dialogs_that_no_daemon_has_put_in_order_are_left_to_the_terminal(replay):
    played = replay("gemini/parallel")
    posts = [played.drop('"route": "/dialog"') for _ in "ab"]
    played.play_to('"op": "reply"', f'"request": {posts[0]["seq"]},')
    for post in posts:
        played.do(post | {"held": False})
    played.wait(5)
    assert [(it["kind"], it["state"]) for it in played.asks] == [
        ("permission", "withdrawn"),
        ("screen", "open"),
    ]


def test_no_key_follows_the_persons_own_answer(replay):
    played = with_a_key_ordered(replay("gemini/permission"))
    played.signal(Typed())
    played.carry_out("key", "stale")
    for _ in "ab":
        played.wait(0.2)
        played.carry_out("look", "screen")
    played.wait(30)
    assert not typed(played) and played.asks[0]["answered_by"] == "terminal"


def test_a_key_that_has_no_effect_is_not_typed_again(replay):
    played = replay("gemini/permission").play_through(KEY)
    for _ in range(4):
        look(played, after=5)
        assert not typed(played)
    assert [(it["kind"], it["state"]) for it in played.asks] == [
        ("permission", "unconfirmed"),
        ("screen", "open"),
    ]


def test_a_choice_that_the_dialog_lacks_opens_the_ask_again(replay):
    played = with_a_key_ordered(replay("gemini/permission"))
    played.wait(10)
    played.carry_out("key", "screen")
    played.wait(1)
    assert played.state == "waiting"
    assert "pick another" in played.store.ask(played.asks[0]["id"]).failure


def test_silent_hooks_are_told_of_and_a_prompt_still_goes(replay):
    played = replay("gemini/permission")
    played.signal(Quiet(prompt_empty=True), kept=False)
    assert played.session["note"] is None and not played.orders
    played.wait(20)
    assert played.session["note"] == adapter.SILENT
    played.carry_out("busy", "screen")
    assert played.state == "idle" and played.carry_out("prompt").pastes == ["make the file "]
    for refused in (None, None, "draft"):
        played.wait(2)
        played.carry_out("enter", refused)
    played.carry_out("busy")
    assert (played.prompt("prompt-1")[0], played.state) == ("submitted", "working")


def test_enter_is_not_typed_again_until_gemini_has_read_the_first(replay):
    played = replay("gemini/permission").play_through('"op": "enter"', r'"\r"')
    for _ in range(3):
        played.wait(2)
        assert "\r" not in played.carry_out("enter", "unread").keys


def test_a_turn_that_ends_with_no_word_does_not_stay_working(replay):
    played = replay("gemini/permission").play_to('"route": "/tool"')
    played.signal(Quiet(prompt_empty=True), kept=False)
    played.wait(5)
    played.carry_out("at_rest")
    assert (played.state, played.turns[0]["outcome"]) == ("idle", "unknown")


def test_a_slash_command_needs_raw(replay):
    with pytest.raises(CooeeError, match="add --raw"):
        replay("gemini/permission").play().send("/clear")


@pytest.mark.parametrize(
    ("footer", "mode"),
    [
        (" plan Shift+Tab to manual", "plan"),
        (" Shift+Tab to accept edits", "default"),
        (None, "default"),
    ],
)
def test_a_mode_that_was_narrowed_at_the_terminal_stays_narrow(replay, footer, mode):
    command = ["gemini", "--yolo", "-m", "pro", "-i", "a prompt"]
    played = replay("gemini/permission", command=command).play()
    assert played.live.adapter.resumed(command, "id") == [*command[:4], "--resume", "id"]
    played.signal(Typed())
    if footer:
        Path(played.live.folder, "screen.txt").write_text(f"✦ YOLO\n────\n{footer}\n\n > ")
    resumed = played.live.adapter.resumed(command, "id")
    assert resumed == ["gemini", "-m", "pro", "--approval-mode", mode, "--resume", "id"]


@pytest.mark.parametrize(("entered", "sleeps"), [("/model", False), ("/help", True)])
def test_a_model_that_was_chosen_at_the_terminal_keeps_it_awake(replay, entered, sleeps):
    played = replay("gemini/permission").play()
    logged = {"sessionId": played.session["conversation"], "timestamp": "2100-01-01T00:00:00Z"}
    logs = played.home / ".gemini/tmp/project/logs.json"
    logs.write_text(json.dumps([logged | {"message": entered}]))
    played.wait(24 * 3600)
    assert any(order.stop for _, order in played.orders) == sleeps
