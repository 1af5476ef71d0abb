"""What `make record` has the real pi do."""

from tests.record import shared
from tests.support.model import say


def record_permission(cooee, pi, model):
    model.on("make the file", pi.guarded("touch made"), say("Made."))
    session = pi.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")


def record_held_prompts(cooee, pi, model):
    shared.held_prompts(cooee, pi, model)
