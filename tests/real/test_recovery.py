"""Each real agent comes back with its history.

Each wake starts the agent again, so the ways of waking are tried on the demo's agent, in
`tests/daemon/test_recovery.py`, and the commands that resume in `tests/replay/test_resuming.py`.
"""

import json
import os
import signal
import sys
import threading

import psutil
import pytest

from tests.support.home import kill
from tests.support.model import bash, say

CONTINUE = "Continue where you left off."
# Flags of each, which put "MY FLAG" in each request.
OWN = {
    "claude": ["--append-system-prompt", "MY FLAG", "--verbose"],
    "pi": ["--append-system-prompt", "MY FLAG", "--offline"],
    "codex": ["-c", 'developer_instructions="MY FLAG"'],
}


@pytest.fixture(params=["claude", "codex", "pi"])
def agent(request):
    return request.getfixturevalue(request.param)


def asleep(cooee, session):
    cooee.until(lambda: cooee.client.session(session)["hibernated"])


def outlast_another(cooee):
    """A session that comes to rest later falls asleep, so those before it have had their time."""
    asleep(cooee, cooee.start(sys.executable, "-m", "cooee.agents.demo.program", "", agent="demo"))


def test_it_keeps_its_flags_and_history_through_hibernation_and_a_crash(cooee, agent, model):
    cooee.configure("hibernate_after_secs = 0.3")
    session = a_draft_keeps_it_awake_and_leaving_with_left_does_not(cooee, agent)
    conversation = it_hibernates_after_a_turn_and_an_answer_wakes_it(cooee, model, session)
    a_crash_in_a_dialog_is_resumed_and_told_to_continue(cooee, agent, model, session)

    record = cooee.client.session(session)
    said = ["remember this", "Bea", "make the file"]
    assert record["conversation"] == conversation
    assert [text for text in map(str.strip, model.texts()) if text in said] == said
    assert [each["prompt"] for each in cooee.client.turns(session)] == [*said, CONTINUE]
    assert "MY FLAG" in json.dumps(model.requests[-1])
    os.kill(record["pid"], signal.SIGTERM)  # as a shutdown does
    asleep(cooee, session)


def a_draft_keeps_it_awake_and_leaving_with_left_does_not(cooee, agent):
    def type_at_rest(terminal, keys):
        terminal.shows(agent.prompt_mark)
        cooee.until(lambda: not cooee.client.call("view/screen", session=session)["changing"])
        terminal.type(keys)

    draft = "half a thought"
    terminal = cooee.terminal(agent.name, *agent.arguments, *OWN[agent.name])
    [session] = (each["id"] for each in cooee.until(cooee.client.sessions))
    pid = cooee.wait(session, "idle")["pid"]
    type_at_rest(terminal, draft)
    terminal.shows(draft)
    terminal.close()
    outlast_another(cooee)
    assert draft in cooee("peek", session) and cooee.client.session(session)["pid"] == pid

    (terminal := cooee.terminal("attach", session)).shows(draft)
    terminal.type("\x15")
    terminal.until(lambda: draft not in terminal.text())
    type_at_rest(terminal, "\x1b[D")
    terminal.shows("? keys")
    terminal.close()
    asleep(cooee, session)
    return session


def it_hibernates_after_a_turn_and_an_answer_wakes_it(cooee, model, session):
    model.on("remember this", say("Noted.\n\n[taste] Which name?\n- Ada\n- Bea"))
    assert cooee("send", session, "remember this") == "submitted"  # with nothing saved to resume
    [step] = cooee.open_asks()
    conversation = cooee.client.session(session)["conversation"]
    asleep(cooee, session)
    assert "Noted." in cooee("peek", session) and cooee.client.session(session)["state"] == "done"
    cooee.configure("")
    assert cooee("answer", step["id"], "--choice", "2") == "answered: Bea"
    cooee.wait(session, "done")
    cooee.shows(session, "Noted.")
    return conversation


def a_crash_in_a_dialog_is_resumed_and_told_to_continue(cooee, agent, model, session):
    model.on("make the file", agent.guarded("touch made"))
    cooee.client.send(session, "make the file")
    [ask] = cooee.open_asks()
    cooee.until(lambda: any(b"touch made" in it.read_bytes() for it in agent.home.rglob("*.jsonl")))
    kill(cooee.client.session(session)["pid"])
    assert cooee.settled(ask)["state"] == "withdrawn"
    assert cooee.wait(session, "done")["note"] is None
    texts = list(map(str.strip, model.texts()))  # Claude may add a notice of its own at the end
    assert any(text.endswith(CONTINUE) for text in texts[texts.index("make the file") :])
    assert not (cooee.project / "made").exists()


def test_a_conversation_that_is_open_elsewhere_or_gone_is_not_resumed(cooee, claude, model):
    cooee.configure("hibernate_after_secs = 0.3")
    asleep(cooee, session := claude.start("remember this"))
    conversation = cooee.client.session(session)["conversation"]
    outside = cooee.terminal("--resume", conversation, program="claude")
    outside.shows("remember this")
    cooee.until((claude.home / f".claude/sessions/{outside.process.pid}.json").exists)
    assert f"in use by pid {outside.process.pid}" in cooee.fails("send", session, "hello")
    outside.close()
    next(claude.home.glob(f".claude/projects/*/{conversation}.jsonl")).unlink()
    assert "no longer has its conversation" in cooee.fails("resume", session)


def test_claudes_own_shell_keeps_it_awake(cooee, claude, model):
    cooee.configure("hibernate_after_secs = 0.3")
    claude.settings(permissions={"allow": ["Bash"]})
    model.on("serve it", bash("sleep 1000", run_in_background=True), say("Serving."))
    serving = cooee.wait(claude.start("serve it"), "done")
    outlast_another(cooee)
    assert cooee.client.session(serving["id"])["pid"] == serving["pid"]


