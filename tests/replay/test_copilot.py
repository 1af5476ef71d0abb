"""Copilot's adapter, on a recording and on messages such as its extension posts."""

import json

import pytest

from cooee import CooeeError
from cooee.agents.copilot import adapter, saved
from cooee.core.signals import Dropped, Post, Quiet


def tell(played, event, conversation=None, **fields):
    conversation = conversation or played.session["conversation"]
    body = json.dumps({"event": event, "conversation": conversation, **fields})
    played.signal(Post("/next" if event == "next" else "/news", body))


def orders(played):
    """What the extension gets next."""
    given = json.loads(played.carry_out("line").body)
    tell(played, "next")
    return given


def turns(played, *fields):
    return [tuple(turn[name] for name in fields) for turn in played.turns]


@pytest.fixture
def played(replay):
    """At rest, after one turn."""
    return replay("copilot/permission").play()


def test_a_silent_extension_is_told_of_and_prompts_are_typed_and_dialogs_seen(replay):
    played = replay("copilot/permission")
    played.signal(Quiet(prompt_empty=True), kept=False)
    played.wait(60)
    assert played.session["note"] == adapter.SILENT
    assert played.carry_out("prompt").pastes == ["make the file"]
    assert played.prompt("prompt-1")[0] == "submitted"
    assert played.prompt(played.send("!rm x"))[0] == "failed"
    played.signal(Quiet(), kept=False)
    played.carry_out("look")
    played.wait(3)
    assert [ask["kind"] for ask in played.open_asks] == ["screen"]
    played.play_through('"event": "ready"')
    assert (played.session["note"], played.open_asks) == (None, [])


def test_a_warning_at_the_start_is_no_ask_unless_it_stays(replay):
    played = replay("copilot/permission")
    played.signal(Quiet(), kept=False)
    played.carry_out("look", refused="screen")
    played.wait(10)
    assert not played.asks
    played.wait(20)
    assert "start-up screen" in played.open_asks[0]["question"]


def test_an_extension_that_dies_takes_its_ask_along_and_is_missed(replay):
    played = replay("copilot/permission").play_to('"do": "answer"')
    [extension] = played.live.adapter.memory.extensions.values()
    played.signal(Dropped(extension.outbox.request))
    played.wait(60)
    assert (played.open_asks, played.session["note"]) == ([], adapter.SILENT)
    assert turns(played, "outcome") == [("unknown",)]


def test_a_prompt_waits_for_a_login_and_is_then_sent_again(played):
    key = played.send("hello")
    assert orders(played)[0]["text"] == "hello"
    tell(played, "logged_out")
    played.wait(600)
    assert "/login" in played.open_asks[0]["question"] and played.prompt(key)[0] == "queued"
    tell(played, "logged_in")
    assert orders(played)[0]["id"] == key and not played.open_asks


def test_prompts_that_copilot_queued_or_made_itself(played):
    tell(played, "prompt", text="first")
    tell(played, "prompt", text="a skill's text", kind="skill-pdf")
    tell(played, "answer", id="a", text="One.")
    tell(played, "prompt", text="second")
    tell(played, "prompt", text="steering")
    tell(played, "answer", id="b", text="Two.")
    tell(played, "idle")
    assert turns(played, "prompt", "outcome", "answer")[1:] == [
        ("first", "completed", "One."),
        ("second", "joined", None),
        ("steering", "completed", "Two."),
    ]


def test_a_conversation_in_the_sidebar_still_asks_but_has_no_turns_until_it_is_prompted(played):
    first = played.session["conversation"]
    tell(played, "joining", "second")
    tell(played, "ready", may_answer=True)
    tell(played, "working", first)
    tell(played, "dialog", first, id="q", kind="user_input", request={"question": "Which?"})
    assert (played.session["conversation"], len(played.turns)) == ("second", 1)
    played.answer(played.open_asks[0]["id"], "this")
    assert orders(played)[0]["reply"] == {"answer": "this", "wasFreeform": True}
    assert played.live.adapter.keeps_awake()
    tell(played, "prompt", first, text="back here")
    assert (played.session["conversation"], len(played.turns)) == (first, 2)


