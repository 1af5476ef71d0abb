"""Each real agent comes back with its history."""

import json
import os
import signal
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.home import kill
from tests.support.model import bash, say

CONTINUE = "Continue where you left off."
# A flag of each, then a prompt of the person's own, and what the flag puts in each request.
OWN = {
    "claude": ["--append-system-prompt", "MY FLAG", "--verbose", "remember this"],
    "pi": ["--append-system-prompt", "MY FLAG", "--offline", "remember this"],
    "codex": ["-c", 'developer_instructions="MY FLAG"', "remember this"],
}


@pytest.fixture(params=["claude", "codex", "pi"])
def agent(request):
    return request.getfixturevalue(request.param)


def asleep(cooee, session):
    cooee.until(lambda: cooee.client.session(session)["hibernated"])


def test_after_hibernation_a_shutdown_and_a_kill_of_everything(cooee, agent, model):
    cooee.configure("hibernate_after_secs = 1")
    model.on("remember this", say("Noted.\n\n[taste] Which name?\n- Ada\n- Bea"))
    session = cooee.start(agent.name, *agent.arguments, *OWN[agent.name])
    [step] = cooee.open_asks()
    conversation = cooee.client.session(session)["conversation"]
    asleep(cooee, session)
    assert "Noted." in cooee("peek", session) and cooee.client.session(session)["state"] == "done"
    cooee.configure("")
    assert cooee("answer", step["id"], "--choice", "2") == "answered: Bea"

    os.kill(cooee.wait(session, "done")["pid"], signal.SIGTERM)
    asleep(cooee, session)
    (terminal := cooee.terminal("attach", session)).shows("Noted.")
    assert b"waking it" in terminal.received

    cooee.kill_everything()
    assert cooee("send", session, "and now") == "submitted"
    assert cooee.wait(session, "done")["conversation"] == conversation
    said = ["remember this", "Bea", "and now"]
    assert [text for text in map(str.strip, model.texts()) if text in said] == said
    assert [each["prompt"] for each in cooee.client.turns(session)] == said
    assert "MY FLAG" in json.dumps(model.requests[-1])


def test_a_crash_in_a_dialog_is_resumed_and_told_to_continue(cooee, agent, model):
    model.on("make the file", agent.guarded("touch made"))
    session = agent.start("make the file")
    [ask] = cooee.open_asks()
    on_disk = "until grep -rq 'touch made' --include=*.jsonl ~; do sleep .1; done"  # no event tells
    cooee.terminal("-c", on_disk, program="sh").exit_status()
    kill(cooee.client.session(session)["pid"])
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.wait(session, "done")
    texts = list(map(str.strip, model.texts()))
    assert (texts.count("make the file"), texts[-1].endswith(CONTINUE)) == (1, True)
    assert not (cooee.project / "made").exists()


def test_a_draft_keeps_it_awake_and_leaving_with_left_does_not(cooee, agent, model):
    cooee.configure("hibernate_after_secs = 2")
    sessions = []
    for keys, shown in (
        ("half a thought", "half a thought"),
        ("\x1b[D", "moved to the background"),
    ):
        terminal = cooee.terminal(agent.name, *agent.arguments)
        [session] = cooee.until(
            lambda: {each["id"] for each in cooee.client.sessions()} - {*sessions}
        )
        sessions.append(session)
        cooee.wait(session, "idle")
        terminal.shows(agent.prompt_mark)
        cooee.until(lambda: not cooee.client.call("view/screen", session=sessions[-1])["changing"])
        terminal.type(keys)
        terminal.shows(shown)
        terminal.close()
    asleep(cooee, sessions[1])
    assert (
        "half a thought" in cooee("peek", sessions[0]) and cooee.client.session(sessions[0])["pid"]
    )
    assert cooee("send", sessions[1], "hello there") == "submitted"


def test_a_conversation_that_is_open_elsewhere_or_gone_is_not_resumed(cooee, claude, model):
    cooee.configure("hibernate_after_secs = 0.5")
    asleep(cooee, session := claude.start("remember this"))
    conversation = cooee.client.session(session)["conversation"]
    outside = cooee.terminal("--resume", conversation, program="claude")
    outside.shows("remember this")
    cooee.terminal(
        "-c", "until ls ~/.claude/sessions/*.json; do sleep .1; done", program="sh"
    ).exit_status()
    assert f"in use by pid {outside.process.pid}" in cooee.fails("send", session, "hello")
    outside.close()
    next(claude.home.glob(f".claude/projects/*/{conversation}.jsonl")).unlink()
    assert "no longer has its conversation" in cooee.fails("resume", session)


