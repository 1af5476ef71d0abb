"""State, turns and prompts of the real Claude Code."""

import base64
import json
import threading

from tests.support.model import Reply, bash, say

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
LEFT = "\x1b[D"


def outcomes(chat):
    return chat.turns("prompt", "outcome")


def test_state_through_an_interrupt_an_api_error_and_clear(cooee, claude, model):
    chat = claude.chat()
    chat.send("ramble", say("Shall I continue? (y/n)\n\n", gate=threading.Event()))
    cooee.shows(chat.id, "ramble")
    assert chat.record()["state"] == "working" and not cooee.client.asks()
    cooee("interrupt", chat.id)
    cooee.wait(chat.id, "idle")

    chat.send("break", Reply("scripted failure", status=400))
    assert "scripted failure" in cooee.wait(chat.id, "failed")["summary"]

    before = chat.record()["conversation"]
    assert cooee("send", "--raw", chat.id, "/clear") == "submitted"
    cooee.until(lambda: chat.record()["conversation"] != before)
    cooee.wait(chat.id, "idle")
    assert chat.turn("hello")["name"] == "ramble"
    assert outcomes(chat) == [
        ("ramble", "interrupted"),
        ("break", "failed"),
        ("hello", "completed"),
    ]
    a_prompt_that_an_early_interrupt_puts_back_does_not_block_the_next(cooee, chat)
    an_interrupt_closes_a_dialog(cooee, chat)


def a_prompt_that_an_early_interrupt_puts_back_does_not_block_the_next(cooee, chat):
    chat.send("never mind\nthis one", Reply(gate=threading.Event()))
    chat.reached_model("never mind")
    cooee("interrupt", chat.id)
    chat.turn("this instead")
    assert chat.turns("prompt")[-1] == "this instead"


def an_interrupt_closes_a_dialog(cooee, chat):
    ask = chat.ask("touch it", bash("touch x"))
    cooee("interrupt", chat.id)
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.wait(chat.id, "idle")


def test_what_reaches_claude_while_something_runs(cooee, claude, model):
    finish = cooee.gate()
    model.on("in the back", bash("cat gate", run_in_background=True), say("Running."))
    chat = claude.chat("in the back", "--allowedTools", "Bash")
    a_background_shell_is_not_work_and_its_end_is_not_a_persons_prompt(cooee, chat, finish)
    a_prompt_during_a_tool_joins_the_turn(cooee, chat, finish)
    for first_ends in ("completed", "interrupted"):
        a_prompt_during_the_answer_runs_afterwards(cooee, chat, first_ends)
    assert [ask["question"] for ask in cooee.client.asks(all=True)] == ["Should I use blue?"] * 2


def a_background_shell_is_not_work_and_its_end_is_not_a_persons_prompt(cooee, chat, finish):
    record = chat.done()
    assert (record["summary"], record["jobs"]) == ("Running.", 1)
    finish()
    cooee.until(lambda: len(chat.turns("origin")) == 2)
    assert chat.turns("origin")[1] == "job" and chat.done()["jobs"] == 0
    recap = cooee.client.call("view/detail", session=chat.id)["recap"]
    assert recap == ["2 turns finished", "cat gate finished"]


def a_prompt_during_a_tool_joins_the_turn(cooee, chat, finish):
    chat.send("start slow", bash("cat gate"))
    cooee.until(lambda: chat.record()["summary"] == "Bash cat gate")
    chat.send("also this")
    finish()
    chat.done()
    assert outcomes(chat)[2:] == [("start slow", "joined"), ("also this", "completed")]


def a_prompt_during_the_answer_runs_afterwards(cooee, chat, first_ends):
    first, second, finish = f"to be {first_ends}", f"once {first_ends}", threading.Event()
    chat.send(first, say("[outward] Should I push to main?", gate=finish))
    chat.reached_model(first)
    chat.send(second, say("[taste] Should I use blue?"))
    finish.set() if first_ends == "completed" else cooee("interrupt", chat.id)
    chat.done()
    assert outcomes(chat)[-2:] == [(first, first_ends), (second, "completed")]
    assert [ask["question"] for ask in cooee.client.asks()] == ["Should I use blue?"]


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
    chat = claude.chat("the first\thas a tab")
    for text in texts:
        chat.done()
        assert cooee.client.send(chat.id, text) == {"status": "submitted", "note": None}
    chat.done()
    assert chat.turns("prompt") == ["the first\thas a tab", *texts]
    assert [text for text in model.texts() if text in texts] == texts
    a_prompt_from_inside_a_session_is_the_agents(cooee, chat)
    send_says_when_claude_changes_the_text_and_runs_no_command(cooee, chat, model)


def a_prompt_from_inside_a_session_is_the_agents(cooee, chat):
    cooee.wait(cooee.sh(f"cooee send {chat.id} 'from a peer'"), "done")
    assert chat.turns("prompt", "origin")[-1] == ("from a peer", "agent")
    chat.done()


