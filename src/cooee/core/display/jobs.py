"""A job's facts in one line, the same in every front end."""

from __future__ import annotations

from cooee.core.text import age

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Job

_QUIET_FROM = 60


def describe(job: Job, now: float) -> str:
    state = job["state"]
    if state == "exited" and job["exit_code"] is not None:
        facts = [f"exited {job['exit_code']} after {age(job['elapsed_seconds'])}"]
    else:
        facts = [
            f"{state} {'for' if state == 'running' else 'after'} {age(job['elapsed_seconds'])}"
        ]
    if (quiet := job["quiet_seconds"] or 0) >= _QUIET_FROM:
        facts.append(f"quiet for {age(quiet)}")
    if state == "running" and (left := (job["deadline"] or 0) - now) > 0:
        facts.append(
            f"{'the agent may stop it' if job['owner'] == 'agent' else 'times out'} in {age(left)}"
        )
    return " · ".join([*facts, job["origin"]])
