"""State, turns and prompts of the real Claude Code."""

import base64
import threading

import pytest

from tests.support.model import Reply, bash, say

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
LEFT = "\x1b[D"


def outcomes(cooee, session):
    return [(turn["prompt"], turn["outcome"]) for turn in cooee.client.turns(session)]


def test_state_through_an_interrupt_an_api_error_and_clear(cooee, claude, model):
    model.on("ramble", say("Shall I continue? (y/n)\n\n", gate=threading.Event()))
    model.on("break", Reply("scripted failure", status=400))
    session = claude.start()
    assert cooee("send", session, "ramble") == "submitted"
    cooee.shows(session, "ramble")
    assert cooee.client.session(session)["state"] == "working" and not cooee.client.asks()
    cooee("interrupt", session)
    cooee.wait(session, "idle")

    cooee.client.send(session, "break")
    assert "scripted failure" in cooee.wait(session, "failed")["summary"]

    before = cooee.client.session(session)["conversation"]
    assert cooee("send", "--raw", session, "/clear") == "submitted"
    cooee.until(lambda: cooee.client.session(session)["conversation"] != before)
    cooee.wait(session, "idle")
    cooee.client.send(session, "hello")
    assert cooee.wait(session, "done")["name"] == "ramble"
    assert outcomes(cooee, session) == [
        ("ramble", "interrupted"),
        ("break", "failed"),
        ("hello", "completed"),
    ]


def test_a_prompt_that_an_early_interrupt_puts_back_does_not_block_the_next(cooee, claude, model):
    model.on("never mind", Reply(gate=threading.Event()))
    session = claude.start("never mind\nthis one")
    model.wait(lambda: True)
    cooee("interrupt", session)
    cooee.client.send(session, "this instead")
    cooee.wait(session, "done")
    assert cooee.client.turns(session)[-1]["prompt"] == "this instead"


def test_an_interrupt_withdraws_the_open_ask(cooee, claude, model):
    model.on("touch it", bash("touch x"))
    session = claude.start("touch it")
    [ask] = cooee.open_asks()
    cooee("interrupt", session)
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.wait(session, "idle")


def test_a_background_shell_is_not_work_and_its_end_is_not_a_persons_prompt(cooee, claude, model):
    finish = cooee.gate()
    model.on("in the back", bash("cat gate", run_in_background=True), say("Running."))
    session = claude.start("in the back", "--allowedTools", "Bash")
    record = cooee.wait(session, "done")
    assert (record["summary"], record["jobs"]) == ("Running.", 1)
    finish()
    cooee.until(lambda: len(cooee.client.turns(session)) == 2)
    assert cooee.client.turns(session)[1]["origin"] == "job"
    assert cooee.wait(session, "done")["jobs"] == 0
    assert cooee.client.call("view/detail", session=session)["recap"] == [
        "2 turns finished",
        "cat gate finished",
    ]


def test_send_delivers_each_text_exactly_and_once(cooee, claude, model):
    (cooee.project / "a.png").write_bytes(base64.b64decode(ONE_PIXEL))
    texts = [
        "one line",
        "several\n\n  indented\nlines\nof\ntext",
        "long " * 400 + "line",
        "ends in a backslash\\",
        "ends in :smile",
        "--leading dash, 界 and 🎉",
        "/usr/bin is a path",
        f"look at this\n{cooee.project}/a.png",
    ]
    session = claude.start("the first\thas a tab")
    for text in texts:
        cooee.wait(session, "done")
        assert cooee.client.send(session, text) == {"status": "submitted", "note": None}
    cooee.wait(session, "done")
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == [
        "the first\thas a tab",
        *texts,
    ]
    assert [text for text in model.texts() if text in texts] == texts


def test_send_says_when_claude_changes_the_text_and_runs_no_command(cooee, claude, model):
    session = claude.start()
    assert "tab" in cooee.client.send(session, "a\tb")["note"]
    cooee.wait(session, "done")
    assert cooee("send", session, "!touch ran") == "submitted"
    cooee.wait(session, "done")
    assert " !touch ran" in model.texts()
    for text in ("/clear", "  /model opus", "exit", "\u200b/clear"):
        assert "--raw" in cooee.fails("send", session, text)
    assert not (cooee.project / "ran").exists()
    cooee("send", "--raw", session, "!touch ran")
    cooee.until((cooee.project / "ran").exists)


