"""An agent's own commands, and a switch of conversation, leave a line with the turn before."""

import json

from cooee.core.session.between_turns import SWITCHED
from cooee.core.signals import Post, Quiet


def tell(played, event, **fields):
    played.signal(Post("/news", json.dumps({"event": event, **fields})))


def lines(played):
    return [turn["afterwards"] for turn in played.turns]


def test_a_command_that_the_agent_does_not_know_leaves_none(replay):
    played = replay("codex/permission").play()
    played.send("/nonsense", raw=True)
    assert lines(played) == [[]]
    played.carry_out("prompt")
    assert lines(played) == [["/nonsense"]]
    played.signal(Quiet(), kept=False)
    played.wait(2)
    played.carry_out("look_at_command")
    assert lines(played) == [[]]


def test_one_that_is_tried_twice_leaves_one_and_one_that_becomes_a_prompt_none(replay):
    played = replay("pi/permission").play()
    key = played.send("!ls\n" + "x" * 300, raw=True)
    tell(played, "busy", id=key)
    played.wait(2)
    tell(played, "ran", id=key)
    shortened = "!ls " + "x" * 196 + "…"
    assert lines(played) == [[shortened]]
    tell(played, "ran", id=played.send("/review", raw=True))
    tell(played, "prompt", text="/review")
    assert lines(played) == [[shortened], []]


def test_a_switch_at_the_terminal_leaves_a_line_and_a_reload_does_not(replay):
    played = replay("pi/permission").play()
    for _ in ("/new", "/reload"):
        tell(played, "ready", text="/another.jsonl")
        assert lines(played) == [[SWITCHED]]
