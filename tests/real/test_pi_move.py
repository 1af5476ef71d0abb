"""← and /bg in a plain pi, and the footer.

Starting pi costs several times as much as a turn, so a test is a series of steps in one process.
"""

import json
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.real.pi import Clock, shell
from tests.support.model import say
from tests.support.tmux import in_tmux

LEFT, BANNER = "\x1b[D", "Your conversation moved to the background"
WAITING = "Moving to background after the current tool… (← again to skip)"
IN_DIALOG = "Not moved: a dialog is open"


@pytest.fixture
def plain(cooee, pi):
    cooee("setup", "pi")

    def start(*arguments, footer="← for agents"):
        terminal = cooee.terminal(*arguments, program="pi", size=(120, 36))
        terminal.shows(footer)
        return terminal

    return start


def enter(terminal, text):
    terminal.type(f"\x1b[200~{text} \x1b[201~\r")


def chat(terminal, model):
    model.on("say hello", say("Hello there."))
    enter(terminal, "say hello")
    at_rest(terminal, "Hello there.")


def at_rest(terminal, text):
    terminal.until(lambda: text in terminal.text() and "Working" not in terminal.text())


def begin_tool(cooee, model, terminal, prompt, command):
    (began := cooee.project / "began").unlink(missing_ok=True)
    model.on(prompt, shell(f"touch began; {command}"), say(f"Finished {prompt}."))
    enter(terminal, prompt)
    terminal.until(began.exists)


def assert_one_chain(file):
    entries = [json.loads(line) for line in file.read_text().splitlines()[1:]]
    assert [entry["parentId"] for entry in entries] == [
        None,
        *(entry["id"] for entry in entries[:-1]),
    ]


def test_left_during_a_tool_moves_the_conversation_and_it_finishes_there(cooee, pi, model):
    cooee("setup", "pi")
    finish, clock = cooee.gate(), Clock(pi)
    model.on(
        "Do the slow work",
        shell("touch began; cat gate"),
        say("Never said.", gate=threading.Event()),
    )
    model.on("Continue where you left off.", shell("echo finished >> work"), say("All finished."))
    terminal = in_tmux(cooee, "pi")
    terminal.shows("← for agents")
    enter(terminal, "Do the slow work")
    terminal.until((cooee.project / "began").exists)
    terminal.type(LEFT)
    terminal.shows(WAITING)
    clock.advance(terminal, 9)
    finish()
    terminal.shows(BANNER)
    terminal.type("\x1b")
    terminal.until(
        lambda: (
            BANNER not in terminal.text()
            and "All finished." in terminal.text()
            and "cat gate" in terminal.text()
        )
    )

    [session], [file] = cooee.client.sessions(), pi.files()
    assert (session["name"], session["origin"], session["conversation"]) == (
        "Do the slow work",
        "adopt",
        str(file),
    )
    assert (cooee.project / "work").read_text() == "finished\n"
    assert "aborted" not in model.results()[0]
    assert json.loads(Path(f"{file}.lock").read_text())["pid"] == session["pid"]
    assert not list(Path("/tmp").glob("cooee-scratch-*/*"))
    assert_one_chain(file)

    terminal.type("\x1c")
    terminal.shows("? keys")
    terminal.type("q")
    terminal.shows("← for agents")
    enter(terminal, "a fresh one")
    terminal.until(lambda: len(pi.files()) == 2)
    assert {each.parent for each in pi.files()} == {file.parent}


def test_bg_when_idle_sends_only_its_prompt_and_keeps_the_model_and_flags(cooee, plain, model, pi):
    terminal = plain("--model", "mock-thinker", "--thinking", "high", "--tools", "read")
    chat(terminal, model)
    enter(terminal, "/background -@and then this")
    terminal.shows(BANNER)
    [session] = (each["id"] for each in cooee.client.sessions())
    cooee.wait(session, "done")
    assert model.texts() == ["say hello", "-@and then this"]
    request = model.requests[-1]
    assert (request["model"], request["reasoning_effort"]) == ("mock-thinker", "high")
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read"]

    # The hosted pi runs one copy of the extension, and undo removes the other.
    turns = [(turn["prompt"], turn["answer"]) for turn in cooee.client.turns(session)]
    assert turns == [("say hello", "Hello there."), ("-@and then this", "OK")]
    assert "for agents" not in cooee("peek", session)
    cooee("setup", "pi", "--undo")
    assert [path.name for path in (pi.folder / "extensions").iterdir()] == ["other.js"]


def test_what_ends_the_wait_for_a_tool_and_what_holds_it_up(cooee, plain, model, pi):
    """The tests above follow a conversation into its new pi. Here a program that only waits
    stands in for that one, so what it was to be sent stays in its queue."""

    def moved():
        terminal.shows(BANNER)
        [session] = cooee.client.sessions()
        queued = queued_prompts(cooee, session["id"])
        terminal.type("q")
        terminal.until(lambda: "for agents" in terminal.text() and "began" not in terminal.text())
        cooee.client.remove(session["id"])
        return queued

    clock = Clock(pi)
    terminal = plain()
    pi.replace_with_idler()
    for cut_off in (lambda: terminal.type(LEFT), lambda: clock.advance(terminal, 10)):
        begin_tool(cooee, model, terminal, "never ends", "sleep 999")
        enter(terminal, "/bg then tidy")
        terminal.shows(WAITING)
        cut_off()
        assert moved() == ["Continue where you left off.\n\nthen tidy"]

    open_a_dialog_during_the_wait(cooee, model, terminal, lambda: terminal.type(LEFT))
    assert moved() == []

    # If the fresh session is cancelled, it says to use /new, and that session refuses.
    chat(terminal, model)
    (cooee.project / "cancel-new").touch()
    terminal.type(LEFT + LEFT)
    terminal.shows(BANNER)
    terminal.type("q")
    terminal.shows("This is the empty hand-off session; use /new")
    enter(terminal, "/bg")
    terminal.shows("Not moved: this is the empty hand-off session")
    enter(terminal, "anyone there")
    terminal.shows("Not sent")
    assert (len(cooee.client.sessions()), len(pi.files())) == (1, 4)


