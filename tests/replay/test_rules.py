"""A rule's answer shows nowhere, unless it does not get through."""

import json

import pytest

from cooee.agents.claude import reserved
from cooee.core.actor import PERSON
from cooee.core.model import Subject
from cooee.core.rules.rule import Rule
from cooee.daemon import rows


def ruled(replay, agent):
    """Just after the request that the person answered in the recording."""
    played = replay(f"{agent}/permission")
    (played.project / ".git").mkdir()
    rule = Rule(repository=str(played.project), command="touch made")
    played.rule = played.rules.add(PERSON, rule, "1h")
    if agent == "pi":
        played.find('"event": "dialog"')["json"] |= {
            "tool": "bash",
            "arguments": {"command": "touch made # guarded"},
        }
    played.play_to('"do": "answer"').drop('"do": "answer"')
    return played


def was_announced(played):
    return any(b"Run this" in frame for _, frame in played.store.events_after(0))


@pytest.mark.parametrize("agent", ["claude", "codex", "pi"])
def test_it_is_the_order_that_the_person_gave_and_counts_once(replay, agent):
    played = ruled(replay, agent)
    [ask] = played.live.asks.live.values()
    assert (rows.group(played.live), rows.shown_ask(played.live)) == ("working", None)
    played.restart()
    played.play()
    ask = played.store.ask(ask.id)
    assert (ask.state, ask.answered_by) == ("answered", "rule")
    assert "waiting" not in played.states and not was_announced(played)
    assert played.rules.show(played.rule)["uses"] == 1 and played.state == "done"


def test_one_that_is_refused_comes_to_the_person_and_is_not_tried_again(replay):
    played = ruled(replay, "claude")
    played.carry_out("answer", refused="screen")
    assert played.state == "waiting" and was_announced(played)
    played.wait(60)
    assert rows.shown_ask(played.live).state == "open" and not played.orders
    assert played.rules.show(played.rule)["uses"] == 0


def test_one_that_claude_ignores_leaves_its_dialog_to_the_person(replay):
    played = ruled(replay, "claude")
    played.carry_out("answer")
    played.wait(10)
    assert played.state == "waiting" and rows.shown_ask(played.live).kind == "screen"


@pytest.mark.parametrize("agent", ["claude", "codex", "pi"])
def test_one_that_never_goes_out_is_shown(replay, agent):
    played = ruled(replay, agent)
    played.wait(30)
    assert played.state == "waiting" and rows.shown_ask(played.live)


def test_one_that_has_expired_answers_nothing(replay):
    played = replay("claude/permission")
    (played.project / ".git").mkdir()
    played.rules.add(PERSON, Rule(repository=str(played.project), command="touch made"), "1h")
    played.wait(3600)
    assert played.play_to('"do": "answer"').state == "waiting" and not played.rules.standing()


def test_a_hook_that_might_deny_is_found_wherever_claude_loads_it(replay, tmp_path):
    def why(*flags):
        subject = Subject(tool="command", command="git push -f", folder="/")
        return reserved.why(subject, "Bash", ["claude", *flags], str(tmp_path), str(tmp_path))

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))

    hooks = {"hooks": {"PermissionRequest": [{"matcher": "Edit, Bash"}]}}
    write("guard/hooks/hooks.json", hooks)
    installed = {"guard@x": [{"installPath": str(tmp_path / "guard")}]}
    write("plugins/installed_plugins.json", {"plugins": installed})
    write("settings.json", {"permissions": {"ask": ["Bash", "Bash(rm *)", "Edit(git)"]}})
    assert why() == ""
    assert "hook" in why("--plugin-dir", "guard") and "hook" in why(
        f"--settings={json.dumps(hooks)}"
    )
    assert "to ask" in why("--settings", json.dumps({"permissions": {"ask": ["Bash(git * -f:*)"]}}))
    assert "cannot be read" in why("--settings", "missing.json")
    write(".claude/settings.local.json", {"enabledPlugins": {"guard@x": True}})
    assert "hook" in why()


@pytest.mark.parametrize(
    ("own", "projects", "is_answered"),
    [
        ({"enabled": True, "excludedCommands": ["docker *"]}, {}, True),
        ({"enabled": True, "excludedCommands": ["touch:*"]}, {}, False),
        ({"enabled": True}, {"enabled": False}, False),
        ({}, {}, False),
    ],
)
def test_a_rule_from_a_sandbox_answers_only_what_one_holds(replay, own, projects, is_answered):
    played = replay("claude/permission")
    for folder, sandbox in ((played.home, own), (played.project, projects)):
        (folder / ".claude").mkdir(exist_ok=True)
        (folder / ".claude/settings.json").write_text(json.dumps({"sandbox": sandbox}))
    (played.project / ".git").mkdir()
    rule = Rule(repository=str(played.project), command="touch made", sandboxed=True)
    played.rules.add(PERSON, rule, "1h")
    assert played.play_to('"do": "answer"').state == ("working" if is_answered else "waiting")
    if not is_answered:  # a rule from it holds everywhere, so there must certainly be no sandbox
        assert bool(rows.shown_ask(played.live).offer) == (not own)


def test_none_answers_while_claude_is_only_to_plan(replay):
    played = replay("claude/permission")
    played.find('"route": "/permission"')["json"]["permission_mode"] = "plan"
    (played.project / ".git").mkdir()
    played.rules.add(PERSON, Rule(repository=str(played.project), command="touch made"), "1h")
    assert played.play_to('"do": "answer"').state == "waiting"
