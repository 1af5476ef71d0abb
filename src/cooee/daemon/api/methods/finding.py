"""The session that a call names, if it is in a state to take that call."""

import asyncio
import os

from cooee.core.errors import CooeeError
from cooee.daemon.api.methods.table import Call, Params
from cooee.daemon.state.live import SessionBook


class One(Params):
    session: str


def ended(name: str, session: str) -> CooeeError:
    return CooeeError(
        f"{name!r} has ended; `cooee peek {session}` shows its last screen, "
        f"and `cooee resume {session}` starts it again"
    )


def reachable(call: Call, wanted: str) -> SessionBook:
    """One that has a process, or gets one when it is needed."""
    book = call.services.sessions.find(wanted)
    if (it := book.session).foreign:
        raise CooeeError(f"{it.name!r}: {it.foreign}")
    if it.ended and not (it.asleep or it.wake_at):
        raise ended(it.name, book.id)
    return book


def running(call: Call, wanted: str) -> SessionBook:
    book = reachable(call, wanted)
    if book.session.ended:
        raise CooeeError(f"{book.session.name!r} is asleep; a prompt or an attach wakes it")
    return book


async def restore_socket(call: Call, book: SessionBook) -> None:
    """A holder that is asked to make its socket anew gives no sign that it has."""
    for _ in range(100):
        if not book.session.holder or os.path.exists(call.services.paths.holder_socket(book.id)):
            return
        call.services.sessions.restore_sockets()
        await asyncio.sleep(0.02)
