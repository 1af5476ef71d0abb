"""The person's `worktree.check`, as a job of the session whose change it checks."""

import secrets

from msgspec import structs

from cooee.agents import job_tools
from cooee.core import environment, landing
from cooee.core.model import Check, Job
from cooee.core.text import clean, visible, well_formed
from cooee.daemon.holders import launching
from cooee.daemon.state.live import LiveSession
from cooee.system import job_files
from cooee.system.paths import Paths

_LINES = 40


def new_id() -> str:
    return secrets.token_hex(4)


def start(paths: Paths, live: LiveSession, check: Check, folder: str) -> None:
    """Call inside a change. It replaces any check that runs."""
    recipe, tree = launching.recipe_of(paths, live.id), live.session.worktree
    env = recipe.env | {environment.SESSION_VARIABLE: live.id, "PWD": folder}
    env["COOEE_REPOSITORY"] = tree.origin if tree else folder
    drop(live)
    job = live.ledger.own_job(well_formed(check.command), check.job, well_formed(folder))
    job.tell, live.session.check = False, check
    argv = ["/bin/sh", "-c", check.command]
    job_files.prepare(job_files.folder(live.folder, job.id), argv, folder, env, recipe.inherited)


def drop(live: LiveSession) -> None:
    """Call inside a change."""
    if (check := live.session.check) and (job := live.ledger.jobs.get(check.job)):
        live.ledger.stop_job(job, tell=False)
    live.session.check = None


def on_end(live: LiveSession, job: Job) -> None:
    """In the change that ends the job, so that no alert says "done" before a failure goes back."""
    it, check = live.session, live.session.check
    if not check or check.job != job.id:
        return
    job.tell = False
    if job.state != "exited":  # stopped or lost, which says nothing of the change
        it.check = structs.replace(check, state=None)
        return
    it.check = structs.replace(check, state="failed" if job.exit_code else "passed")
    takes_prompts = it.resumable and not it.stopping and (it.asleep or not it.ended)
    if not job.exit_code:
        it.fixes = 0
    elif it.fixes < check.fix_attempts and takes_prompts:
        it.fixes += 1
        live.ledger.enqueue_notice(job.id, prompt(live, check, job))


def prompt(live: LiveSession, check: Check, job: Job | None) -> str:
    output = job_tools.tail(live.folder, job, _LINES) if job else "(no longer kept)"
    return visible(clean(landing.check_prompt(check.job, check.command, output, check.merged_into)))