def send_says_when_claude_changes_the_text_and_runs_no_command(cooee, chat, model):
    assert "tab" in cooee.client.send(chat.id, "a\tb")["note"]
    chat.done()
    chat.turn("!touch ran")
    assert " !touch ran" in model.texts()
    assert "--raw" in cooee.fails("send", chat.id, "/clear")
    assert not (cooee.project / "ran").exists()
    cooee("send", "--raw", chat.id, "!touch ran")
    cooee.until((cooee.project / "ran").exists)


def test_what_stands_in_a_prompts_way_at_the_terminal(cooee, claude, model):
    claude.trust(False)
    chat = claude.chat()
    terminal = a_start_up_dialog_is_a_screen_ask_and_takes_no_prompt(cooee, claude, chat)
    a_prompt_waits_for_a_draft_and_leaves_it_alone(cooee, chat, terminal)
    a_menu_is_a_screen_ask_and_left_is_an_ordinary_key_there(cooee, chat, terminal)
    ctrl_z_does_not_leave_claude_suspended(cooee, chat, terminal)


def a_start_up_dialog_is_a_screen_ask_and_takes_no_prompt(cooee, claude, chat):
    [ask] = cooee.open_asks()
    assert (ask["kind"], chat.record()["state"]) == ("screen", "waiting")
    assert "cooee attach" in cooee.fails("answer", ask["id"], "yes")
    assert cooee("send", chat.id, "when you can") == "queued"
    terminal = cooee.terminal("attach", chat.id)
    terminal.shows("❯ No, exit")
    terminal.type("\x1b[B")
    claude.choose(terminal, "❯ Yes", "\r")
    chat.done()
    assert outcomes(chat) == [("when you can", "completed")]
    return terminal


def a_prompt_waits_for_a_draft_and_leaves_it_alone(cooee, chat, terminal):
    terminal.type("half a tho\x01")  # Ctrl-A puts the cursor where an empty prompt has it
    terminal.shows("half a tho")
    assert cooee("send", chat.id, "from afar") == "queued"
    terminal.type("\x05ught")
    terminal.shows("half a thought")
    terminal.type("\r")
    chat.done()
    assert chat.turns("prompt")[1:] == ["half a thought", "from afar"]


def a_menu_is_a_screen_ask_and_left_is_an_ordinary_key_there(cooee, chat, terminal):
    cooee("send", "--raw", chat.id, "/model")
    assert cooee.open_asks()[0]["kind"] == "screen"
    terminal.shows("Medium effort")
    terminal.type(LEFT)
    terminal.shows("Low effort")
    terminal.type("\x1b")
    cooee.wait(chat.id, "idle")


def ctrl_z_does_not_leave_claude_suspended(cooee, chat, terminal):
    terminal.type("\x1a")
    terminal.until(lambda: b"suspended" in terminal.received)
    cooee.client.send(chat.id, "still there")
    chat.done()


def test_with_the_users_own_hooks_and_settings(cooee, claude, model):
    def hook(command):
        return {"hooks": [{"type": "command", "command": command}]}

    again = "test -e once || { touch once; echo 'check again' >&2; exit 2; }"
    hooks = {
        "Stop": [hook("touch hooked"), hook(again)],
        "UserPromptSubmit": [hook("! grep -q forbidden || exit 2")],
    }
    claude.settings(hooks=hooks, editorMode="vim")
    before = (claude.home / ".claude/settings.json").read_text()
    cooee.configure("next_step.instruct = false")
    model.on("two goes", say("First go."))
    model.on("check again", say("Second go."))
    chat = claude.chat("two goes")
    assert chat.done()["summary"] == "Second go." and len(outcomes(chat)) == 1
    assert (cooee.project / "hooked").exists()
    assert "[outward]" not in json.dumps(model.requests)
    a_prompt_that_a_hook_blocks_fails_and_does_not_hold_up_the_next(cooee, chat)
    interrupt_works_in_vim_mode(cooee, chat)
    assert (claude.home / ".claude/settings.json").read_text() == before


def a_prompt_that_a_hook_blocks_fails_and_does_not_hold_up_the_next(cooee, chat):
    chat.send("forbidden")
    assert "blocked" in cooee.wait(chat.id, "failed")["summary"]
    chat.turn("allowed")
    assert outcomes(chat)[1:] == [("forbidden", "failed"), ("allowed", "completed")]


def interrupt_works_in_vim_mode(cooee, chat):
    chat.send("ramble on", say("Well.\n\n", gate=threading.Event()))
    cooee.shows(chat.id, "INSERT")
    chat.reached_model("ramble on")
    cooee("interrupt", chat.id)
    assert outcomes(chat)[-1] == ("ramble on", "interrupted")


def test_with_hooks_disabled_it_falls_back_to_reports_and_says_so(cooee, claude, model):
    claude.settings(disableAllHooks=True)
    chat = claude.chat("say hello")
    assert "hooks are silent" in chat.done()["note"]
    assert "hooks are silent" in cooee("ls")
    ask = chat.ask("touch it", bash("touch x"))
    assert (ask["kind"], ask["source"]) == ("screen", "osc7501") and "touch x" in ask["question"]
    claude.allow_at(cooee.terminal("attach", chat.id))
    chat.done()
    assert outcomes(chat) == [("say hello", "completed"), ("touch it", "completed")]
