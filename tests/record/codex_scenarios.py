"""What `make record` has the real Codex do."""

from tests.support.model import say


def record_permission(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"), say("Made."))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")
