"""What each agent's permission is about, and which of them are the same."""

import json

import msgspec
import pytest

from cooee.agents.claude import hooks, reserved
from cooee.agents.claude import requests as claude
from cooee.agents.codex import protocol
from cooee.agents.codex import requests as codex
from cooee.agents.pi import dialogs as pi
from cooee.agents.pi.messages import Message
from cooee.core import record_versions, records
from cooee.core.asks import answers, subjects
from cooee.core.model import Ask, Question, Subject, Worktree
from cooee.daemon.state import show
from tests.support.records import session


def of_claude(folder, tool="Bash", sandbox="none", cwd=None, **given):
    hook = hooks.Hook("PermissionRequest", tool_name=tool, tool_input=given, cwd=cwd or folder)
    return claude.to_ask(hook, folder, lambda _: sandbox)


def of_codex(folder, command, **more):
    params = {"threadId": "t", "turnId": "u", "itemId": "i", "cwd": folder, **more}
    params["command"] = f"/bin/bash -lc '{command}'"
    message = protocol.Message(id=1, method="item/commandExecution/requestApproval", params=params)
    return codex.read(message, {}, {}, folder)[1]


def of_pi(folder, text, detail="", kind="confirm", tool="bash", options=(), **arguments):
    told = {"text": text, "detail": detail, "kind": kind, "options": list(options)}
    return pi.to_ask(Message("dialog", tool=tool, arguments=arguments, **told), folder)


def cause(ask, tree, repository="/shop"):
    made = Worktree(path=tree, branch="b", origin=repository, base="", source="", shared="")
    return subjects.cause(ask, session(cwd=tree, repository=repository, worktree=made))


def test_one_command_in_one_repository_is_one_cause_whoever_asks():
    first = cause(of_claude("/a", command="npm test"), "/a")
    assert cause(of_codex("/b", "npm test"), "/b") == first
    assert cause(of_pi("/c", "Run this?", "npm test", command="npm test"), "/c") == first
    others = [
        cause(of_claude("/a", command="npm test"), "/a", repository="/blog"),
        cause(of_claude("/a", command="npm test; rm x"), "/a"),
        cause(of_claude("/a", command="npm test", cwd="/a/web"), "/a"),
        cause(of_claude("/a", command="npm test", sandbox="inside"), "/a"),
        cause(of_claude("/a", command="npm test", sandbox="unknown"), "/a"),
    ]
    assert None not in others and len({first, *others}) == 6


def test_an_ask_for_more_than_a_command_has_no_cause():
    for more in ({"additionalPermissions": {"network": True}}, {"kind": "writeStdin"}):
        assert cause(of_codex("/b", "npm test", **more), "/b") is None
    assert cause(of_claude("/a", "WebFetch", url="http://x"), "/a") is None
    assert cause(of_pi("/c", "Send the logs, or false?", command="ls"), "/c") is None


def test_claude_says_whether_a_command_leaves_its_sandbox():
    leaving = of_claude("/a", sandbox="inside", command="ls", dangerouslyDisableSandbox=True)
    for ask in (leaving, of_claude("/a", hooks.START_TOOL, sandbox="unknown", command="ls")):
        assert ask.subject.sandbox == "leaves"
        assert ask.questions[0].question.endswith("outside the sandbox?")


ON = {"enabled": True}


@pytest.mark.parametrize(
    ("files", "flags", "wanted"),
    [
        ({}, [], "none"),
        ({"config": {"enabled": False}}, ["--settings={}"], "none"),
        ({"config": ON}, [], "inside"),
        ({"above/shop/.claude": ON}, [], "inside"),
        ({}, ["--settings", json.dumps({"sandbox": ON})], "inside"),
        ({"config": ON | {"excludedCommands": ["docker *"]}}, [], "inside"),
        ({"config": ON | {"excludedCommands": ["make:*"]}}, [], "unknown"),
        ({"config": ON, "above/shop/.claude": {"enabled": False}}, [], "unknown"),
        ({"above/.claude": ON}, [], "unknown"),
        ({"config": ON}, ["--setting-sources", "project"], "unknown"),
        ({"config": 3}, [], "unknown"),
        ({}, ["--settings", "missing.json"], "unknown"),
    ],
)
def test_claudes_sandbox_is_unknown_unless_it_is_certain(tmp_path, files, flags, wanted):
    for folder, sandbox in files.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "settings.json").write_text(json.dumps({"sandbox": sandbox}))
    subject = Subject(tool="command", command="make", folder=(cwd := f"{tmp_path}/above/shop"))
    assert reserved.sandbox_of(subject, ["claude", *flags], f"{tmp_path}/config", cwd) == wanted


def test_pis_gate_is_a_permission_with_the_whole_command():
    words = "Dangerous command:\n\n  rm -rf x\n\nAllow?"
    ask = of_pi("/c", words, kind="select", options=["Yes", "No"], command="rm -rf x")
    assert (ask.kind, ask.questions[0].question) == ("permission", "Dangerous command: Allow?")
    assert (ask.detail, ask.detail_format, ask.effects) == (
        "rm -rf x",
        "command",
        ["allow_once", "deny"],
    )
    assert (
        of_pi("/c", words, kind="select", options=["No", "Yes"], command="rm -rf x").kind
        == "question"
    )


def test_the_words_of_pis_gate_lose_only_the_command():
    ask = of_pi("/c", "ls", "It also calls false tools.", command="ls")
    assert ask.questions[0].question == "It also calls false tools."


def test_an_edit_is_named_from_the_sessions_folder(tmp_path):
    (path := tmp_path / "app.py").write_text("a\nb\nc\n")
    folder, hunk = str(tmp_path), "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c"
    by_claude = of_claude(folder, "Edit", file_path=str(path), old_string="b", new_string="B")
    edit = {"tool": "edit", "path": "app.py", "edits": [{"oldText": "b", "newText": "B"}]}
    by_pi, unnamed = of_pi(folder, "Allow app.py?", **edit), of_pi(folder, "Run this?", **edit)
    assert by_claude.questions[0].question == "Edit app.py?"
    assert unnamed.questions[0].question == "Edit app.py? Run this?"
    assert by_claude.detail == by_pi.detail == unnamed.detail == hunk
    assert cause(by_claude, folder) == cause(by_pi, folder) != cause(unnamed, folder) is None
    for outside in (f"{folder}/../app.py", f"{folder}2/app.py"):
        ask = of_claude(folder, "Write", file_path=outside, content="")
        assert ask.questions[0].question == f"Create {outside}?"


@pytest.mark.parametrize(("word", "picked"), [("y", "Go"), ("no", "Stop"), ("why", "Stop")])
def test_an_answer_goes_by_effect_and_not_by_place(word, picked):
    ask = Ask(kind="permission", source="", questions=[Question("?", ["Stop", "Go", "Ever"])])
    ask.effects = ["deny", "allow_once", "allow_lasting"]
    assert answers.read(ask, word).picks == [[picked]]


def test_a_permission_of_the_first_release_gets_its_effects():
    ask = Ask(kind="permission", source="", questions=[Question("?", ["Once", "Ever", "No"])])
    shown = msgspec.to_builtins(show.ask(ask, None, 0))
    assert shown.pop("effects") == ["allow_once", "allow_lasting", "deny"]
    assert record_versions.read(records.Ask, shown)["effects"] == subjects.effects(ask)
