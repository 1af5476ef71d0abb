"""What an attach needs before it begins, and after its process has ended."""

import contextlib
import sqlite3

from cooee.core import records
from cooee.core.errors import CooeeError
from cooee.daemon import configuration
from cooee.daemon.api.methods.finding import One, reachable, restore_socket, running
from cooee.daemon.api.methods.sessions import List, list_sessions
from cooee.daemon.api.methods.table import Call, method
from cooee.daemon.state import show
from cooee.system import processes, ssh_agent

_EXIT_WAIT = 5.0


class Attach(One):
    read_only: bool = False


@method("session/attach", public=False)
async def attach(call: Call, params: Attach) -> records.Attachment:
    live = (running if params.read_only else reachable)(call, params.session)
    if not params.read_only:
        call.caller.require_person("attach, except with --read-only")
    if call.caller.inside is live:
        raise CooeeError("a session cannot attach to itself; use another terminal")
    paths, env = call.services.paths, processes.environment(call.caller.pid)
    settings = configuration.load(paths, live.session.cwd, env)
    woken = live.session.ended or live.session.sleeping
    if not params.read_only:
        await call.services.waker.resume(live)
        if live.session.ssh_agent and (target := ssh_agent.of(paths, env)):
            with contextlib.suppress(OSError, sqlite3.Error), live.change():
                live.session.ssh_agent = target
                ssh_agent.link(paths, live.id, target)
    await restore_socket(call, live)
    return {
        "session": show.session(live.ledger),
        "woken": woken,
        "ssh": [],
        "cwd": "",
        "socket": call.services.paths.holder_socket(live.id),
        "detach_key": settings.detach_key.lower()[-1],
        "left_arrow": settings.left_arrow_opens_agents,
        "seq": call.services.store.last_event(),
        "waiting": [
            it["id"] for it in await list_sessions(call, List()) if it["state"] == "waiting"
        ],
        "warnings": settings.warnings,
    }


class Fate(One):
    pid: int | None = None


@method("session/fate", public=False)
async def fate(call: Call, params: Fate) -> dict[str, object]:
    """For an attach whose process has ended: whether the session is on its way back."""
    if not (live := call.services.sessions.by_id.get(params.session)):
        return {"returns": False, "note": None}

    def known() -> bool:
        return not live.session.process or live.session.process.pid != params.pid

    await live.watch.until(known, _EXIT_WAIT)
    it = live.session
    return {
        "returns": known() and (it.pause in ("crashed", "hibernated") or not it.ended),
        "note": it.note,
    }
