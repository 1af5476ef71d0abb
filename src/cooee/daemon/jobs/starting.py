"""Making a job: of a command that is given, or of the one that an agent is running."""

import shlex

from cooee.core import environment
from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.core.text import well_formed
from cooee.daemon import configuration
from cooee.daemon.holders.launching import check_runnable
from cooee.daemon.state.live import LiveSession
from cooee.system import job_files
from cooee.system.paths import Paths

_MOVE_WAIT = 8.0  # an agent may refuse to move a call in its first seconds


def start(
    paths: Paths,
    live: LiveSession,
    job_id: str,
    command: list[str],
    cwd: str,
    env: dict[str, str],
    inherited: object,
) -> None:
    """Once it is committed, the runner starts its keeper. `env` is the caller's, whole."""
    settings = configuration.load(paths, cwd, env)
    env = environment.for_session(env, settings.env_allow, settings.env_deny)
    check_runnable(command, cwd, env)
    env[environment.SESSION_VARIABLE] = live.id
    with live.change():
        live.ledger.own_job(well_formed(shlex.join(command)), job_id, well_formed(cwd))
        job_files.prepare(job_files.folder(live.folder, job_id), command, cwd, env, inherited)


async def move_to_background(live: LiveSession) -> list[Job]:
    """For a session that is running."""
    before = {job.id for job in live.ledger.all_jobs()}
    with live.change():
        live.adapter.background()
    if not await live.watch.until(
        lambda: live.ledger.jobs.keys() - before or not live.ledger.in_turn, _MOVE_WAIT
    ):
        raise CooeeError(f"the command has not moved; look with `cooee peek {live.id}`")
    if not (moved := [job for job in live.ledger.all_jobs() if job.id not in before]):
        raise CooeeError("the command ended before it could move")
    return moved
