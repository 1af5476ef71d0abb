"""Methods about jobs."""

from typing import Annotated

from msgspec import Meta

from cooee.agents import job_tools
from cooee.core import limits, records
from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.daemon.api.methods.table import Call, One, Params, method
from cooee.daemon.jobs import starting
from cooee.daemon.sessions import preconditions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.tasks import paced

_FRESH_WAIT = 0.3  # for a host's own list, before what is known of it will do


def _find(call: Call, wanted: str) -> tuple[LiveSession, Job]:
    sessions = call.services.sessions
    return sessions.jobs.find(sessions.by_id, wanted)


class List(Params):
    session: str | None = None


@method("process/list")
async def list_jobs(call: Call, params: List) -> list[records.Job]:
    """Jobs, the agents' and cooee's, running ones first. `quiet_seconds` is the time since the
    last output, and `deadline` is when it times out or the agent may stop it."""
    sessions = call.services.sessions
    among = sessions.by_id.values() if params.session is None else [sessions.find(params.session)]
    every = ((live, job) for live in list(among) for job in live.ledger.all_jobs())
    jobs = [sessions.jobs.show(live, job) async for live, job in paced(every)]
    if params.session is None and call.mirrors:
        fresh = await call.services.hosts.ask_each("process/list", {}, _FRESH_WAIT)
        for mirror, theirs in fresh.items():
            jobs += mirror.jobs() if theirs is None else theirs
    return sorted(jobs, key=lambda job: job["state"] != "running")


class Start(Params):
    command: Annotated[list[str], Meta(min_length=1)]
    session: str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None


@method("process/start", changes=True)
async def start(call: Call, params: Start) -> records.Job:
    """Starts a job that outlives the agent and the daemon. `session`, `cwd` and `env` default to
    the calling process's."""
    sessions = call.services.sessions
    live = call.caller.inside if params.session is None else sessions.find(params.session)
    if live is None:
        raise CooeeError("a job belongs to a session; name one with --session")
    job_id = call.key[:8]
    if not call.services.store.job(job_id):
        cwd = call.caller.folder(params.cwd or (None if call.caller.pid else live.session.cwd))
        given = await call.caller.environment(params.env, cwd)
        inherited = await call.caller.inherited(call.inherited, cwd)
        preconditions.not_being_removed(live)
        starting.start(call.services.paths, live, job_id, params.command, cwd, given, inherited)
    return sessions.jobs.show(*_find(call, job_id))


@method("process/background", changes=True)
async def background(call: Call, params: One) -> list[records.Job]:
    """Moves the session's running shell command to the background now, as Ctrl-B does."""
    preconditions.running(live := call.session(params.session))
    moved = await starting.move_to_background(live)
    return [call.services.sessions.jobs.show(live, job) for job in moved]


class Tail(Params):
    job: str
    offset: Annotated[int, Meta(ge=0)] | None = None
    bytes: Annotated[int, Meta(ge=1, le=limits.MIB)] = 64 * limits.KIB


@method("process/tail")
async def tail(call: Call, params: Tail) -> records.Output:
    """The last `bytes` of a job's output, or so many from `offset`, as plain text. The newest
    8 MiB are kept. The result's `offset` is where to go on."""
    live, job = _find(call, params.job)
    data, offset = job_tools.read_output(live.folder, job, params.offset, params.bytes)
    if len(data) == params.bytes and params.offset is not None and (cut := data.rfind(b"\n") + 1):
        data, offset = data[:cut], offset - (len(data) - cut)  # so that no character is split
    return {"text": job_tools.plain_text(data), "offset": offset, "state": job.state}


class Kill(Params):
    job: str


@method("process/kill", changes=True)
async def kill(call: Call, params: Kill) -> records.Job:
    """Ends a job and everything that it started: SIGTERM, then SIGKILL after 5 s."""
    live, job = _find(call, params.job)
    is_stored = await call.services.sessions.jobs.stop(live, job)
    shown = call.services.sessions.jobs.show(*_find(call, job.id))
    return shown if is_stored else {**shown, "state": "killed"}
