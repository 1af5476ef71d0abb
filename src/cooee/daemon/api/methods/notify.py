"""Methods about notifications."""

import asyncio

from cooee.core import records
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.notify.message import Message


@method("notify/targets")
async def targets(call: Call, params: Params) -> list[records.Target]:
    """Each place that alerts go to. `error` says why the last send failed."""
    return call.services.notifier.targets.report()


@method("notify/test", changes=True)
async def test(call: Call, params: Params) -> list[records.Target]:
    """Sends a test alert to each target, at once, and says how that went."""
    targets = call.services.notifier.targets
    message = Message(title="cooee", body="This is a test. Alerts reach you here.", tag="test")
    await asyncio.gather(
        *(targets.send(each, [message]) for each in targets.all(targets.settings()).values())
    )
    return targets.report()


@method("view/input", public=False)
async def saw_input(call: Call, params: Params) -> None:
    """The person has pressed a key in the agent view."""
    call.actor.require_desk("say that the person is at the desk")
    call.services.notifier.saw_input()