def test_a_prompt_in_the_middle_of_a_turn_joins_it(cooee, claude, model):
    finish = cooee.gate()
    model.on("start slow", bash("cat gate"))
    session = claude.start("start slow", "--allowedTools", "Bash")
    cooee.until(lambda: cooee.client.session(session)["summary"] == "Bash cat gate")
    assert cooee("send", session, "also this") == "submitted"
    finish()
    cooee.wait(session, "done")
    assert outcomes(cooee, session) == [("start slow", "joined"), ("also this", "completed")]


def test_a_prompt_waits_for_a_dialog_through_a_daemon_kill(cooee, claude, model):
    model.on("touch it", bash("touch x"))
    session = claude.start("touch it")
    [ask] = cooee.open_asks()
    assert cooee("send", session, "afterwards") == "queued"
    cooee.kill_daemon()
    assert cooee.client.session(session)["queued"] == 1
    cooee.client.answer(ask["id"], "no")
    cooee.wait(session, "done")
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["touch it", "afterwards"]
    assert not (cooee.project / "x").exists()


def test_a_prompt_waits_for_a_draft_and_leaves_it_alone(cooee, claude, model):
    session = claude.start()
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯")
    terminal.type("half a tho\x01")  # Ctrl-A puts the cursor where an empty prompt has it
    terminal.shows("half a tho")
    assert cooee("send", session, "from afar") == "queued"
    terminal.type("\x05ught")
    terminal.shows("half a thought")
    terminal.type("\r")
    cooee.until(lambda: len(cooee.client.turns(session)) == 2)
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == [
        "half a thought",
        "from afar",
    ]


def test_a_prompt_from_inside_a_session_is_the_agents(cooee, claude, model):
    session = claude.start()
    cooee.wait(cooee.sh(f"cooee send {session} 'from a peer'"), "done")
    assert cooee.client.turns(session)[0]["origin"] == "agent"


def test_a_start_up_dialog_is_a_screen_ask_and_no_prompt_is_typed_into_it(cooee, claude, model):
    claude.trust(False)
    session = claude.start()
    [ask] = cooee.open_asks()
    assert (ask["kind"], cooee.client.session(session)["state"]) == ("screen", "waiting")
    assert "cooee attach" in cooee.fails("answer", ask["id"], "yes")
    assert cooee("send", session, "when you can") == "queued"
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯ No, exit")
    terminal.type("\x1b[B")
    claude.choose(terminal, "❯ Yes", "\r")
    cooee.wait(session, "done")
    assert outcomes(cooee, session) == [("when you can", "completed")]


def test_a_menu_is_a_screen_ask_and_left_is_an_ordinary_key_there(cooee, claude, model):
    session = claude.start()
    cooee("send", "--raw", session, "/model")
    assert cooee.open_asks()[0]["kind"] == "screen"
    terminal = cooee.terminal("attach", session)
    terminal.shows("Medium effort")
    terminal.type(LEFT)
    terminal.shows("Low effort")
    terminal.type("\x1b")
    cooee.wait(session, "idle")


@pytest.mark.parametrize("columns", [45, 160])
def test_left_leaves_only_from_the_empty_prompt(cooee, claude, model, columns):
    terminal = cooee.terminal("claude", "--permission-mode", "manual", size=(columns, 30))
    terminal.shows("❯")
    [session] = cooee.until(cooee.client.sessions)
    cooee.wait(session["id"], "idle")
    terminal.type(f"b{LEFT}a")
    terminal.shows("ab")
    terminal.type("\r")
    cooee.wait(session["id"], "done", "idle")
    cooee.client.send(session["id"], "typed once the keys have settled")
    cooee.wait(session["id"], "done")
    terminal.type(LEFT)
    terminal.shows("Your conversation moved")
    terminal.type("q")
    assert terminal.exit_status() == 0
    assert not terminal.screen.alternate
    assert cooee.client.session(session["id"])["pid"] == session["pid"]


