"""What a session has done since a person last looked."""

from collections.abc import Callable, Sequence

from cooee.core.model import Job, Session, Subject
from cooee.core.records import Outcome
from cooee.core.text import count, one_line

_NAMED_JOBS = _NAMED_RULES = 3
_WORDS: dict[Outcome, str] = {
    "completed": "finished",
    "failed": "failed",
    "interrupted": "interrupted",
}


def note_rule(session: Session, subject: Subject) -> None:
    what = one_line(subject.command[:1000])[:60] or "an edit"
    known = session.allowed_by_rule
    what = what if what in known or len(known) < _NAMED_RULES else "others"
    known[what] = known.get(what, 0) + 1


def recap(
    session: Session, turns: Callable[[Outcome], int], ended_jobs: Sequence[Job]
) -> list[str]:
    """`turns` counts those that have ended in a given way since then."""
    lines = [
        f"{count(number, 'turn')} {word}"
        for outcome, word in _WORDS.items()
        if (number := turns(outcome))
    ]
    jobs = [job for job in ended_jobs if (job.ended_at or 0) > session.seen_at]
    for job in jobs[-_NAMED_JOBS:]:
        how = f"was {job.state}" if job.state != "exited" else "finished"
        if job.state == "exited" and job.exit_code:
            how = f"failed with {job.exit_code}"
        lines.append(f"{one_line(job.command[:1000])[:60]} {how}")
    if len(jobs) > _NAMED_JOBS:
        lines.append(f"{count(len(jobs) - _NAMED_JOBS, 'more job')} ended")
    if allowed := session.allowed_by_rule:
        named = (what + f" ({times} times)" * (times > 1) for what, times in allowed.items())
        lines.append(f"your rules allowed {', '.join(named)}")
    if session.over and not session.stopping and session.changed_at > session.seen_at:
        lines.append(
            "it was lost" if session.exit_code is None else f"it exited with {session.exit_code}"
        )
    return lines
