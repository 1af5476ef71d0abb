"""Getting a prompt to Claude Code: what holds it, and how long Claude has to confirm it."""

import pytest

from cooee import CooeeError
from cooee.agents.claude.turns import SILENT
from cooee.agents.delivery import CONFIRM_WAIT, STARTING
from cooee.core.actor import AGENT
from cooee.core.signals import Ready, Status

TYPED = '"op": "prompt"', '"refused": null'
IN_DIALOG = "it is waiting for an answer"
NOT_TAKEN = "it was typed, but Claude Code has not taken it; look with `cooee peek`"
HOUR = 3600


def prompts(played):
    return [turn["prompt"] for turn in played.turns]


@pytest.fixture
def at_rest(replay):
    """After one turn, with nothing left to play."""
    return replay("claude/typed_prompt").play()


def test_a_prompt_waits_for_a_dialog_through_a_restart(replay):
    played = replay("claude/denial_with_a_prompt_waiting").play_through('"do": "send"')
    played.wait(HOUR)
    played.restart()
    assert played.prompt("prompt-2") == ("queued", IN_DIALOG)
    assert (played.session["queued"], played.orders) == (1, [])
    played.play()
    assert prompts(played) == ["touch it", "afterwards"]


def test_a_prompt_waits_for_a_dialog_that_may_be_about_to_open(replay):
    played = replay("claude/permission")
    played.drop_all("state=blocked")
    played.play_through('"PreToolUse"')
    key = played.send("afterwards")
    played.wait(0.9)
    assert (played.prompt(key), played.orders) == (("queued", None), [])
    played.wait(0.2)
    assert played.carry_out("prompt").pastes == ["afterwards "]


def test_a_prompt_that_is_not_confirmed_in_time_fails_and_lets_the_next_go(at_rest):
    first, second = at_rest.send("one"), at_rest.send("two")
    at_rest.carry_out("prompt")
    at_rest.wait(CONFIRM_WAIT - 0.1)
    assert (at_rest.prompt(first), at_rest.orders) == (("typed", None), [])
    at_rest.wait(0.2)
    assert at_rest.prompt(first) == ("failed", NOT_TAKEN)
    assert at_rest.prompt(second) == ("typing", None)
    assert at_rest.carry_out("prompt").pastes == ["two "]


def test_a_long_prompt_is_given_longer(at_rest):
    key = at_rest.send("x" * 50_000)
    at_rest.carry_out("prompt")
    at_rest.wait(CONFIRM_WAIT + 9)
    assert at_rest.prompt(key) == ("typed", None)
    at_rest.wait(2)
    assert at_rest.prompt(key) == ("failed", NOT_TAKEN)


def test_the_time_to_confirm_does_not_run_during_a_dialog(replay):
    played = replay("claude/permission").play_through("UserPromptSubmit")
    key = played.send("meanwhile")
    played.carry_out("prompt")
    played.play_to('"do": "answer"').wait(HOUR)
    assert played.prompt(key) == ("typed", None)
    played.play().wait(CONFIRM_WAIT - 5)
    assert played.prompt(key) == ("typed", None)
    played.wait(6)
    assert played.prompt(key) == ("failed", NOT_TAKEN)


def test_a_prompt_that_is_confirmed_too_late_is_still_its_senders_and_is_not_typed_again(replay):
    played = replay("claude/next_step_and_an_agents_prompt").play_through(*TYPED)
    played.wait(CONFIRM_WAIT + 1)
    assert played.prompt("prompt-2") == ("failed", NOT_TAKEN)
    played.play()
    assert [(it["prompt"], it["origin"]) for it in played.turns[1:]] == [("hello", "agent")]
    assert (played.state, played.orders) == ("done", [])


def test_if_claude_works_on_a_prompt_and_no_hook_comes_its_reports_confirm_it(replay):
    played = replay("claude/next_step_and_an_agents_prompt").play_through(*TYPED)
    played.drop_all('"route": "/hook"')
    played.play().wait(CONFIRM_WAIT + 1)
    assert (played.prompt("prompt-2"), played.session["note"]) == (("submitted", None), SILENT)
    assert [turn["outcome"] for turn in played.turns] == ["completed", "completed"]


@pytest.mark.parametrize("which", ["first", "second"])
def test_a_prompt_that_the_users_hook_blocks_fails_and_is_cleared_from_the_box(replay, which):
    """Claude then reports `idle`, or `done` if it has answered before."""
    played = replay(f"claude/blocked_prompt_{which}").play_to('"op": "clear"')
    played.wait(3)
    assert played.state == "failed" and "blocked" in played.session["summary"]
    outcomes = [(turn["prompt"], turn["outcome"]) for turn in played.play().turns]
    assert outcomes[-2:] == [("forbidden", "failed"), ("allowed", "completed")]


def test_an_agent_that_is_slow_to_start_and_to_acknowledge_gets_one_exact_turn(replay):
    played = replay("claude/slow_start").play_through('"do": "send"')
    played.wait(HOUR)
    assert (played.prompt("prompt-1"), played.orders) == (("queued", STARTING), [])
    played.play().wait(60)
    assert (prompts(played), played.state, played.orders) == (["exactly these words"], "done", [])


def test_a_draft_holds_a_prompt_until_it_is_gone(at_rest):
    key = at_rest.send("from afar")
    guard = at_rest.carry_out("prompt", refused="draft").guard
    assert (guard.draft, guard.still) == (False, True)
    assert at_rest.prompt(key) == ("queued", None)  # the box may only be half drawn
    at_rest.wait(60)
    assert at_rest.prompt(key) == ("queued", "a draft or a menu is in the way")
    assert at_rest.orders == []
    at_rest.signal(Ready())
    assert at_rest.carry_out("prompt").pastes == ["from afar "]


def test_an_order_that_is_stale_is_not_given_again_into_the_dialog_that_opened(at_rest):
    key = at_rest.send("from afar")
    at_rest.signal(Status("state=blocked:kind=permission"))
    at_rest.carry_out("prompt", refused="stale")
    assert (at_rest.prompt(key), at_rest.orders) == (("queued", IN_DIALOG), [])


def test_a_prompt_that_claude_does_not_read_fails(at_rest):
    key = at_rest.send("anyone there")
    at_rest.carry_out("prompt", refused="unread")
    state, note = at_rest.prompt(key)
    assert state == "failed" and "not reading its input" in note


@pytest.mark.parametrize("text", ["/clear", "  /model opus", "exit", "\u200b/clear"])
def test_a_command_needs_raw_and_the_person(at_rest, text):
    with pytest.raises(CooeeError, match="--raw"):
        at_rest.send(text)
    with pytest.raises(CooeeError, match="inside a session"):
        at_rest.send(text, raw=True, by=AGENT)
    assert (at_rest.session["queued"], at_rest.orders) == (0, [])


@pytest.mark.parametrize("only_report", ["state=blocked", "state=done"])
def test_with_no_hooks_a_later_report_confirms_a_prompt_never_seen_working(replay, only_report):
    """A busy machine gives these by chance."""
    played = replay("claude/hooks_disabled").play_through(*TYPED)
    assert (played.session["note"], played.prompt("prompt-1")) == (SILENT, ("typed", None))
    played.do(played.drop(only_report))
    assert (played.prompt("prompt-1"), prompts(played)) == (("submitted", None), ["touch it"])
