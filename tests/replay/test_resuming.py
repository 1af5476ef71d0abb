"""What a session's next process is started with."""

import json
from pathlib import Path

import pytest

from cooee import agents
from cooee.core.session import endings
from cooee.core.signals import Quiet, Typed

THREAD = "01a2b17c-ba86-7b20-a4a8-4a86531a8760"


def lose_holder(played):
    """As after a reboot."""
    with played.live.change():
        endings.exited(played.live.ledger, None, shutdown=True)


@pytest.mark.parametrize(
    ("given", "kept", "resuming"),
    [
        (
            "claude --append-system-prompt FLAG --verbose Remember",
            "claude --append-system-prompt FLAG --verbose",
            f"claude --append-system-prompt FLAG --verbose --resume {THREAD}",
        ),
        (
            "pi --append-system-prompt FLAG --offline Remember",
            "pi --append-system-prompt FLAG --offline",
            f"pi --append-system-prompt FLAG --offline --session {THREAD}",
        ),
        (
            "codex -c developer_instructions=FLAG Remember",
            "codex --config=developer_instructions=FLAG",
            f"codex resume --config=developer_instructions=FLAG {THREAD}",
        ),
    ],
)
def test_the_flags_stay_and_the_prompt_is_not_given_again(replay, given, kept, resuming):
    command = given.split()
    adapter = replay(f"{command[0]}/permission", command=command).live.adapter
    assert adapter.resumed(command, None) == kept.split()
    assert adapter.resumed(command, THREAD) == resuming.split()


@pytest.mark.parametrize("agent", agents.REAL)
def test_a_reboot_at_a_start_up_screen_keeps_the_first_prompt(replay, agent):
    played = replay(f"{agent}/permission")
    played.signal(Quiet())
    played.wait(60)
    assert played.state == "waiting"
    lose_holder(played)
    played.launch(played.live.session.command, {}, resumed=True)
    played.play_to('"do": "answer"')
    assert [turn["prompt"] for turn in played.turns] == ["make the file"]
    assert played.session["queued"] == 0


@pytest.mark.parametrize(
    ("hooks_tell", "key_since", "footer", "mode"),
    [
        ("plan", False, None, "plan"),
        ("acceptEdits", True, "plan mode on", "plan"),
        ("acceptEdits", True, None, "manual"),  # a reboot leaves no last screen
    ],
)
def test_claudes_narrowed_permission_mode_stays_narrow(replay, hooks_tell, key_since, footer, mode):
    command = ["claude", "--permission-mode", "acceptEdits"]
    played = replay("claude/permission", command=command)
    for step in played.steps:
        if "permission_mode" in step.get("json", {}):
            step["json"]["permission_mode"] = hooks_tell
    played.play()
    if key_since:
        played.signal(Typed())
    screen = Path(played.live.folder, "screen.txt")
    if footer:
        screen.write_text(f"accept edits on\n────\n❯\n────\n{footer}\n")
    for _ in range(2):  # the second process has had no turn to tell its mode by
        lose_holder(played)
        resumed = played.live.adapter.resumed(command, THREAD)
        assert resumed == [
            "claude",
            "--effort",
            "medium",
            "--permission-mode",
            mode,
            "--resume",
            THREAD,
        ]
        played.launch(resumed, {}, resumed=True)
        screen.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("flags", "for_server", "for_new_thread"),
    [
        (
            "--sandbox workspace-write --add-dir /more",
            '--config=sandbox_mode="workspace-write"',
            {"type": "workspaceWrite", "writableRoots": ["/more"]},
        ),
        ("--sandbox read-only", '--config=sandbox_mode="read-only"', {"type": "readOnly"}),
        (
            "-c sandbox_workspace_write.network_access=false",
            "--config=sandbox_workspace_write.network_access=false",
            None,
        ),
    ],
)
def test_codexs_sandbox_is_a_default_for_the_woken_thread_and_is_given_to_a_new_one(
    replay, flags, for_server, for_new_thread
):
    command = ["codex", *flags.split()]
    played = replay("codex/permission", command=command)
    lose_holder(played)
    played.launch(played.live.adapter.resumed(command, THREAD), {}, resumed=True)
    plan = json.loads(played.launched.files["codex/plan.json"])
    assert (plan["server"][2:], plan["tui"]) == ([for_server], ["codex", "resume", "--", THREAD])
    assert plan["roots"] == ["/more"] * ("/more" in flags)
    assert not plan["resume"], "that would widen a thread which the person has narrowed"
    played.play_through("thread/started")
    [(_, order)] = played.orders
    given = [
        each["params"]["sandboxPolicy"]
        for each in json.loads(order.body)
        if each["method"] == "thread/settings/update"
    ]
    assert given == ([for_new_thread] if for_new_thread else [])
