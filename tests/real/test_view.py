import time

from cooee.view.answering import REACTION
from tests.real.agent import AGENTS
from tests.support.model import bash, say
from tests.support.tmux import in_tmux


def test_start_answer_attach_come_back_and_take_the_card_in_tmux(cooee, claude, model):
    (wrapper := cooee.folder / "bin/claude").unlink()
    wrapper.write_text(
        f'#!/bin/sh\nexec {AGENTS}/node_modules/.bin/claude --permission-mode manual "$@"\n'
    )
    wrapper.chmod(0o755)
    model.on("Make the file", bash("touch made"), say("Made.\n\n[outward] Should I announce it?"))
    terminal = in_tmux(cooee, "cooee")
    terminal.shows("No sessions yet")
    terminal.type("n")
    terminal.shows("(•) claude")
    terminal.type("Make the file\r")
    terminal.shows("▎ touch made")
    assert b"\a" in terminal.received
    time.sleep(REACTION)  # the view takes no key for an ask that has only just appeared
    terminal.type("1")
    terminal.shows("1 Yes  Ctrl+Y")
    assert (cooee.project / "made").exists()

    terminal.type("\r")
    terminal.until(lambda: "detaches" in terminal.text() and "Claude Code v" in terminal.text())
    terminal.type("\x1b[D")
    terminal.shows("1 Yes  Ctrl+Y")
    time.sleep(REACTION)
    terminal.type("\x19")
    terminal.shows("→ Yes")
    model.wait(lambda: "Yes" in model.texts())
    terminal.type("q")
    assert terminal.exit_status() == 0
