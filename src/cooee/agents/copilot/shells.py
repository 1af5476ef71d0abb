"""Copilot's background shells as jobs, as the extension's shells.mjs tells them."""

from typing import Any

from cooee.agents import slow_shells
from cooee.agents.copilot.messages import Message
from cooee.core.model import Job
from cooee.core.records import JobOrigin
from cooee.core.session.ledger import Ledger

_ORIGINS: dict[str, JobOrigin] = {
    "background": "background",
    "user_backgrounded": "user_backgrounded",
}


def on_message(ledger: Ledger, message: Message, jobs: list[str]) -> dict[str, Any] | None:
    """`jobs` are those of its conversation. The result is an order for the extension."""
    match message.event:
        # It has begun by now, so one that would be turned away is moved instead.
        case "shell" if slow_shells.judge(ledger, message.text, "")[0] != "run":
            return {"type": "background", "id": message.id, "origin": "background"}
        case "took":
            slow_shells.note_run(ledger, message.text, "", message.seconds)
        case "job":
            jobs.append(message.id)
            job = Job(
                id=message.id,
                command=message.text,
                owner="agent",
                origin=_ORIGINS.get(message.kind, "auto_backgrounded"),
                own_id=message.task,
                output=message.output,
                cwd=ledger.facts.cwd,
                started_at=ledger.now - message.seconds,
            )
            ledger.start_job(job)
        case "job_ended" if message.id in jobs:
            jobs.remove(message.id)
            if ended := ledger.jobs.get(message.id):
                ledger.end_job(ended, "exited" if message.ok else "killed", message.status)
    return None
