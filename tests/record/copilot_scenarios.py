"""What `make record` has the real Copilot do."""

from tests.real.copilot import copilot  # noqa: F401
from tests.support.model import say

# ruff: noqa: F811


def record_permission(cooee, copilot, model):
    model.on("make the file", copilot.guarded("touch made"), say("Made."))
    session = copilot.start("make the file")
    cooee.until(lambda: [it["kind"] for it in cooee.client.asks()] == ["permission"])
    cooee.client.answer(cooee.client.asks()[0]["id"], choices=[1])
    cooee.wait(session, "done")