@pytest.mark.parametrize("told_by", ["its last screen", "a turn's hooks"])
def test_a_narrowed_permission_mode_stays_narrow(cooee, claude, model, told_by):
    by_screen = told_by == "its last screen"
    cooee.configure("hibernate_after_secs = 0.3" * by_screen)
    terminal = cooee.terminal("claude", "--permission-mode", "acceptEdits", "first words")
    [session] = (each["id"] for each in cooee.until(cooee.client.sessions))
    cooee.wait(session, "done")
    terminal.shows("accept edits on")
    terminal.type("\x1b[Z")
    terminal.shows("plan mode on")
    if not by_screen:
        cooee("send", session, "think about it")
        cooee.wait(session, "done")
    terminal.type("\x1c")
    terminal.exit_status()
    cooee.wait(session, "idle")
    asleep(cooee, session) if by_screen else cooee.kill_everything()
    cooee.configure("")
    cooee("resume", session)
    argv = psutil.Process(cooee.wait(session, "idle")["pid"]).cmdline()
    assert argv[argv.index("--permission-mode") + 1] == "plan" and "first words" not in argv
    cooee.shows(session, "first words")


def sandboxes(codex):
    return [each["sandbox_policy"] for each in codex.turn_contexts()]


def test_codex_keeps_its_sandbox_through_a_power_cut_also_for_a_new_thread(cooee, codex, model):
    codex.turn_off_animations()
    wide = 'sandbox_mode = "danger-full-access"\nsandbox_workspace_write.network_access = true'
    codex.configure(f"disable_paste_burst = true\n{wide}")
    flags = "--sandbox workspace-write --add-dir ../user -c sandbox_workspace_write.network_access=false"
    flags += " -a never"
    session = codex.start("remember this", *flags.split())
    first = cooee.wait(session, "done")["conversation"]
    cooee.kill_everything()
    assert cooee("send", session, "and now") == "submitted"
    record = cooee.wait(session, "done")
    assert (record["note"], record["conversation"]) == (None, first)
    assert {"remember this", "and now"} <= set(model.texts())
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
    assert (before["type"], before["network_access"]) == ("workspace-write", False)
    assert str(codex.home) in before["writable_roots"]
    assert [each["approval_policy"] for each in codex.turn_contexts()] == ["never"] * 3
    # What the person picks then outranks the flags, as it does before a wake.
    codex.pick_permissions(terminal, "4")
    assert new_thread(cooee, codex, session, "narrowed") == ("read-only", "on-request")


def new_thread(cooee, codex, session, prompt):
    """The permissions that its first turn runs with."""
    before = cooee.wait(session, "done", "idle")["conversation"]
    cooee("send", "--raw", session, "/new")
    cooee.until(lambda: cooee.client.session(session)["conversation"] != before)
    return permissions_of_a_turn(cooee, codex, session, prompt)


def permissions_of_a_turn(cooee, codex, session, prompt):
    cooee("send", session, prompt)
    last = codex.turn_contexts(cooee.wait(session, "done", "idle")["conversation"])[-1]
    return last["sandbox_policy"]["type"], last["approval_policy"]


def test_a_stop_and_a_resume_of_codex_run_no_failed_prompt_and_widen_nothing(cooee, codex, model):
    codex.turn_off_animations()
    cooee.wait(
        session := codex.start("first words", "--dangerously-bypass-approvals-and-sandbox"), "done"
    )
    stop_with_a_prompt_in_codexs_queue(cooee, codex, model, session)
    cooee("resume", session)
    assert permissions_of_a_turn(cooee, codex, session, "go on") == ("danger-full-access", "never")
    assert "go on" in model.texts() and "too late" not in model.texts()
    codex.pick_permissions(cooee.terminal("attach", session), "1")
    # Codex would restore the profile that was picked, but the next thread has only its sandbox.
    narrow = "workspace-write", "on-request"
    assert new_thread(cooee, codex, session, "remember this") == narrow
    cooee("stop", session)
    cooee("resume", session)
    assert permissions_of_a_turn(cooee, codex, session, "and now") == narrow
    assert new_thread(cooee, codex, session, "anew") == narrow


def stop_with_a_prompt_in_codexs_queue(cooee, codex, model, session):
    """It is sent as the person begins a turn, so it waits behind that."""
    model.on("ramble on", say("Well.\n\n", gate=(gate := threading.Event())))
    (terminal := cooee.terminal("attach", session)).shows("first words")
    (relay := codex.relay(session)).suspend()
    try:
        sender = cooee.terminal("send", session, "too late")
        cooee.until(lambda: cooee.client.session(session)["queued"])
        terminal.type("ramble on")
        terminal.shows("› ramble on")
        terminal.type("\r")
        model.wait(lambda: "ramble on" in model.texts())
    finally:
        relay.resume()
    cooee.until(
        lambda: any(b"too late" in it.read_bytes() for it in codex.home.glob(".codex/queue*"))
    )
    cooee("stop", session)
    sender.exit_status()
    gate.set()  # that prompt has no answer, so it is the cue of the next turn too


def test_a_pi_that_crashes_before_it_has_saved_anything_gets_its_request_again(cooee, pi, model):
    model.on("first words", say("", gate=threading.Event()))
    session = pi.start("first words")
    model.wait(lambda: True)
    pid, unsaved = cooee.wait(session, "working")["pid"], not pi.files()
    model.on("first words", say("Here."))
    kill(pid)
    cooee.wait(session, "done")
    assert model.texts().count("first words") == 1 and (CONTINUE in model.texts()) != unsaved