def test_a_form_takes_values_of_its_types_and_a_dialog_that_is_not_understood_is_a_screen(played):
    properties = {
        "count": {"type": "integer"},
        "sure": {"type": "boolean"},
        "sizes": {"type": "array", "items": {"anyOf": [{"const": "s", "title": "Small"}]}},
    }
    form = {"message": "Details?", "requestedSchema": {"properties": properties}}
    tell(played, "dialog", id="f", kind="elicitation", request=form)
    ask = played.open_asks[0]["id"]
    with pytest.raises(CooeeError, match="whole number"):
        played.answer(ask, answers=[["1.5"], ["No"], ["Small"]])
    with pytest.raises(CooeeError, match="only its options"):
        played.answer(ask, answers=[["2"], ["perhaps"], ["Small"]])
    played.answer(ask, answers=[["2"], ["No"], ["Small"]])
    assert orders(played)[0]["reply"]["content"] == {"count": 2, "sure": False, "sizes": ["s"]}
    tell(played, "closed", id="f", ok=True)
    tell(played, "dialog", id="new", kind="permission", request={"of": "a later version"})
    played.wait(3)
    assert [each["kind"] for each in played.open_asks] == ["screen"]


@pytest.mark.parametrize(
    ("asked", "shown", "tool", "is_reserved"),
    [
        ({}, {}, "command", False),
        ({}, {"kind": "path", "paths": ["/etc"]}, "other", False),
        ({"kind": "mcp"}, {}, "other", False),
        ({"warning": "It deletes."}, {}, "command", True),
        ({"managedApprovalRequired": True}, {}, "command", True),
        ({"commandSegments": []}, {}, "command", True),
    ],
)
def test_only_a_plain_command_is_left_to_rules(replay, asked, shown, tool, is_reserved):
    played = replay("copilot/permission")
    request = played.find('"event": "dialog"')["json"]["request"]
    request["permissionRequest"] |= asked
    request["promptRequest"] |= shown
    [ask] = played.play_to('"do": "answer"').live.asks.live.values()
    assert (ask.subject.tool, bool(ask.subject.reserved)) == (tool, is_reserved)
    assert "touch made" in ask.detail


def test_no_rule_is_offered_where_a_sandbox_may_hold_the_command(replay):
    played = replay("copilot/permission")
    (played.home / ".copilot").mkdir(parents=True)
    (played.home / ".copilot/settings.json").write_text('// mine\n{"sandbox": {"enabled": true}}')
    [ask] = played.play_to('"do": "answer"').live.asks.live.values()
    assert ask.subject.sandbox == "unknown"


def test_what_was_changed_is_restored_or_keeps_it_awake(played):
    setup, it = {"flags": {"--model": "a", "--mode": "plan"}, "approval": "allow-all"}, played.live
    tell(played, "joining")
    tell(played, "setup", setup=setup)
    setup = {"flags": {"--model": "b", "--mode": "interactive"}, "approval": "manual"}
    tell(played, "setup", setup=setup)
    first = "copilot --model a --plan --yolo -i task --deny-tool x y --continue".split()
    again = "copilot --deny-tool x y --mode=interactive --model=b --resume=id".split()
    assert it.adapter.resumed(first, "id") == again and not it.adapter.keeps_awake()
    tell(played, "setup", setup=setup | {"has_work": True})
    assert it.adapter.keeps_awake()
    tell(played, "setup", setup=setup)
    tell(played, "closed", id="consent", request={"result": {"kind": "approved"}})
    assert it.adapter.keeps_awake()


def test_a_quota_that_is_used_up_gives_its_reset(played):
    quota = {"entitlementRequests": 300, "remainingPercentage": 0, "resetDate": "2100-01-01T00:00Z"}
    tell(played, "prompt", text="more")
    tell(played, "usage", usage={"quotaSnapshots": {"premium_interactions": quota}})
    tell(played, "error", kind="quota", text="You have no quota", status=402)
    tell(played, "idle")
    failure = played.live.session.failure
    assert (failure.kind, failure.resets_at) == ("usage_limit", 4102444800)


def test_earlier_turns_leave_out_subagents_and_what_copilot_told_itself(tmp_path):
    entries = [
        ("user.message", {"content": "first"}, None),
        ("assistant.message", {"content": "", "toolRequests": [{"name": "task"}]}, None),
        ("user.message", {"content": "a skill's text", "source": "skill-pdf"}, None),
        ("assistant.message", {"content": "One."}, None),
        ("assistant.message", {"content": "A subagent's."}, "helper"),
        ("user.message", {"content": "second"}, None),
        ("abort", {}, None),
        ("user.message", {"content": "third"}, None),
        ("session.error", {"message": "500"}, None),
    ]
    lines = (json.dumps({"type": it, "data": data, "agentId": by}) for it, data, by in entries)
    (path := tmp_path / "events.jsonl").write_text("\n".join(lines))
    assert [(it.prompt, it.outcome, it.answer) for it in saved.turns(str(path), 0)] == [
        ("first", "completed", "One."),
        ("second", "interrupted", None),
        ("third", "failed", "500"),
    ]
