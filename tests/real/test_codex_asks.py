"""Codex's approvals, questions and screens.

Starting Codex costs several times as much as a turn, so a test is a series of steps in one session.
"""

import threading

from tests.support.home import kill
from tests.support.model import call, say, together

PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** Update File: old.txt\n@@\n-before\n+after\n*** End Patch\nEOF"


def turns(cooee, session):
    return [(each["prompt"], each["answer"]) for each in cooee.client.turns(session)]


def test_approvals_answered_from_elsewhere(cooee, codex, model):
    codex.turn_off_animations()
    session = codex.start(None, "--sandbox", "read-only")
    for step in (
        a_denials_reason_reaches_the_model_with_the_denial,
        a_file_approval_shows_its_diff,
        an_allowed_command_is_confirmed_while_it_runs,
        a_lasting_permission_is_not_asked_again,
    ):
        step(cooee, codex, model, session)


def a_denials_reason_reaches_the_model_with_the_denial(cooee, codex, model, session):
    model.on("make it here", codex.guarded("touch made"))
    model.on("use the other folder", say("Understood."))
    cooee.client.send(session, "make it here")
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], "use the other folder")["state"] == "answered"
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("make it here", "Understood.")]
    assert len(model.requests) == 2 and not (cooee.project / "made").exists()


def a_file_approval_shows_its_diff(cooee, codex, model, session):
    (cooee.project / "old.txt").write_text("before\n")
    model.on("edit them", call("exec_command", cmd=PATCH))
    cooee.client.send(session, "edit them")
    [ask] = cooee.open_asks()
    assert ask["detail_format"] == "diff"
    assert ask["options"] == ["Allow once", "Allow for this session", "Deny"]
    lines = set(ask["detail"].splitlines())
    assert {"+fresh", "-before", "+after", "+++ new.txt"} <= lines
    assert ask["question"].startswith("Edit new.txt, old.txt?")
    assert cooee("answer", ask["id"], "yes") == "answered: Allow once"
    cooee.wait(session, "done")
    assert (cooee.project / "old.txt").read_text() == "after\n"


def an_allowed_command_is_confirmed_while_it_runs(cooee, codex, model, session):
    finish = cooee.gate()
    model.on("run it long", codex.guarded("read _ < gate", yield_time_ms=30000))
    cooee.client.send(session, "run it long")
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    record = cooee.client.session(session)
    assert (record["state"], record["summary"], record["jobs"]) == ("working", "read _ < gate", 0)
    finish()
    cooee.wait(session, "done")


def a_lasting_permission_is_not_asked_again(cooee, codex, model, session):
    model.on("make the file", codex.guarded("touch made"), codex.guarded("touch made again"))
    cooee.client.send(session, "make the file")
    [ask] = cooee.open_asks()
    assert ask["options"][1] == "Always allow commands that start with `touch made`"
    assert cooee.client.answer(ask["id"], choices=[2])["state"] == "answered"
    cooee.wait(session, "done")
    assert (cooee.project / "again").exists()


def test_dialogs_that_end_another_way(cooee, codex, model):
    codex.turn_off_animations()
    model.on("make the file", codex.guarded("touch made"))
    session = codex.start()
    for step in (
        a_held_prompt_survives_escape_in_the_dialog,
        a_question_answered_at_the_terminal_records_the_answer,
        an_interrupt_withdraws_the_ask,
        a_reason_that_an_interrupt_drops_becomes_a_prompt,
        a_lost_app_server_is_a_crash,
    ):
        step(cooee, codex, model, session)


def a_held_prompt_survives_escape_in_the_dialog(cooee, codex, model, session):
    model.on("afterwards", say("Later."))
    cooee.client.send(session, "make the file")
    [ask] = cooee.open_asks()
    sent = cooee.client.send(session, "afterwards")
    assert sent == {"status": "queued", "note": "it is waiting for an answer"}
    terminal = cooee.terminal("attach", session)
    codex.choose(terminal, "1. Yes", "\x1b")
    settled = cooee.settled(ask)
    assert (settled["answer"], settled["answered_by"]) == ("Deny", "terminal")
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("make the file", None), ("afterwards", "Later.")]
    terminal.close()


def a_question_answered_at_the_terminal_records_the_answer(cooee, codex, model, session):
    model.on("ask me now", codex.question("Which colour?", ["Red", "Blue"]))
    cooee.client.send(session, "ask me now")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    codex.choose(terminal, "2. Blue", "2")
    settled = cooee.settled(ask)
    assert (settled["answer"], settled["answered_by"]) == ("Blue", "terminal")
    cooee.wait(session, "done")
    terminal.close()


def an_interrupt_withdraws_the_ask(cooee, codex, model, session):
    cooee.client.send(session, "make the file")
    [ask] = cooee.open_asks()
    cooee("interrupt", session)
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.wait(session, "idle")


def a_reason_that_an_interrupt_drops_becomes_a_prompt(cooee, codex, model, session):
    model.on("make both", together(codex.guarded("touch one"), codex.guarded("touch two")))
    model.on("not that one", say("Understood."))
    cooee.client.send(session, "make both")
    ask, _ = cooee.open_asks(2)  # the second keeps the reason from the model
    assert cooee.client.answer(ask["id"], "not that one")["state"] == "answered"
    cooee("interrupt", session)
    cooee.wait(session, "done")
    assert turns(cooee, session)[4:] == [("make both", None), ("not that one", "Understood.")]
    assert model.texts().count("not that one") == 1


def a_lost_app_server_is_a_crash(cooee, codex, model, session):
    """The replay of `codex/lost_app_server` follows it into its next process."""
    cooee.client.send(session, "make the file")
    [ask] = cooee.open_asks()
    before = cooee.client.session(session)["pid"]
    kill(codex.app_server(session).pid)
    assert cooee.settled(ask)["state"] == "withdrawn"
    assert cooee.client.session(session)["pid"] != before


def test_the_trust_screen_and_a_subagents_dialog_are_asks_for_the_terminal(cooee, codex, model):
    codex.distrust()
    guarded = codex.guarded("touch made")
    guarded.gate = threading.Event()
    model.on("hand it over", call("multi_agent_v1.spawn_agent", message="the errand"), say("Sent."))
    model.on("the errand", guarded, say("Errand done."))
    session = codex.start("hand it over")
    [ask] = cooee.open_asks()
    assert ask["kind"] == "screen" and not model.requests
    terminal = cooee.terminal("attach", session)
    terminal.shows("Trust and continue")
    terminal.type("\r")
    model.wait(lambda: len(model.requests) == 3)
    before = cooee.wait(session, "done")
    assert not cooee.client.asks()
    terminal.close()

    guarded.gate.set()
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["source"]) == ("screen", "osc7501")
    codex.allow_at(terminal := cooee.terminal("attach", session))
    model.wait(lambda: len(model.requests) >= 4)
    terminal.close()
    assert cooee.settled(ask)["state"] == "withdrawn" and (cooee.project / "made").exists()
    cooee("send", session, "and then")
    assert cooee.wait(session, "done")["conversation"] == before["conversation"]
    assert turns(cooee, session) == [("hand it over", "Sent."), ("and then", "OK")]