def test_the_users_own_hooks_and_settings_stay(cooee, claude, model):
    claude.settings(hooks={"Stop": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]})
    before = (claude.home / ".claude/settings.json").read_text()
    cooee.wait(claude.start("say hello"), "done")
    assert (cooee.project / "hooked").exists()
    assert (claude.home / ".claude/settings.json").read_text() == before


def test_a_stop_hook_that_continues_the_turn_gives_the_final_answer(cooee, claude, model):
    again = "test -e once || { touch once; echo 'check again' >&2; exit 2; }"
    claude.settings(hooks={"Stop": [{"hooks": [{"type": "command", "command": again}]}]})
    model.on("two goes", say("First go."))
    model.on("check again", say("Second go."))
    session = claude.start("two goes")
    assert cooee.wait(session, "done")["summary"] == "Second go."
    assert len(cooee.client.turns(session)) == 1


def test_with_hooks_disabled_it_falls_back_to_reports_and_says_so(cooee, claude, model):
    claude.settings(disableAllHooks=True)
    model.on("touch it", bash("touch x"))
    session = claude.start("say hello")
    assert "hooks are silent" in cooee.wait(session, "done")["note"]
    assert "hooks are silent" in cooee("ls")
    assert cooee("send", session, "touch it") == "submitted"
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["source"]) == ("screen", "osc7501") and "touch x" in ask["question"]
    terminal = cooee.terminal("attach", session)
    claude.choose(terminal, "1. Yes", "1")
    cooee.wait(session, "done")
    assert outcomes(cooee, session) == [("say hello", "completed"), ("touch it", "completed")]


def test_stop_ends_claude_and_withdraws_its_ask(cooee, claude, model):
    model.on("touch it", bash("touch x"))
    session = claude.start("touch it")
    [ask] = cooee.open_asks()
    cooee("stop", session)
    record = cooee.client.session(session)
    assert (record["state"], record["pid"]) == ("stopped", None)
    assert cooee.settled(ask)["state"] == "withdrawn"
    assert outcomes(cooee, session) == [("touch it", "interrupted")]


@pytest.mark.parametrize("first_ends", ["completed", "interrupted"])
def test_a_prompt_that_claude_runs_after_the_turn_keeps_its_own_answer(
    cooee, claude, model, first_ends
):
    finish = threading.Event()
    model.on("the first", say("[outward] Should I push to main?", gate=finish))
    model.on("the second", say("[taste] Should I use blue?"))
    session = claude.start("the first")
    model.wait(lambda: True)
    assert cooee("send", session, "the second") == "submitted"
    finish.set() if first_ends == "completed" else cooee("interrupt", session)
    cooee.wait(session, "done")
    assert outcomes(cooee, session) == [("the first", first_ends), ("the second", "completed")]
    assert [ask["question"] for ask in cooee.client.asks(all=True)] == ["Should I use blue?"]


def test_a_prompt_that_the_users_hook_blocks_fails_and_does_not_hold_up_the_next(
    cooee, claude, model
):
    block = {"type": "command", "command": "! grep -q forbidden || exit 2"}
    claude.settings(hooks={"UserPromptSubmit": [{"hooks": [block]}]})
    session = claude.start()
    cooee("send", session, "forbidden")
    assert "blocked" in cooee.wait(session, "failed")["summary"]
    cooee("send", session, "allowed")
    cooee.wait(session, "done")
    assert outcomes(cooee, session) == [("forbidden", "failed"), ("allowed", "completed")]


def test_interrupt_works_in_vim_mode(cooee, claude, model):
    claude.settings(editorMode="vim")
    model.on("ramble on", say("Well.\n\n", gate=threading.Event()))
    session = claude.start("ramble on")
    cooee.shows(session, "INSERT")
    model.wait(lambda: True)
    cooee("interrupt", session)
    assert outcomes(cooee, session) == [("ramble on", "interrupted")]


def test_ctrl_z_does_not_leave_claude_suspended(cooee, claude, model):
    session = claude.start()
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯")
    terminal.type("\x1a")
    terminal.until(lambda: b"suspended" in terminal.received)
    cooee.client.send(session, "still there")
    cooee.wait(session, "done")
