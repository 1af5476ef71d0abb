"""The session that a call names, if it is in a state to take that call."""

import asyncio
import os

from cooee.core.errors import CooeeError
from cooee.daemon.api.methods.table import Call, Params
from cooee.daemon.state.live import LiveSession


class One(Params):
    session: str


def ended(name: str, session: str) -> CooeeError:
    return CooeeError(
        f"{name!r} has ended; `cooee peek {session}` shows its last screen, "
        f"and `cooee resume {session}` starts it again"
    )


def reachable(call: Call, wanted: str) -> LiveSession:
    """One that has a process, or gets one when it is needed."""
    live = call.services.sessions.find(wanted)
    if (it := live.session).protocol_mismatch:
        raise CooeeError(f"{it.name!r}: {it.protocol_mismatch}")
    if it.ended and not (it.asleep or it.wake_at):
        raise ended(it.name, live.id)
    return live


def running(call: Call, wanted: str) -> LiveSession:
    live = reachable(call, wanted)
    if live.session.ended:
        raise CooeeError(f"{live.session.name!r} is asleep; a prompt or an attach wakes it")
    return live


async def restore_socket(call: Call, live: LiveSession) -> None:
    """A holder that is asked to make its socket anew gives no sign that it has."""
    for _ in range(100):
        if not live.session.holder or os.path.exists(call.services.paths.holder_socket(live.id)):
            return
        call.services.sessions.restore_sockets()
        await asyncio.sleep(0.02)
