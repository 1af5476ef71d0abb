"""When a start that comes after another session may begin, and what it is told of that one."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from cooee.core import limits
from cooee.core.model import Job, Turn
from cooee.core.session import turn_end
from cooee.core.session.ledger import Ledger
from cooee.core.slow_commands.reader import never_ends
from cooee.core.text import clean, one_line, shorten, visible

_PLAIN = "plain"  # in place of an agent


class Obstacle(Struct, frozen=True):
    words: str
    blocks: bool = False  # it will not pass unless somebody acts


def obstacle(ledger: Ledger, turns: Callable[[], list[Turn]]) -> Obstacle | None:
    """What keeps a start from following this session. `turns` gives its latest ones."""
    it, name = ledger.session, repr(ledger.session.name)
    if it.removing:
        return Obstacle(f"{name} is being removed", blocks=True)
    if not _is_at_rest(ledger):
        return Obstacle(f"waits for {name}")
    if trouble := turn_end.trouble(ledger):
        return Obstacle(f"{name} {one_line(trouble)[:120]}", blocks=True)
    if it.agent != _PLAIN and not (ledger.turn or it.over):
        return Obstacle(f"waits for {name}")
    # Its check begins only once its worktree has been measured.
    if it.worktree and not (it.tree_state and it.tree_state.as_of == it.changed_at):
        return Obstacle(f"waits for {name}")
    if it.check and it.check.state == "running":
        return Obstacle(f"waits for the check of {name}")
    for running in ledger.jobs.values():
        if not _is_server(running):
            return Obstacle(f"waits for the job `{one_line(running.command[:60])}` of {name}")
    if ledger.owes_notice:
        return Obstacle(f"waits for {name}")
    if it.check and it.check.state != "passed":
        return Obstacle(
            f"the check of {name} {'failed' if it.check.state else 'was stopped'}", True
        )
    if it.tree_state and it.tree_state.under_way:
        return Obstacle(f"{name} is in the middle of a {it.tree_state.under_way}", blocks=True)
    if job := _failed_job(ledger, turns):
        return Obstacle(f"the job `{one_line(job.command[:60])}` of {name} failed", blocks=True)
    return None


def _is_at_rest(ledger: Ledger) -> bool:
    """A plain program has no turns, but may report that it has finished and stay."""
    it = ledger.session
    has_reported = it.agent == _PLAIN and it.activity in ("done", "failed") and not it.ended
    return turn_end.is_over(ledger) or (
        has_reported and not (ledger.due_prompts or ledger.asks.blocking())
    )


def _is_server(job: Job) -> bool:
    return job.listens or never_ends(job.command)


def _failed_job(ledger: Ledger, turns: Callable[[], list[Turn]]) -> Job | None:
    """Since it was last given a prompt. A later run of the same command stands for an earlier."""
    check, ended = ledger.session.check, ledger.ended_jobs()
    latest = {job.command: job for job in sorted(ended, key=lambda job: job.started_at)}
    failed = [
        job
        for job in latest.values()
        if (job.state == "lost" or (job.state == "exited" and job.exit_code))
        and not (_is_server(job) or (check and check.command == job.command))
    ]
    prompted = (it.started_at for it in turns() if it.origin != "job") if failed else ()
    since = max(prompted, default=0.0)
    return next((job for job in failed if (job.ended_at or 0) >= since), None)


def way_back(start: str, after: Iterable[str], waits: Mapping[str, Iterable[str]]) -> list[str]:
    """The sessions by which one of `after` waits for `start`, ending with that. Empty if none."""
    led_from: dict[str, str | None] = dict.fromkeys(after)
    for each in (pending := list(led_from)):
        if each == start:
            way = [each]
            while before := led_from[way[0]]:
                way.insert(0, before)
            return way
        for following in waits.get(each, ()):
            if following not in led_from:
                led_from[following] = each
                pending.append(following)
    return []


def with_answers(prompt: str, answers: Mapping[str, str]) -> str:
    """`answers` are by the session's name. They are cut to fit, and the prompt never is."""
    for name, answer in answers.items():
        lead = f'\n\nThis task follows the session "{name}". Its last answer, for reference:\n\n'
        room = min(limits.CHAINED_ANSWER, limits.PROMPT - len((prompt + lead).encode()))
        if room >= limits.KIB:
            lines = visible(clean(shorten(answer, room))).split("\n")
            prompt += lead + shorten("\n".join(f"> {line}".rstrip() for line in lines), room)
    return prompt
