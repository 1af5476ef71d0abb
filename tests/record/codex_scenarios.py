"""What `make record` has the real Codex do."""

from tests.record import shared
from tests.support.home import kill
from tests.support.model import say


def record_permission(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"), say("Made."))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")


def record_held_prompts(cooee, codex, model):
    shared.held_prompts(cooee, codex, model)


def record_held_prompts_with_no_app_server(cooee, codex, model):
    codex.break_app_server()
    shared.held_prompts(cooee, codex, model)


def record_trust_screen(cooee, codex, model):
    codex.distrust()
    session = codex.start("once trusted")
    cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    terminal.shows("Trust and continue")
    terminal.type("\r")
    cooee.wait(session, "done")


def record_login_screen(cooee, codex, model):
    (codex.home / ".codex/config.toml").write_text("check_for_update_on_startup = false")
    session = codex.start()
    cooee.open_asks()
    cooee.shows(session, "Sign in")


def record_lost_app_server(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    kill(codex.app_server(session).pid)
    cooee.settled(ask)
    cooee.wait(session, "done")
    assert model.texts()[-1] == "Continue where you left off."
