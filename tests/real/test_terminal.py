"""The agents' keys, clipboard and colours through cooee, where the terminal makes a difference."""

import re

import pytest

from tests.support.model import say
from tests.support.tmux import in_tmux, tmux

SHIFT_ENTER, CTRL_BACKSLASH = "\x1b[13;2u", "\x1b[92;5u"
LIGHT = b"\x1b]10;#101010\x07\x1b]11;#fafafa\x07"


def extended_keys_are_on(terminal, cooee):
    """tmux drops Shift until the pane has asked, and before 3.5 cannot say whether it has."""
    log = cooee.folder / "pane"
    terminal.until(lambda: re.findall(rb"\x1b\[>4;?(\d?)m", log.read_bytes())[-1:] == [b"2"])


def in_watched_tmux(cooee, command):
    (cooee.folder / "pane").touch()
    watch = f"tmux pipe-pane 'cat >> {cooee.folder}/pane'"
    return in_tmux(cooee, f"{watch}; {command}; read _", more="set -s extended-keys on\n")


@pytest.mark.parametrize("attached", [True, False], ids=["attached", "detached"])
@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_keys_and_copying_in_tmux(request, cooee, model, name, attached):
    agent = request.getfixturevalue(name)
    model.on("two", say("Text to copy."))
    terminal = in_watched_tmux(
        cooee, f"cooee {name}" if attached else f"cooee attach {agent.start()}"
    )
    terminal.shows(agent.prompt_mark)
    [session] = (each["id"] for each in cooee.client.sessions())
    cooee.wait(session, "idle")
    extended_keys_are_on(terminal, cooee)
    for keys, shown in (
        ("one", "one"),
        (SHIFT_ENTER + "two Three", "two Three"),
        ("\x1bb" + "and ", "two and Three"),  # Alt+B goes back a word
    ):
        terminal.type(keys)
        terminal.shows(shown)
    terminal.type("\r")
    terminal.shows("Text to copy.")
    [turn] = cooee.until(lambda: cooee.client.call("session/log", session=session))
    assert turn["prompt"] == "one\ntwo and Three"
    cooee.wait(session, "idle", "done")
    terminal.type("/copy")
    terminal.shows("/copy")
    terminal.type("\r")
    if name == "codex":
        agent.choose(terminal, "enter copy", "\r")
    terminal.until(lambda: tmux(cooee, "show-buffer") == "Text to copy.")
    terminal.type(CTRL_BACKSLASH)
    terminal.shows("runs on")
    terminal.type("\r")
    terminal.exit_status()


def test_codex_started_detached_suits_a_light_terminal(cooee, codex):
    def prompt_box(terminal):
        terminal.shows(codex.prompt_mark)
        terminal.type("draft")
        terminal.shows("› draft")
        row = terminal.screen.styled_row(terminal.screen.cursor[1], 20)
        return re.findall(rb"48;[\d;]+", row)[0]

    cooee.env["COLORTERM"] = "truecolor"
    codex.turn_off_animations()
    bare = cooee.terminal(program="codex", before=LIGHT)
    wanted = prompt_box(bare)
    bare.type("\x15\x04")
    bare.exit_status()
    starter = cooee.terminal("run", "--", "codex", before=LIGHT)
    assert starter.exit_status() == 0
    cooee.wait(session := starter.text(), "idle")
    assert prompt_box(cooee.terminal("attach", session, before=LIGHT)) == wanted


def test_claude_attached_from_the_view_in_tmux(cooee, claude, model):
    model.on("hello", say("Text to copy."))
    cooee.wait(claude.start("hello"), "done")
    terminal = in_watched_tmux(cooee, "cooee")
    terminal.shows("Text to copy.")
    terminal.type("\r")
    terminal.shows("Ctrl-\\ detaches")
    extended_keys_are_on(terminal, cooee)
    terminal.type("/copy")
    terminal.shows("/copy")
    terminal.type("\r")
    terminal.until(lambda: tmux(cooee, "show-buffer") == "Text to copy.")
    terminal.type("one")
    terminal.shows("one")
    terminal.type(SHIFT_ENTER + "two")
    terminal.shows("one\n  two")
    terminal.type(CTRL_BACKSLASH)
    terminal.shows("▌")
