"""Who may answer pi's dialogs, and the model that its next process gets."""

import json

import pytest

from cooee import CooeeError
from cooee.core.actor import AGENT
from cooee.core.asks import alerts
from cooee.core.signals import Exit, Post

FIRST = ["--provider", "a", "--model", "one", "--thinking", "off"]
LATER = ["--provider", "b", "--model", "two", "--thinking", "high"]


def tell(played, event, **fields):
    played.signal(Post("/news", json.dumps({"event": event, **fields})))


def dialog(replay, **fields):
    played = replay("pi/permission")
    message = played.find('"event": "dialog"')["json"]
    message.pop("in_tool", None)
    message.update({"kind": "select", "options": ["No", "Yes"]} | fields)
    return played.play_to('"do": "answer"'), played.open_asks[0]


def value(played):
    return json.loads(played.carry_out("line").body)[0]["value"]


@pytest.mark.parametrize("told", [{"in_tool": True}, {}])  # the extension of 0.1.0 does not tell
@pytest.mark.parametrize("kind", [{}, {"kind": "input", "options": []}])
def test_only_the_person_answers_while_a_tool_call_waits(replay, kind, told):
    played, ask = dialog(replay, **kind, **told)
    with pytest.raises(CooeeError, match="inside a session"):
        played.answer(ask["id"], "Yes", by=AGENT)
    assert played.open_asks and not played.orders
    played.answer(ask["id"], "Yes")
    assert value(played) == "Yes"


def test_any_other_dialog_is_open_to_an_agent(replay):
    played, ask = dialog(replay, in_tool=False)
    played.answer(ask["id"], choices=[2], by=AGENT)
    assert value(played) == "Yes"


@pytest.mark.parametrize("given", [{"text": "not that"}, {"text": "deny"}, {"reason": "no"}])
def test_words_are_not_taken_for_an_option(replay, given):
    played, ask = dialog(replay, in_tool=True)
    with pytest.raises(CooeeError, match="option"):
        played.answer(ask["id"], **given)


@pytest.mark.parametrize(("text", "offered"), [("ls?", ["No", "Yes"]), ("x" * 200 + "; rm", [])])
def test_an_alert_has_buttons_only_if_all_of_the_dialog_shows(replay, text, offered):
    _, ask = dialog(replay, in_tool=True, text=text)
    [alert] = alerts.standing({"session": None}, [ask])
    assert [each.option for each in alert.buttons] == offered


@pytest.mark.parametrize(
    ("told", "kept"),
    [([FIRST], ["--model", "one"]), ([FIRST, LATER], LATER), ([], [])],
)
def test_the_model_that_was_chosen_last_outlives_each_process(replay, told, kept):
    """With none told, as by the extension of 0.1.0, pi takes it from the conversation."""
    command = ["pi", "--model", "one"]
    played = replay("pi/permission", command=command)
    played.steps = [it for it in played.steps if it.get("json", {}).get("event") != "model"]
    for flags in told:
        tell(played, "model", flags=flags)
    played.play()
    for _ in range(2):
        played.signal(Exit(143))
        resumed = played.live.adapter.resumed(command, "file")
        assert resumed == ["pi", *kept, "--session", "file"]
        played.launch(resumed, {}, resumed=True)


def test_a_key_on_the_command_line_never_goes_to_another_provider(replay):
    command = ["pi", "--model", "one", "--api-key", "dummy"]
    played = replay("pi/permission", command=command)
    tell(played, "model", flags=FIRST)
    tell(played.play(), "model", flags=LATER)
    played.wait(86400)
    assert not played.orders
    assert played.live.adapter.resumed(command, "file") == [*command, "--session", "file"]