def queued_prompts(cooee, session):
    with closing(sqlite3.connect(cooee.paths.store)) as store:
        rows = store.execute("SELECT data FROM prompts WHERE session = ? AND live", [session])
        return [json.loads(data)["text"] for [data] in rows]


def open_a_dialog_during_the_wait(cooee, model, terminal, move):
    """...and answers it once the turn has ended."""
    finish, open_dialog = cooee.gate(), cooee.gate("open")
    begin_tool(cooee, model, terminal, "two steps", "cat gate # late dialog")
    move()
    terminal.shows(WAITING)
    open_dialog()
    terminal.shows("Sure?")
    finish()
    terminal.shows("Finished two steps.")
    assert BANNER not in terminal.text()
    terminal.type("\r")


def test_what_keeps_a_conversation_from_moving(cooee, plain, model, pi):
    pi.settings(compaction={"keepRecentTokens": 1})
    terminal = plain()
    for step in (
        a_first_turn_with_no_file_refuses,
        an_open_dialog_refuses_and_left_is_its_own_there_and_in_a_picker,
        the_persons_escape_cancels_the_move,
        a_dialog_during_the_wait_refuses_bg,
        compaction_refuses,
    ):
        step(cooee, model, terminal)
    assert "not running" in cooee.fails("daemon", "status")
    if_the_daemon_refuses_pi_switches_back(cooee, model, terminal, pi)


def a_first_turn_with_no_file_refuses(cooee, model, terminal):
    cooee.gate("slow-start")
    model.on("the very first", say("Begun."))
    enter(terminal, "the very first")
    with open(gate := cooee.project / "slow-start", "w"):  # this opens once the turn has begun
        gate.unlink()
        terminal.type(LEFT)
        terminal.shows("wait for the first reply")
    at_rest(terminal, "Begun.")


def an_open_dialog_refuses_and_left_is_its_own_there_and_in_a_picker(cooee, model, terminal):
    send_bg = cooee.gate("send-bg")
    enter(terminal, "/dialog")
    terminal.shows("of another extension")
    terminal.type(LEFT)
    send_bg()
    terminal.shows(IN_DIALOG)
    terminal.type("\r")
    terminal.until(lambda: "of another extension" not in terminal.text())
    enter(terminal, "/model")
    terminal.shows("mock-thinker")
    terminal.type(f"{LEFT}thinkerzz")
    terminal.shows("thinkerzz")
    terminal.type("\x1b")
    terminal.until(lambda: "thinkerzz" not in terminal.text())


def the_persons_escape_cancels_the_move(cooee, model, terminal):
    begin_tool(cooee, model, terminal, "never ends", "sleep 999")
    terminal.type(LEFT)
    terminal.shows(WAITING)
    terminal.type("\x1b")
    at_rest(terminal, "you stopped the turn; the conversation stays here")


def a_dialog_during_the_wait_refuses_bg(cooee, model, terminal):
    open_a_dialog_during_the_wait(cooee, model, terminal, lambda: enter(terminal, "/bg"))
    terminal.until(lambda: "Sure?" not in terminal.text())
    assert IN_DIALOG in terminal.text().rpartition("cat gate")[2]


def compaction_refuses(cooee, model, terminal):
    cooee.gate("slow-compact")
    enter(terminal, "/compact")
    with open(cooee.project / "slow-compact", "w"):
        terminal.type(LEFT)
        terminal.shows("Not moved: it is being compacted")
    terminal.shows("Compaction cancelled")


def if_the_daemon_refuses_pi_switches_back(cooee, model, terminal, pi):
    (cooee.folder / "bin/pi").unlink()
    before = model.texts()
    enter(terminal, "/bg carry on")
    terminal.shows("Not moved: no command 'pi'")
    terminal.shows("Finished two steps.")
    terminal.shows("carry on")
    terminal.type("\r")
    model.wait(lambda: model.texts() == [*before, "carry on"])
    assert json.loads(Path(f"{pi.files()[0]}.lock").read_text())["pid"] == terminal.process.pid


def test_in_a_new_session_left_opens_the_view_and_the_footer_then_counts(cooee, plain, pi):
    clock = Clock(pi)
    terminal = plain()
    assert not os.path.exists(cooee.paths.store)
    terminal.type(LEFT)
    terminal.shows("No sessions yet")
    terminal.type("q")
    terminal.shows("mock")
    asker = cooee.background("ask", "Well?")
    cooee.start("true")
    clock.advance(terminal, 10)
    terminal.shows("← 1 agent")
    asker.kill()
    terminal.shows("← 1 done")
    terminal.type(LEFT)
    terminal.shows("? keys")
    terminal.type("q")
    terminal.until(lambda: "mock" in terminal.text() and "1 done" not in terminal.text())


def test_an_unsaved_session_refuses_and_with_the_key_off_the_footer_names_the_command(
    plain, model, pi
):
    chat(terminal := plain("--no-session"), model)
    terminal.type(LEFT)
    terminal.shows("Not moved: this session is not being saved")

    (pi.folder / "roost.json").write_text('\ufeff{"leftArrowOpensAgents": false}')
    enter(terminal, "/new")  # which reads the setting again
    terminal.shows("/agents for agents")
    terminal.type(LEFT)
    enter(terminal, "/agents")
    terminal.shows("No sessions yet")
