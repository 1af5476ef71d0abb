"""What `make record` has the real Gemini CLI do."""

from tests.support.model import say, together


def record_permission(cooee, gemini, model):
    model.on("make the file", gemini.guarded("touch made"), say("Made."))
    session = gemini.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")


def record_parallel(cooee, gemini, model):
    model.on("make two", together(*map(gemini.guarded, ("touch a", "touch b"))), say("Made."))
    session = gemini.start("make two")
    for _ in "ab":
        cooee.client.answer(cooee.open_asks()[0]["id"], choices=[1])
    cooee.wait(session, "done")
