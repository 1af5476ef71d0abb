"""OpenCode's adapter, where only cooee's own logic varies."""

import json

import pytest

from cooee import CooeeError
from cooee.agents.opencode import launching
from cooee.agents.opencode.adapter import SILENT
from cooee.core.signals import Post, Status

PERMISSION = "opencode/permission"
SHELL = {"action": "shell", "resources": ["a"], "tool": "shell", "input": {"command": "a | b"}}


def tell(played, event, **fields):
    played.signal(Post("/news", json.dumps({"event": event, **fields})))


def in_turn(replay):
    played = replay(PERMISSION).play_to('"event": "permission"')
    assert played.state == "working"
    return played


def sent(played):
    return json.loads(played.carry_out("line").body)


def test_with_no_plugin_it_says_so_and_its_own_reports_go_on(replay):
    played = replay(PERMISSION)
    played.signal(Status("state=idle"))
    played.wait(31)
    assert (played.state, played.session["note"]) == ("idle", SILENT)
    assert played.prompt("prompt-1") == ("queued", SILENT)
    played.signal(Status("state=working"))
    assert played.state == "working"
    played.signal(Status("state=blocked:kind=permission"))
    played.wait(3)
    assert [ask["kind"] for ask in played.open_asks] == ["screen"]
    played.signal(Status("state=idle"))
    assert (played.state, played.open_asks) == ("idle", [])
    tell(played, "ready")
    assert played.session["note"] is None


def test_a_plugin_that_loads_but_gets_no_events_is_silent_too(replay):
    played = replay(PERMISSION).play_through('"event": "ready"')
    played.signal(Status("state=working"))
    played.wait(31)
    assert (played.state, played.session["note"]) == ("working", SILENT)


def test_having_no_model_is_a_screen_ask(replay):
    played = replay(PERMISSION)
    tell(played, "model")
    tell(played, "ready")
    played.wait(3)
    [ask] = played.open_asks
    assert ask["kind"] == "screen" and "/connect" in ask["question"]
    tell(played, "model", text="a/b")
    assert not played.open_asks and played.prompt("prompt-1")[0] == "typed"


def test_a_usage_limit_has_its_reset(replay):
    session = replay("opencode/usage_limit").play().session
    assert session["failure"]["kind"] == "usage_limit"
    assert 0 <= session["failure"]["retry_at"] - session["limits"][0]["resets_at"] < 300


@pytest.mark.parametrize(
    "permission",
    [
        SHELL | {"tool": "execute"},
        SHELL | {"input": {}},
        SHELL | {"action": "external_directory"},
        SHELL | {"message": "This looks risky."},
        {"action": "edit", "resources": ["a"]},
    ],
)
def test_no_rule_is_offered_for_what_is_not_wholly_known(replay, permission):
    played = in_turn(replay)
    tell(played, "permission", id="p", folder=str(played.project), permission=permission)
    [ask] = played.live.asks.live.values()
    assert ask.subject.tool == "other" or ask.subject.reserved


def test_a_bare_denial_has_a_message_and_a_refused_answer_opens_the_ask_again(replay):
    played = in_turn(replay)
    tell(played, "permission", id="p", folder=str(played.project), permission=SHELL)
    [ask] = played.open_asks
    assert ask["detail"] == "a | b"
    played.answer(ask["id"], "no")
    [answer] = sent(played)
    assert (answer["decision"], answer["message"]) == ("reject", "The user denied this.")
    tell(played, "refused", id="p", kind="answer", text="no such route")
    played.wait(60)
    assert played.ask(ask["id"])["state"] == "open"


def test_a_form_is_answered_with_its_values(replay):
    played = in_turn(replay)
    options = [{"value": "r", "label": "Red"}, {"value": "b", "label": "Blue"}]
    fields = [
        {"key": "colours", "type": "multiselect", "options": options},
        {"key": "sure", "type": "boolean"},
        {"key": "name", "type": "string"},
    ]
    tell(played, "form", id="f", fields=fields)
    [ask] = played.open_asks
    with pytest.raises(CooeeError, match="takes its options"):
        played.answer(ask["id"], answers=[["Green"], ["No"], ["Ada"]])
    played.answer(ask["id"], answers=[["Red", "Blue"], ["No"], ["Ada"]])
    assert sent(played)[0]["answer"] == {"colours": ["r", "b"], "sure": False, "name": "Ada"}


def test_a_form_that_no_card_can_hold_is_a_screen_ask(replay):
    played = in_turn(replay)
    tell(played, "form", id="f", text="Sign in", fields=[{"key": "a", "type": "external"}])
    played.wait(3)
    assert [ask["question"] for ask in played.open_asks] == [
        "OpenCode waits at its terminal: Sign in"
    ]


@pytest.mark.parametrize(("answered", "outcome"), [(True, "completed"), (False, "joined")])
def test_a_second_prompt_in_one_run(replay, answered, outcome):
    played = in_turn(replay)
    if answered:
        tell(played, "answer", text="First.")
    tell(played, "prompt", text="and this")
    assert [turn["outcome"] for turn in played.turns] == [outcome, "running"]


@pytest.mark.parametrize(
    ("command", "resumed"),
    [
        ("opencode --prompt run --auto web/", "opencode --auto --session S web/"),
        ("opencode -c --model a/b", "opencode --model a/b --session S"),
        ("opencode --session=T --move-to /x", "opencode --session S"),
        ("opencode run hello", None),
    ],
)
def test_a_resume_keeps_the_flags_and_no_prompt(command, resumed):
    assert launching.resumed(command.split(), "S") == (resumed and resumed.split())


@pytest.mark.parametrize(
    ("arguments", "env"),
    [(["mini"], {}), (["--server", "url"], {}), ([], {"OPENCODE_CONFIG_CONTENT": "// mine"})],
)
def test_where_the_plugin_cannot_load_it_runs_with_a_note(replay, arguments, env):
    played = replay(PERMISSION, command=["opencode", *arguments], env=env)
    private = [] if "--server" in arguments else ["--standalone"]
    assert (played.launched.argv, played.launched.env) == (["opencode", *arguments, *private], {})
    assert "only OpenCode's state is known" in played.session["note"]
