"""When Codex and pi are given a prompt, and how long they have to take it."""

import pytest

from cooee.core.signals import Status

SERVER, PLAIN, PI = "codex/held_prompts", "codex/held_prompts_with_no_app_server", "pi/held_prompts"
TAKEN = [("ramble on", "completed"), ("make the file", "completed"), ("afterwards", "completed")]
NOT_TAKEN = {
    SERVER: "Codex has not taken it; a hook may have blocked it; look with `cooee peek`",
    PLAIN: "it was typed, but Codex has not taken it; look with `cooee peek`",
    PI: "pi has not taken it; look with `cooee peek`",
}
OLD_TIMERS = {SERVER: "confirm", PLAIN: "confirm_typed", PI: "take:prompt-1"}  # of release b1f9012

each_way = pytest.mark.parametrize("name", [SERVER, PLAIN, PI])


def turns(played):
    return [(turn["prompt"], turn["outcome"]) for turn in played.turns]


def hand_over(played, name):
    """Plays until the agent has the first prompt, and has yet to begin its turn."""
    played.play_until(lambda: played.prompt("prompt-1")[0] == "typed")
    if name == SERVER:
        played.play_through("queuedSubmission")
    assert (played.prompt("prompt-1")[0], played.turns) == ("typed", [])
    return played


def report(played, state):
    played.signal(Status(f"state={state}"))


@each_way
def test_a_prompt_is_held_while_it_starts_in_a_turn_and_in_a_dialog(replay, name):
    def is_held(key, note):
        played.wait(3600)
        return played.prompt(key) == ("queued", note) and not played.orders

    played = replay(name).play_through('"signal"')
    if name == PI:  # whose silence has a note of its own
        assert played.prompt("prompt-1") == ("queued", "it is still starting")
    else:
        assert is_held("prompt-1", "it is still starting")
    key = played.find('"do": "send"')["key"]
    played.play_through('"do": "send"')
    assert played.prompt(key) == ("queued", "it is in the middle of a turn")
    key = played.find('"do": "send"')["key"]
    played.play_through('"do": "send"')
    assert is_held(key, "it is waiting for an answer")
    assert turns(played.play()) == TAKEN


@each_way
def test_a_prompt_from_the_middle_of_a_turn_gets_its_own_however_long_that_takes(replay, name):
    played = replay(name)
    key = played.find('"do": "send"')["key"]
    played.play_through('"do": "send"').wait(3600)
    assert played.prompt(key) == ("queued", "it is in the middle of a turn")
    assert turns(played) == [("ramble on", "running")]
    answers = [None] * 3 if name == PLAIN else ["First.", "Second.", "Third."]
    assert [turn["answer"] for turn in played.play().turns] == answers
    assert turns(played) == TAKEN


@each_way
def test_a_prompt_that_is_not_taken_fails_after_fifteen_seconds(replay, name):
    played = hand_over(replay(name), name)
    played.wait(14.9)
    assert played.prompt("prompt-1")[0] == "typed"
    played.wait(0.2)
    assert (played.prompt("prompt-1"), played.turns) == (("failed", NOT_TAKEN[name]), [])


def test_one_that_fails_is_taken_out_of_codexs_queue(replay):
    played = hand_over(replay(SERVER), SERVER)
    played.wait(16)
    line = played.live.adapter.memory.server.outbox
    calls = [each["method"] for each in line.sent + line.waiting]
    assert calls[-2:] == ["thread/queue/start", "thread/queue/delete"]


def test_the_time_starts_once_codex_has_named_it_since_only_then_can_it_be_taken_back(replay):
    played = replay(SERVER).play_to("queuedSubmission")
    played.wait(3600)
    assert played.prompt("prompt-1")[0] == "typed"
    played.play_through("queuedSubmission").wait(16)
    assert played.prompt("prompt-1")[0] == "failed"


@pytest.mark.parametrize("name", [SERVER, PI])
def test_the_time_does_not_run_in_a_dialog_and_starts_again_after_it(replay, name):
    played = hand_over(replay(name), name)
    played.wait(10)
    report(played, "blocked:kind=permission")
    played.wait(3600)
    assert (played.state, played.prompt("prompt-1")[0]) == ("waiting", "typed")
    report(played, "idle")
    played.wait(14.9)
    assert played.prompt("prompt-1")[0] == "typed"
    played.wait(0.2)
    assert played.prompt("prompt-1") == ("failed", NOT_TAKEN[name])


def test_codexs_report_of_a_dialog_holds_a_prompt_before_there_is_an_ask(replay):
    played = replay(SERVER).play()
    report(played, "blocked:kind=permission")
    key = played.send("one more", key="late")
    assert (played.prompt(key), played.open_asks) == (("queued", "it is waiting for an answer"), [])


def test_for_plain_codex_a_dialog_shows_that_the_prompt_was_taken(replay):
    played = hand_over(replay(PLAIN), PLAIN)
    report(played, "blocked:kind=permission")
    played.wait(3600)
    assert (played.state, played.prompt("prompt-1")[0]) == ("waiting", "submitted")


@each_way
@pytest.mark.parametrize("taken", [True, False])
def test_a_prompt_that_the_first_release_left_typed_is_confirmed_or_times_out(replay, name, taken):
    played = hand_over(replay(name), name)
    with played.live.change(deliver=False):
        timers = played.live.session.timers
        timers[OLD_TIMERS[name]] = timers.pop("confirm:prompt-1")
    played.restart()
    if taken:
        played.play_until(lambda: played.turns)
        played.wait(3600)
        assert played.prompt("prompt-1")[0] == "submitted"
    else:
        played.wait(14)
        assert played.prompt("prompt-1")[0] == "typed"
        played.wait(17)  # the time may start again when the old timer ends
        assert played.prompt("prompt-1") == ("failed", NOT_TAKEN[name])
    assert OLD_TIMERS[name] not in played.live.session.timers
