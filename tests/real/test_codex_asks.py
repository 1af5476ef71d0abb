"""Codex's approvals, questions and screens."""

import threading

from tests.support.model import call, say, together

PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+fresh\n*** Update File: old.txt\n@@\n-before\n+after\n*** End Patch\nEOF"


def turns(cooee, session):
    return [(each["prompt"], each["answer"]) for each in cooee.client.turns(session)]


def test_a_file_approval_shows_its_diff(cooee, codex, model):
    (cooee.project / "old.txt").write_text("before\n")
    model.on("edit them", call("exec_command", cmd=PATCH))
    session = codex.start("edit them", "--sandbox", "read-only")
    [ask] = cooee.open_asks()
    assert ask["detail_format"] == "diff"
    assert ask["options"] == ["Allow once", "Allow for this session", "Deny"]
    lines = set(ask["detail"].splitlines())
    assert {"+fresh", "-before", "+after", f"+++ {cooee.project}/new.txt"} <= lines
    assert cooee("answer", ask["id"], "yes") == "answered: Allow once"
    cooee.wait(session, "done")
    assert (cooee.project / "old.txt").read_text() == "after\n"


def test_a_denials_reason_reaches_the_model_with_the_denial(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    model.on("use the other folder", say("Understood."))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], "use the other folder")["state"] == "answered"
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("make the file", "Understood.")]
    assert len(model.requests) == 2 and not (cooee.project / "made").exists()


def test_a_reason_that_an_interrupt_drops_becomes_a_prompt(cooee, codex, model):
    model.on("make the files", together(codex.guarded("touch one"), codex.guarded("touch two")))
    model.on("not that one", say("Understood."))
    session = codex.start("make the files")
    ask, _ = cooee.open_asks(2)  # the second keeps the reason from the model
    assert cooee.client.answer(ask["id"], "not that one")["state"] == "answered"
    cooee("interrupt", session)
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("make the files", None), ("not that one", "Understood.")]
    assert model.texts().count("not that one") == 1


def test_a_lasting_permission(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"), codex.guarded("touch made again"))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    assert ask["options"][1] == "Always allow commands that start with `touch made`"
    assert cooee.client.answer(ask["id"], choices=[2])["state"] == "answered"
    cooee.wait(session, "done")
    assert (cooee.project / "again").exists()


def test_an_allowed_command_is_confirmed_while_it_runs(cooee, codex, model):
    finish = cooee.gate()
    model.on("run it long", codex.guarded("read _ < gate", yield_time_ms=30000))
    session = codex.start("run it long")
    [ask] = cooee.open_asks()
    assert cooee.client.answer(ask["id"], choices=[1])["state"] == "answered"
    record = cooee.client.session(session)
    assert (record["state"], record["summary"], record["jobs"]) == ("working", "read _ < gate", 0)
    finish()
    cooee.wait(session, "done")


def test_a_held_prompt_survives_escape_in_the_dialog(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    model.on("afterwards", say("Later."))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    sent = cooee.client.send(session, "afterwards")
    assert sent == {"status": "queued", "note": "it is waiting for an answer"}
    terminal = cooee.terminal("attach", session)
    terminal.shows("1. Yes")
    terminal.type("\x1b")
    settled = cooee.settled(ask)
    assert (settled["answer"], settled["answered_by"]) == ("Deny", "terminal")
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("make the file", None), ("afterwards", "Later.")]


def test_an_interrupt_withdraws_the_ask(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    cooee("interrupt", session)
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.wait(session, "idle")


def test_a_question_answered_at_the_terminal_records_the_answer(cooee, codex, model):
    model.on("ask me now", codex.question("Which colour?", ["Red", "Blue"]))
    session = codex.start("ask me now")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    terminal.shows("2. Blue")
    terminal.type("2")
    settled = cooee.settled(ask)
    assert (settled["answer"], settled["answered_by"]) == ("Blue", "terminal")


def test_the_trust_screen_is_an_ask_and_holds_the_first_prompt(cooee, codex, model):
    codex.configure(trusted=())
    (cooee.project / ".git").mkdir()
    (cooee.project / ".git/HEAD").write_text("ref: refs/heads/main\n")
    session = codex.start("once trusted")
    [ask] = cooee.open_asks()
    assert ask["kind"] == "screen" and not model.requests
    terminal = cooee.terminal("attach", session)
    terminal.shows("Trust and continue")
    terminal.type("\r")
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("once trusted", "OK")] and not cooee.client.asks()


def test_the_login_screen_is_an_ask(cooee, codex, model):
    (codex.home / ".codex/config.toml").write_text("check_for_update_on_startup = false")
    session = codex.start()
    [ask] = cooee.open_asks()
    assert ask["kind"] == "screen"
    cooee.shows(session, "Sign in")


def test_a_subagent_asks_at_the_terminal_and_has_no_turns(cooee, codex, model):
    gate = threading.Event()
    guarded = codex.guarded("touch made")
    guarded.gate = gate
    model.on("hand it over", call("multi_agent_v1.spawn_agent", message="the errand"), say("Sent."))
    model.on("the errand", guarded, say("Errand done."))
    session = codex.start("hand it over")
    model.wait(lambda: len(model.requests) == 3)
    before = cooee.wait(session, "done")
    gate.set()
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["source"]) == ("screen", "osc7501")
    codex.allow_at(terminal := cooee.terminal("attach", session))
    model.wait(lambda: len(model.requests) >= 4)
    terminal.close()
    assert cooee.settled(ask)["state"] == "withdrawn" and (cooee.project / "made").exists()
    cooee("send", session, "and then")
    assert cooee.wait(session, "done")["conversation"] == before["conversation"]
    assert turns(cooee, session) == [("hand it over", "Sent."), ("and then", "OK")]
