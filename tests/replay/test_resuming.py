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


FULL, WRITE, READ = "danger-full-access", "workspace-write", "read-only"


def wake_codex(replay, flags, *saved):
    """The launcher's plan. `saved` has the thread's sandboxes in order, each with its profile."""
    command = ["codex", *flags.split()]
    played = replay("codex/permission", command=command)
    lose_holder(played)
    (folder := played.home / ".codex/sessions/2026/01/01").mkdir(parents=True)
    with open(folder / f"rollout-{THREAD}.jsonl", "w") as file:
        for sandbox, name in saved:
            entries = [{"access": "write" if sandbox == WRITE else "read"}]
            managed = {"file_system": {"type": "restricted", "entries": entries}}
            settings = {
                "approval_policy": "never" if sandbox == FULL else "on-request",
                "permission_profile": {"type": "disabled"} if sandbox == FULL else managed,
                "active_permission_profile": name and {"id": name},
            }
            print(json.dumps({"payload": {"thread_settings": settings}}), file=file)
        file.write('{"payload": {"permission_profile": {"ty')  # as a power cut leaves it
    played.launch(played.live.adapter.resumed(command, THREAD), {}, resumed=True)
    plan = json.loads(played.launched.files["codex/plan.json"])
    assert plan["tui"] == ["codex", "resume", "--", THREAD] and not plan["resume"]
    return plan


@pytest.mark.parametrize(
    ("flags", "saved", "defaults"),
    [
        (f"-s {READ}", [], {"sandbox_mode": READ}),
        (f"-s {FULL} -a never", [(FULL, None)], {"sandbox_mode": FULL, "approval_policy": "never"}),
        (
            f"-s {FULL} -a never",
            [(FULL, None), (WRITE, None)],
            {"sandbox_mode": WRITE, "approval_policy": "on-request"},
        ),
        (f"-c sandbox_mode={FULL}", [(READ, ":read-only")], {"sandbox_mode": READ}),
        (f"-s {READ}", [(FULL, ":danger-full-access")], {"sandbox_mode": READ}),
        (f"-s {WRITE}", [(READ, "mine")], {"sandbox_mode": WRITE}),
        ("", [(WRITE, None)], {"sandbox_mode": WRITE}),
        ("", [(WRITE, ":workspace")], {}),
        ("", [(FULL, None)], {}),
    ],
)
def test_a_woken_codex_has_the_narrower_of_its_flags_and_its_thread(replay, flags, saved, defaults):
    words = wake_codex(replay, flags, *saved)["server"][2:]
    pairs = (word.removeprefix("--config=").split("=") for word in words)
    assert {key: value.strip('"') for key, value in pairs} == defaults


@pytest.mark.parametrize(
    ("flags", "saved", "new_threads"),
    [
        ("", [(FULL, None)], {}),
        (f"-s {WRITE} --add-dir /more", [], {"drop": ["permissions", "sandbox"]}),
        ("-c default_permissions=mine", [], {"drop": ["permissions", "sandbox"]}),
        ("-a untrusted", [], {"drop": ["approvalPolicy"]}),
        (
            "",
            [(WRITE, ":workspace")],
            {
                "replace": {
                    "sandbox": {FULL: WRITE},
                    "approvalPolicy": {"on-failure": "on-request", "never": "on-request"},
                }
            },
        ),
    ],
)
def test_so_has_a_new_thread_after_the_wake(replay, flags, saved, new_threads):
    plan = wake_codex(replay, flags, *saved)
    assert (plan["new_threads"], plan["roots"]) == (new_threads, ["/more"] * ("/more" in flags))
