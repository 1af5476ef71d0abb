"""What `make record` has the real Claude Code do."""

import re
import threading
import time

import pytest

from cooee.agents.claude.hooks import START_TOOL
from cooee.agents.claude.shells import VARIABLE
from tests.real.claude import delegate, once_it_has_tools
from tests.support.home import kill
from tests.support.model import bash, call, say, together


def record_permission(cooee, claude, model):
    model.on("make the file", claude.guarded("touch made"), say("Made."))
    session = claude.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")


def record_denial_with_a_prompt_waiting(cooee, claude, model):
    model.on("touch it", bash("touch x"))
    session = claude.start("touch it")
    [ask] = cooee.open_asks()
    cooee.client.send(session, "afterwards")
    cooee.client.answer(ask["id"], "no")
    cooee.wait(session, "done")
    assert not (cooee.project / "x").exists()


def record_edits(cooee, claude, model):
    path = cooee.project / "notes.txt"
    model.on(
        "keep notes",
        call("Write", file_path=str(path), content="one\ntwo\n"),
        call("Edit", file_path=str(path), old_string="one\ntwo", new_string="one\n2"),
        call("Write", file_path=str(path), content="one\nthree\n"),
    )
    session = claude.start("keep notes")
    for _ in range(3):
        cooee.client.answer(cooee.open_asks()[0]["id"], "yes")
    cooee.wait(session, "done")
    assert path.read_text() == "one\nthree\n"


def record_identical_permissions(cooee, claude, model):
    (outside := cooee.folder / "outside").write_text("secret")
    model.on("read twice", together(*[call("Read", file_path=str(outside))] * 2))
    session = claude.start("read twice")
    cooee.open_asks(2)
    claude.choose(cooee.terminal("attach", session), "1 of 2", "1")
    [remaining] = cooee.open_asks(1)
    answered = cooee.client.answer(remaining["id"], "once is enough")
    cooee.wait(session, "done", "waiting")
    assert answered["state"] == "unconfirmed" or "once is enough" in "".join(model.results())


@pytest.mark.parametrize("verb", ["interrupt", "stop"])
def record_in_a_dialog(cooee, claude, model, verb):
    model.on("touch it", bash("touch x"))
    session = claude.start("touch it")
    cooee.open_asks()
    cooee(verb, session)
    cooee.wait(session, "idle", "stopped")


def record_typed_prompt(cooee, claude, model):
    cooee.client.send(session := claude.start(), "say hello")
    cooee.wait(session, "done")


