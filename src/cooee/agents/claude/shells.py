"""Claude's background shells, as jobs."""

import re
import secrets

from cooee.agents.claude.hooks import Hook
from cooee.core.ledger import Ledger
from cooee.core.model import Job
from cooee.core.records import JobOrigin

_NOTIFICATION = re.compile(
    r"<task-id>(.*?)</task-id>.*?<status>(.*?)</status>(.*?)</task-notification>", re.DOTALL
)
_EXIT_CODE = re.compile(r"exit code (\d+)\)?\s*</summary>")


def _find(ledger: Ledger, task: object) -> Job | None:
    return next(
        (job for job in ledger.jobs.values() if job.owner == "agent" and job.own_id == task), None
    )


def on_result(ledger: Ledger, hook: Hook) -> None:
    response = hook.tool_response if isinstance(hook.tool_response, dict) else {}
    if hook.tool_name == "Bash" and (task := response.get("backgroundTaskId")):
        origin: JobOrigin = "background"
        if response.get("backgroundedByUser"):
            origin = "user_backgrounded"
        elif not hook.tool_input.get("run_in_background"):
            origin = "auto_backgrounded"
        job = Job(
            id=secrets.token_hex(4),
            command=str(hook.tool_input.get("command", "")),
            owner="agent",
            origin=origin,
            own_id=str(task),
            output=response.get("backgroundOutputPath"),
            started_at=ledger.now,
        )
        ledger.start_job(job)
    elif (
        hook.tool_name == "TaskStop"
        and response
        and (stopped := _find(ledger, response.get("task_id")))
    ):
        ledger.end_job(stopped, "killed")


def on_notification(ledger: Ledger, text: str) -> None:
    for task, status, rest in _NOTIFICATION.findall(text):
        if job := _find(ledger, task):
            code = _EXIT_CODE.search(rest)
            ended = status in ("completed", "failed")
            ledger.end_job(job, "exited" if ended else "killed", int(code[1]) if code else None)
