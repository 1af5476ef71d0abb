"""Claude Code at a usage limit, where it may wait by itself or open a menu."""

import pytest

from cooee.core.session import failures
from cooee.core.session.endings import CONTINUE
from cooee.core.signals import Clients, Status
from tests.replay.test_claude_sleep import hook, sleeps, write_transcript

OWN_WORDS = "Your claude.ai usage limit has reset. Continue the task you were working on."


def refusal(resets_at):
    quota = {"quotaLimits": {"resetsAt": resets_at}}
    return {"isApiErrorMessage": True, "apiError": "usage_limit_reached", **quota}


def meet_limit(played):
    """The record comes after the hook, and an earlier turn has left one too."""
    write_transcript(played, {"promptId": "earlier"}, refusal(1))
    hook(played, "UserPromptSubmit", prompt="more", prompt_id="this")
    hook(played, "StopFailure", error="rate_limit", prompt_id="this")
    assert not played.live.session.failure.decided
    write_transcript(played, {"promptId": "this"}, refusal(resets_at := played.clock.now + 3600))
    played.wait(0.3)
    return resets_at


@pytest.fixture
def played(replay):
    return replay("claude/permission").play()


@pytest.mark.parametrize("retries", [True, False])
def test_it_stays_awake_only_if_its_own_wait_is_the_only_one(played, retries):
    (played.folder / "cooee/config.toml").write_text(f"retry.usage_limit = {retries}".lower())
    resets_at = meet_limit(played)
    assert played.live.session.failure.retry_at == (resets_at + 2 if retries else None)
    assert sleeps(played) == retries


def test_if_claude_goes_on_first_ours_is_dropped(played):
    meet_limit(played)
    played.wait(3)
    with played.live.change():
        failures.retry(played.live.ledger)
    hook(played, "UserPromptSubmit", prompt=OWN_WORDS, prompt_id="next")
    played.carry_out("prompt", refused="stale")
    turn = played.live.ledger.turn
    assert (turn.prompt, turn.origin, played.live.session.failure) == (OWN_WORDS, "agent", None)
    assert (played.live.ledger.prompts, played.orders) == ([], [])


def test_the_menu_is_left_to_a_person_who_is_there_and_only_ever_gets_escape(played):
    played.signal(Clients(typing=1))
    meet_limit(played)
    played.signal(Status("state=blocked"))
    assert played.orders == []
    with played.live.change():
        failures.retry(played.live.ledger)
    closing = played.carry_out("close_menu")
    assert (closing.keys, closing.pastes, played.orders) == ("\x1b", [], [])
    played.signal(Status("state=error"))
    assert played.carry_out("prompt").pastes == [CONTINUE + " "]


@pytest.mark.parametrize("opens", [True, False])
def test_a_prompt_is_not_typed_while_the_menu_may_be_about_to_open(played, opens):
    meet_limit(played)
    played.send("Try this instead")
    played.wait(1)
    assert played.orders == []
    if opens:
        played.signal(Status("state=blocked"))
        played.carry_out("close_menu")
        played.signal(Status("state=error"))
    else:
        played.wait(2)
    assert played.carry_out("prompt").pastes == ["Try this instead "]


@pytest.mark.parametrize("refused", ["screen", "unread", None])
def test_escape_is_tried_again_for_a_menu_that_was_not_ready_but_not_for_ever(played, refused):
    meet_limit(played)
    played.signal(Status("state=blocked"))
    for _ in range(10):
        assert "Stop and wait" in played.carry_out("close_menu", refused).guard.screen
        assert played.orders == []
        played.wait(1.5)
    assert played.orders == []