def record_slow_start(cooee, claude, model):
    claude.settings(
        hooks={"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "sleep 4"}]}]}
    )
    (slow := cooee.project / "slow").write_text('#!/bin/sh\nsleep 3; exec claude "$@"')
    slow.chmod(0o755)
    session = cooee.start(slow, *claude.arguments, agent="claude")
    cooee.client.send(session, "exactly these words")
    cooee.wait(session, "done")
    assert len(model.requests) == model.texts().count("exactly these words") == 1


def record_hooks_disabled(cooee, claude, model):
    claude.settings(disableAllHooks=True)
    model.on("touch it", bash("touch x"))
    session = claude.start()
    cooee.until(lambda: cooee.client.session(session)["note"])
    cooee.client.send(session, "touch it")
    cooee.open_asks()
    claude.allow_at(cooee.terminal("attach", session))
    cooee.wait(session, "done")


def next_step(cooee, claude, model, tag):
    question = f"[{tag}] Which table goes? Both are backed up.\n- `old_users`\n- Neither"
    model.on("archive the rows", say(f"The rows are archived.\n\n{question}"))
    return cooee.wait(claude.start("archive the rows"), "done")["id"], cooee.open_asks()[0]


def record_next_step_and_an_agents_prompt(cooee, claude, model):
    session, _ = next_step(cooee, claude, model, "taste")
    cooee.wait(cooee.sh(f"cooee send {session} hello"), "done")
    cooee.wait(session, "done")


def record_next_step_and_a_draft(cooee, claude, model):
    session, ask = next_step(cooee, claude, model, "irreversible")
    terminal = cooee.terminal("attach", session)
    terminal.shows("❯")
    terminal.type("keep both")
    terminal.shows("keep both")
    cooee.client.answer(ask["id"], choices=[1])
    terminal.type("\r")
    cooee.settled(ask)
    cooee.wait(session, "done")


def record_slow_command_without_the_variable(cooee, claude, model):
    cooee.configure("auto_background_secs = 1")
    claude.settings(env={VARIABLE: "999999999"})
    cooee.gate()
    model.on("run it slowly", bash("cat gate > passed"))
    session = claude.start("run it slowly")
    cooee.client.answer(cooee.open_asks()[0]["id"], "yes")
    cooee.wait(session, "done")


def record_subagents_command(cooee, claude, model):
    finish = cooee.gate()
    delegate(model, bash("cat gate"))
    session = claude.start("hand it over", "--allowedTools", "Bash")
    cooee.until(lambda: [turn for turn in cooee.client.turns(session) if turn["answer"]])
    finish()
    cooee.wait(session, "done")


def record_known_slow_command(cooee, claude, model):
    chat = claude.chat("warm up")
    once_it_has_tools(chat, model)
    chat.turn("build it now", bash("cargo build"))


def record_job_that_ends_after_a_crash(cooee, claude, model):
    finish, chat = cooee.gate(), claude.chat("warm up")
    once_it_has_tools(chat, model)
    ask = chat.ask("start the job", call(START_TOOL, command="cat gate; echo last words; exit 7"))
    cooee.client.answer(ask["id"], "yes")
    kill(chat.done()["pid"])
    finish()
    model.wait(lambda: any("exited with code 7" in text for text in model.texts()))
    cooee("wait", chat.id, "--for", "done", "--jobs")


@pytest.mark.parametrize("which", ["first", "second"])
def record_blocked_prompt(cooee, claude, model, which):
    block = {"type": "command", "command": "! grep -q forbidden || exit 2"}
    claude.settings(hooks={"UserPromptSubmit": [{"hooks": [block]}]})
    chat = claude.chat()
    if which == "second":
        chat.turn("say hello")
    chat.send("forbidden")
    cooee.wait(chat.id, "failed")
    chat.turn("allowed")


def record_schedule(cooee, claude, model):
    """It takes up to two minutes to fire."""
    chat = claude.chat(None, "--allowedTools", "CronCreate")
    prompt = "look at the build " + "again " * 300
    schedule = call("CronCreate", cron="* * * * *", prompt=prompt, recurring=True)
    chat.turn("keep watch", schedule, say("Set.\n\n[irreversible] Drop the table?\n- Yes\n- No"))
    model.wait(lambda: any("look at the build" in text for text in model.texts()), timeout=150)
    chat.done()
    job = re.search(r"job (\w+)", model.results()[0])[1]
    chat.turn("that will do", call("CronDelete", id=job))


def record_allowed_for_the_session(cooee, claude, model):
    (outside := cooee.folder / "outside").write_text("words")
    chat = claude.chat()
    cooee.client.answer(
        chat.ask("read it", call("Read", file_path=str(outside)))["id"], choices=[2]
    )
    chat.done()


def record_added_folder(cooee, claude, model):
    (folder := cooee.folder / "more").mkdir()
    chat = claude.chat()
    cooee.client.send(chat.id, f"/add-dir {folder}", raw=True)
    terminal = cooee.terminal("attach", chat.id)
    claude.choose(terminal, "Yes, add it", "\x1b[B")
    claude.choose(terminal, "❯ Yes, add it", "\r")
    claude.choose(terminal, "Yes, for this session", "\r")
    terminal.shows("as a working directory")
    terminal.close()
    chat.turn("say hello")


@pytest.mark.parametrize("given_as", ["prompt", "argument"])
def record_trust_declined(cooee, claude, model, given_as):
    claude.trust(False)
    if given_as == "prompt":
        session = claude.start("do the task")
    else:
        session = cooee.start("claude", "do the task", *claude.arguments)
    claude.choose(terminal := cooee.terminal("attach", session), "No, exit", "\r")
    terminal.exit_status()
    claude.trust(True)
    cooee("resume", session)
    cooee.wait(session, "done")


def record_follow_up_and_interrupts(cooee, claude, model):
    """The follow-up is queued behind a command, so the first interrupt starts it."""
    finish, _ = cooee.gate(), cooee.gate("never")
    chat = claude.chat(None, "--allowedTools", "Bash")
    chat.send("the long task", bash("cat gate", run_in_background=True), bash("cat never"))
    cooee.until(lambda: "cat never" in chat.record()["summary"])
    chat.send("a follow-up", say("On it", gate=threading.Event()))
    cooee("interrupt", chat.id)
    chat.reached_model("a follow-up")
    cooee("interrupt", chat.id)
    cooee.wait(chat.id, "idle")
    finish()
    cooee("wait", chat.id, "--for", "done", "--jobs")


def record_job_that_ends_before_a_question(cooee, claude, model):
    finish, chat = cooee.gate(), claude.chat("warm up")
    once_it_has_tools(chat, model)
    question = say("[irreversible] Drop the table?\n- Drop it\n- Keep it", gate=threading.Event())
    ask = chat.ask("start the job", call(START_TOOL, command="cat gate"), question)
    cooee.client.answer(ask["id"], "yes")
    cooee.shows(chat.id, "Drop the table?")
    finish()
    cooee.until(lambda: cooee.json("job", "ls")[0]["state"] == "exited")
    time.sleep(3)  # the hook would have claimed a notice by now, and no event shows that it has not
    question.gate.set()
    [ask] = cooee.open_asks()
    time.sleep(3)
    assert not any("exited with code" in text for text in model.texts())
    cooee.client.answer(ask["id"], choices=[2])
    model.wait(lambda: any("exited with code" in text for text in model.texts()))
    cooee("wait", chat.id, "--for", "done", "--jobs")
