"""Gemini CLI's screens, errors, asks and files, without the agent."""

import json
import os
import re
import subprocess

import pytest

from cooee.agents.gemini import conversations, requests, screens, setup, turns
from cooee.agents.gemini.calls import Call
from cooee.agents.gemini.hooks import SHELL, Details
from cooee.core.asks import answers

DIALOG = """╭──────────────────────────────╮
│ ? Shell  touch a             │
│ Allow execution of [Shell]?  │
│                              │
│ ● 1. Allow once              │
│   2. Allow for this session  │
│   3. No, suggest changes     │
╰──────────────────────────────╯"""
PROMPT = "\n────\n Shift+Tab to accept edits\n\n >   Type your message\n"


def command_ask(*folders):
    calls = [Call("", SHELL, "", {"command": "touch a", "dir_path": it}, 0) for it in folders]
    return requests.to_ask(Details(type="exec", command="touch a"), calls, "/repo", "none")


@pytest.mark.parametrize(
    ("screen", "choice", "fits"),
    [
        (DIALOG, 1, True),
        (DIALOG + "\n Press Ctrl+O to show more lines", 3, True),
        (DIALOG + PROMPT, 1, False),  # the model has only drawn one
        (DIALOG + "\n > ", 1, False),
        (DIALOG.replace("Allow execution of", "Apply this change?"), 1, False),
        (DIALOG.replace("2. Allow for this session", "2. No, suggest changes"), 2, False),
        (DIALOG + "\n╭──╮\n│ Usage limit\n│ ● 1. Switch\n│ 2. Stop\n╰──╯", 1, False),
    ],
)
def test_a_key_is_guarded_by_its_own_dialog(screen, choice, fits):
    ask = command_ask("")
    [key] = requests.keys(ask, answers.read(ask, choices=[choice]))
    assert bool(re.search(key.screen, screen)) == fits


def test_enter_is_typed_only_at_rest():
    assert re.search(screens.AT_REST, DIALOG + PROMPT)
    assert not re.search(screens.AT_REST, DIALOG)
    assert not re.search(screens.AT_REST, "\n ⠧ Thinking..." + PROMPT)


def test_a_command_whose_folder_is_in_doubt_is_left_to_the_terminal():
    assert command_ask("web").subject.folder == "/repo/web"
    assert command_ask("web", "../other") is None and command_ask() is None


@pytest.mark.parametrize(
    ("error", "kind", "resets_at"),
    [
        (
            "You have exhausted your capacity. Your quota will reset after 2h3m4s.",
            "usage_limit",
            7385,
        ),
        ("You have exhausted your daily quota on this model.", "usage_limit", None),
        ('{"error":{"code":429,"message":"Please retry in 20.5s"}}', "rate_limit", None),
        ('{"error":{"code":400,"message":"API key not valid."}}', "login", None),
        ('{"error":{"code":503,"message":"The model is overloaded."}}', "outage", None),
        ("The input token count exceeds the maximum number of tokens allowed", "context", None),
        ('{"error":{"code":400,"message":"No such field"}}', "other", None),
    ],
)
def test_errors(error, kind, resets_at):
    found = turns.read_error(f"[API Error: {error}]", 0)
    assert found[:2] == (kind, resets_at) and "{" not in found[2]


def test_earlier_turns_leave_out_what_was_rewound_and_a_resumes_empty_file(tmp_path):
    def said(key, kind, content, **more):
        return {
            "id": key,
            "timestamp": "2026-01-01T00:00:00Z",
            "type": kind,
            "content": content,
        } | more

    head = [{"sessionId": "abcdefgh-1"}, said("0", "user", [{"text": "<session_context>"}])]
    lines = [
        said("1", "user", [{"text": "first"}]),
        said("2", "gemini", "Looking."),
        said("2", "gemini", "Looking.", toolCalls=[{}]),
        said("3", "user", [{"functionResponse": {}}]),
        said("4", "gemini", "One."),
        said("5", "user", [{"text": "regretted"}]),
        said("6", "gemini", "Two."),
        {"$rewindTo": "5"},
        said("7", "user", [{"text": "last"}]),
        said("8", "info", "Request cancelled."),
    ]
    (chats := tmp_path / ".gemini/tmp/shop/chats").mkdir(parents=True)
    (chats.parent / ".project_root").write_text("/shop")
    for name, entries in (("1", head + lines), ("2", head), ("3", head + lines[5:8])):
        (chats / f"session-{name}-abcdefgh.jsonl").write_text("\n".join(map(json.dumps, entries)))
    env = {"HOME": str(tmp_path)}
    assert [(it.id, it.title) for it in conversations.recent("/shop", env)] == [
        ("abcdefgh-1", "first")
    ]
    assert [
        (it.prompt, it.answer, it.outcome) for it in conversations.turns("abcdefgh-1", env, 0)
    ] == [
        ("first", "One.", "completed"),
        ("last", None, "interrupted"),
    ]


def test_outside_cooee_a_hook_does_nothing():
    for [group] in json.loads(setup.files()["hooks/hooks.json"])["hooks"].values():
        command = ["bash", "-c", group["hooks"][0]["command"]]
        done = subprocess.run(command, env={"PATH": os.defpath}, input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.slow
def test_the_extension_is_removed_only_if_it_is_ours(cooee):
    folder = cooee.folder / "user/.gemini/extensions/cooee"
    assert str(folder) in cooee("setup", "gemini")
    cooee("uninstall", "--yes")
    assert not folder.exists()
    folder.mkdir()
    assert "not cooee's" in cooee.fails("setup", "gemini", "--undo") and folder.exists()
