"""What `make record` has the real Claude Code do."""

from tests.support.model import say


def record_permission(cooee, claude, model):
    model.on("make the file", claude.guarded("touch made"), say("Made."))
    session = claude.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")
