"""What a session has done since a person last looked."""

from collections.abc import Sequence

from cooee.core.model import Job, Session
from cooee.core.records import Outcome
from cooee.core.text import count, one_line

_NAMED_JOBS = 3


def recap(session: Session, turns: Sequence[Outcome], ended_jobs: Sequence[Job]) -> list[str]:
    """`turns` are the outcomes of those that ended since then."""
    words = {"completed": "finished", "failed": "failed", "interrupted": "interrupted"}
    lines = [
        f"{count(number, 'turn')} {word}"
        for outcome, word in words.items()
        if (number := sum(each == outcome for each in turns))
    ]
    jobs = [job for job in ended_jobs if (job.ended_at or 0) > session.seen_at]
    for job in jobs[-_NAMED_JOBS:]:
        how = f"was {job.state}" if job.state != "exited" else "finished"
        if job.state == "exited" and job.exit_code:
            how = f"failed with {job.exit_code}"
        lines.append(f"{one_line(job.command)[:60]} {how}")
    if len(jobs) > _NAMED_JOBS:
        lines.append(f"{count(len(jobs) - _NAMED_JOBS, 'more job')} ended")
    if session.over and not session.stopping and session.changed_at > session.seen_at:
        lines.append(
            "it was lost" if session.exit_code is None else f"it exited with {session.exit_code}"
        )
    return lines
