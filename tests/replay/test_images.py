"""A prompt never goes without its images."""

import pytest

from cooee import CooeeError
from cooee.core.model import Prompt
from cooee.core.session import endings
from cooee.core.signals import Post
from cooee.daemon.sessions import sending


def queue(played, text="Look"):
    (image := played.project / "image.png").touch()
    with played.live.change():
        prompt = Prompt(id="it", text=text, origin="person", images=(str(image),))
        sending.add_prompt(played.live, prompt)
    return image


def test_one_whose_image_was_deleted_fails_and_the_next_goes(replay):
    played = replay("claude/permission").play_to('"do": "answer"')
    image = queue(played)
    played.send("Next", key="next")
    image.unlink()
    played.wait(1)
    played.restart()
    assert played.prompt("it") == ("failed", "one of its images has been deleted; attach it again")
    assert played.prompt("next")[0] == "queued"


def test_claude_gets_it_only_once_its_turn_has_ended(replay):
    played = replay("claude/permission").play_to('"Stop"')
    played.wait(2)
    image = queue(played)
    played.restart()
    assert played.prompt("it") == ("queued", "it is in the middle of a turn") and not played.orders
    played.play()
    assert "".join(played.carry_out("prompt").pastes) == f'Look @"{image}" '


@pytest.mark.parametrize("text", ["/tmp is full", 'Why @"this'])
def test_claude_gets_them_first_where_the_text_would_spoil_them(replay, text):
    image = queue(played := replay("claude/permission").play(), text)
    assert "".join(played.carry_out("prompt").pastes) == f'@"{image}" {text} '


def test_claude_cannot_mention_every_path(replay):
    played = replay("claude/permission").play()
    with played.live.change():
        played.live.adapter.memory.folder = "/home/c#/cooee"
    with pytest.raises(CooeeError, match="with '#' in its path"):
        queue(played)


def test_a_turn_that_is_begun_again_after_a_crash_has_them(replay):
    played = replay("claude/permission").play_to('"do": "answer"')
    ledger = played.live.ledger
    with played.live.change():
        ledger.turn.images = (__file__,)
        endings.exited(ledger, 1)
        endings.start_over(ledger)
    assert [(it.text, it.images) for it in ledger.prompts] == [(ledger.turn.prompt, (__file__,))]


def test_codex_with_no_app_server_takes_none(replay):
    queue(played := replay("codex/permission"))
    played.signal(Post("/news", '{"method": "cooee/plain", "params": {"reason": "no"}}'))
    state, note = played.prompt("it")
    assert state == "failed" and "plain Codex can be sent no images" in note
    with pytest.raises(CooeeError, match="plain Codex can be sent no images"):
        queue(played)