def test_claudes_own_shell_keeps_it_awake(cooee, claude, model):
    cooee.configure("hibernate_after_secs = 1")
    claude.settings(permissions={"allow": ["Bash"]})
    model.on("serve it", bash("sleep 1000", run_in_background=True), say("Serving."))
    serving = cooee.wait(claude.start("serve it"), "done")
    asleep(cooee, claude.start("just rest"))
    assert cooee.client.session(serving["id"])["pid"] == serving["pid"]


@pytest.mark.parametrize("then", ["a turn and a reboot", "hibernation", "a reboot"])
def test_a_narrowed_permission_mode_stays_narrow(cooee, claude, model, then):
    cooee.configure("hibernate_after_secs = 1" * (then == "hibernation"))
    terminal = cooee.terminal("claude", "--permission-mode", "acceptEdits", "first words")
    [session] = (each["id"] for each in cooee.until(cooee.client.sessions))
    cooee.wait(session, "done")
    terminal.shows("accept edits on")
    terminal.type("\x1b[Z")
    terminal.shows("plan mode on")
    if then.startswith("a turn"):
        cooee("send", session, "think about it")
        cooee.wait(session, "done")
    terminal.type("\x1c")
    terminal.exit_status()
    cooee.wait(session, "idle")
    for _ in range(2):
        asleep(cooee, session) if then == "hibernation" else cooee.kill_everything()
        cooee("resume", session)
        argv = psutil.Process(cooee.wait(session, "idle")["pid"]).cmdline()
        assert argv[argv.index("--permission-mode") + 1] == (
            "manual" if then == "a reboot" else "plan"
        )


def sandboxes(codex):
    """That of each turn so far."""
    rollouts = sorted(codex.home.glob(".codex/sessions/*/*/*/*.jsonl"))
    entries = (json.loads(line) for path in rollouts for line in path.read_text().splitlines())
    return [each["payload"]["sandbox_policy"] for each in entries if each["type"] == "turn_context"]


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ("", ["--sandbox", "workspace-write", "--add-dir", "../user"]),
        ('sandbox_mode = "danger-full-access"', ["--sandbox", "read-only"]),
        (
            'sandbox_mode = "workspace-write"\nsandbox_workspace_write.network_access = true',
            ["-c", "sandbox_workspace_write.network_access=false"],
        ),
    ],
)
def test_codex_keeps_its_sandbox_also_for_a_new_thread(cooee, codex, model, settings, flags):
    codex.configure(f"disable_paste_burst = true\n{settings}")
    session = codex.start("remember this", *flags)
    first = cooee.wait(session, "done")["conversation"]
    cooee.kill_everything()
    cooee("send", session, "and now")
    assert cooee.wait(session, "done")["note"] is None
    cooee("send", "--raw", session, "/new")
    cooee.until(lambda: cooee.client.session(session)["conversation"] != first)
    (terminal := cooee.terminal("attach", session)).shows(codex.prompt_mark)
    terminal.type("anew")
    terminal.shows("anew")
    terminal.type("\r")
    cooee.until(
        lambda: [each["prompt"] for each in cooee.client.turns(session) if each["answer"]][2:]
    )
    before, resumed, anew = sandboxes(codex)
    assert before == resumed == anew


def test_a_codex_thread_that_is_narrower_than_its_flags_stays_so(cooee, codex, model):
    cooee.wait(session := codex.start("remember this", "--sandbox", "read-only"), "done")
    cooee.kill_everything()
    recipe = Path(cooee.paths.session(session), "start.json")  # as if it had been narrowed since
    recipe.write_text(recipe.read_text().replace("read-only", "danger-full-access"))
    cooee("send", session, "and now")
    cooee.wait(session, "done")
    assert [each["type"] for each in sandboxes(codex)] == ["read-only"] * 2


def test_a_reboot_at_a_start_up_screen_keeps_the_first_prompt(cooee, claude, model):
    claude.trust(False)
    cooee.wait(session := claude.start("first words"), "waiting")
    cooee.kill_everything()
    claude.trust(True)
    cooee("resume", session)
    cooee.wait(session, "done")
    assert model.texts().count("first words") == 1


def test_a_pi_that_crashes_before_it_has_saved_anything_gets_its_request_again(cooee, pi, model):
    model.on("first words", say("", gate=threading.Event()))
    session = pi.start("first words")
    model.wait(lambda: True)
    pid, unsaved = cooee.wait(session, "working")["pid"], not pi.files()
    model.on("first words", say("Here."))
    kill(pid)
    cooee.wait(session, "done")
    assert model.texts().count("first words") == 1 and (CONTINUE in model.texts()) != unsaved
