"""← and /bg in a plain pi, and the footer."""

import json
import os
import threading
from pathlib import Path

import pytest

from tests.real.pi import shell
from tests.support.model import say
from tests.support.tmux import in_tmux

LEFT, BANNER = "\x1b[D", "Your conversation moved to the background"
WAITING = "Moving to background after the current tool… (← again to skip)"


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


def chatted(plain, model, *arguments):
    model.on("say hello", say("Hello there."))
    terminal = plain(*arguments)
    enter(terminal, "say hello")
    terminal.until(lambda: "Hello there." in terminal.text() and "Working" not in terminal.text())
    return terminal


def assert_one_chain(file):
    entries = [json.loads(line) for line in file.read_text().splitlines()[1:]]
    assert [entry["parentId"] for entry in entries] == [
        None,
        *(entry["id"] for entry in entries[:-1]),
    ]


def test_left_during_a_tool_moves_the_conversation_and_it_finishes_there(cooee, pi, model):
    cooee("setup", "pi")
    model.on(
        "Do the slow work",
        shell("touch began; sleep 8"),
        say("Never said.", gate=threading.Event()),
    )
    model.on("Continue where you left off.", shell("echo finished >> work"), say("All finished."))
    terminal = in_tmux(cooee, "pi")
    terminal.shows("← for agents")
    enter(terminal, "Do the slow work")
    terminal.until((cooee.project / "began").exists)
    terminal.type(LEFT)
    terminal.shows(WAITING)
    terminal.shows(BANNER)
    terminal.type("\x1b")
    terminal.until(
        lambda: (
            BANNER not in terminal.text()
            and "All finished." in terminal.text()
            and "sleep 8" in terminal.text()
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


def test_bg_when_idle_sends_only_its_prompt_and_keeps_the_model_and_flags(cooee, plain, model):
    terminal = chatted(
        plain, model, "--model", "mock-thinker", "--thinking", "high", "--tools", "read"
    )
    enter(terminal, "/background -@and then this")
    terminal.shows(BANNER)
    [session] = cooee.client.sessions()
    cooee.wait(session["id"], "done")
    assert model.texts() == ["say hello", "-@and then this"]
    request = model.requests[-1]
    assert (request["model"], request["reasoning_effort"]) == ("mock-thinker", "high")
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read"]


@pytest.mark.parametrize("skip", [True, False])
def test_a_tool_is_cut_off_by_a_second_left_or_after_ten_seconds(cooee, plain, model, skip):
    model.on("never ends", shell("touch began; sleep 999"))
    terminal = plain()
    enter(terminal, "never ends")
    terminal.until((cooee.project / "began").exists)
    enter(terminal, "/bg then tidy")
    terminal.shows(WAITING)
    terminal.type(LEFT * skip)
    terminal.shows(BANNER)
    model.wait(lambda: model.texts()[-1] == "Continue where you left off.\n\nthen tidy")
    assert len(cooee.client.sessions()) == 1


def test_the_persons_escape_cancels_the_move(cooee, plain, model):
    model.on("never ends", shell("touch began; sleep 999"))
    terminal = plain()
    enter(terminal, "never ends")
    terminal.until((cooee.project / "began").exists)
    terminal.type(LEFT)
    terminal.shows(WAITING)
    terminal.type("\x1b")
    terminal.shows("you stopped the turn; the conversation stays here")
    assert "not running" in cooee.fails("daemon", "status")


@pytest.mark.parametrize("by_key", [True, False])
def test_a_dialog_during_the_wait_holds_up_left_and_refuses_bg(cooee, plain, model, pi, by_key):
    finish = cooee.gate()
    model.on("two steps", shell("touch began; cat gate"))
    (pi.folder / "extensions/late.js").write_text(
        'import fs from "node:fs"; export default (pi) => pi.on("tool_call", (_, ctx) => {'
        ' fs.promises.readFile("open").then(() => ctx.ui.confirm("Sure?", "")); });'
    )
    open_dialog = cooee.gate("open")
    terminal = plain()
    enter(terminal, "two steps")
    terminal.until((cooee.project / "began").exists)
    terminal.type(LEFT) if by_key else enter(terminal, "/bg")
    terminal.shows(WAITING)
    open_dialog()
    terminal.shows("Sure?")
    finish()
    terminal.shows("OK")
    assert BANNER not in terminal.text()
    terminal.type("\r")
    terminal.shows(BANNER if by_key else "a dialog is open")


def test_an_open_dialog_refuses_and_left_is_its_own_there_and_in_a_picker(cooee, plain, model):
    send_bg = cooee.gate()
    terminal = chatted(plain, model)
    enter(terminal, "/dialog")
    terminal.shows("of another extension")
    terminal.type(LEFT)
    send_bg()
    terminal.shows("Not moved: a dialog is open")
    terminal.type("\r")
    terminal.until(lambda: "of another extension" not in terminal.text())
    enter(terminal, "/model")
    terminal.shows("mock-thinker")
    terminal.type(f"{LEFT}thinkerzz")
    terminal.shows("thinkerzz")
    assert "not running" in cooee.fails("daemon", "status")


def test_an_unsaved_session_refuses(plain, model):
    terminal = chatted(plain, model, "--no-session")
    terminal.type(LEFT)
    terminal.shows("Not moved: this session is not being saved")


def test_compaction_refuses(cooee, plain, model, pi):
    pi.settings(compaction={"keepRecentTokens": 1})
    cooee.gate("slow-compact")
    terminal = chatted(plain, model)
    enter(terminal, "/compact")
    with open(cooee.project / "slow-compact", "w"):
        terminal.type(LEFT)
        terminal.shows("Not moved: it is being compacted")


def test_a_first_turn_with_no_file_refuses(cooee, plain):
    cooee.gate("slow-start")
    terminal = plain()
    enter(terminal, "the very first")
    with open(cooee.project / "slow-start", "w"):  # this opens once the turn has begun
        terminal.type(LEFT)
        terminal.shows("wait for the first reply")


def test_if_the_fresh_session_is_cancelled_it_says_to_use_new_and_that_session_refuses(
    cooee, plain, model, pi
):
    terminal = chatted(plain, model)
    (cooee.project / "cancel-new").touch()
    terminal.type(LEFT + LEFT)
    terminal.shows(BANNER)
    terminal.type("q")
    terminal.shows("This is the empty hand-off session; use /new")
    enter(terminal, "/bg")
    terminal.shows("Not moved: this is the empty hand-off session")
    enter(terminal, "anyone there")
    terminal.shows("Not sent")
    assert len(cooee.client.sessions()) == len(pi.files()) == 1


def test_if_the_daemon_refuses_pi_switches_back(cooee, plain, model, pi):
    terminal = chatted(plain, model)
    (cooee.folder / "bin/pi").unlink()
    enter(terminal, "/bg carry on")
    terminal.shows("Not moved: no command 'pi'")
    terminal.shows("Hello there.")
    terminal.shows("carry on")
    terminal.type("\r")
    model.wait(lambda: model.texts() == ["say hello", "carry on"])
    assert json.loads(Path(f"{pi.files()[0]}.lock").read_text())["pid"] == terminal.process.pid


def test_in_a_new_session_left_opens_the_view_and_the_footer_then_counts(cooee, plain):
    terminal = plain()
    assert not os.path.exists(cooee.paths.store)
    terminal.type(LEFT)
    terminal.shows("No sessions yet")
    terminal.type("q")
    terminal.shows("mock")
    asker = cooee.background("ask", "Well?")
    cooee.start("true")
    terminal.shows("← 1 agent")
    asker.kill()
    terminal.shows("← 1 done")
    terminal.type(LEFT)
    terminal.shows("? keys")
    terminal.type("q")
    terminal.until(lambda: "mock" in terminal.text() and "1 done" not in terminal.text())


def test_with_the_key_off_the_footer_names_the_command(cooee, plain, pi):
    (pi.folder / "roost.json").write_text('\ufeff{"leftArrowOpensAgents": false}')
    terminal = plain(footer="/agents for agents")
    terminal.type(LEFT)
    enter(terminal, "/agents")
    terminal.shows("No sessions yet")


def test_a_hosted_pi_runs_one_copy_of_the_extension_and_undo_removes_the_other(cooee, plain, pi):
    session = pi.start("hello once")
    cooee.wait(session, "done")
    assert len(cooee.client.turns(session)) == 1 and "for agents" not in cooee("peek", session)
    cooee("setup", "pi", "--undo")
    assert [path.name for path in (pi.folder / "extensions").iterdir()] == ["other.js"]
