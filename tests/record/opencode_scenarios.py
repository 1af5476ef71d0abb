"""What `make record` has the real OpenCode do."""

import pytest

from tests.real.opencode import OpenCode
from tests.record import shared
from tests.support import refusals
from tests.support.model import say


@pytest.fixture
def opencode(model, cooee):
    return OpenCode(cooee, model)


def record_permission(cooee, opencode, model):
    model.on("make the file", opencode.guarded("touch made"), say("Made."))
    session = opencode.start("make the file")
    [ask] = cooee.open_asks()
    cooee.client.answer(ask["id"], choices=[1])
    cooee.wait(session, "done")


def record_held_prompts(cooee, opencode, model):
    shared.held_prompts(cooee, opencode, model)


def record_usage_limit(cooee, opencode, model):
    opencode.subscribe()
    model.refusal = refusals.usage_limit(3600)
    session = opencode.start("go on")
    cooee.until(lambda: cooee.client.session(session)["failure"])
