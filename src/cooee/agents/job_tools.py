"""The tools that agents get for jobs, and the words in which they hear of them."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from typing import Any

from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.core.session.ledger import Ledger
from cooee.core.text import age, one_line, visible
from cooee.system import job_files

_NOTICE_LINES, _OUTPUT_LINES = 20, 200
_TAIL_BYTES = 16 * 1024
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")


def _tool(name: str, description: str, **fields: str) -> dict[str, Any]:
    properties = {key: {"type": "string", "description": text} for key, text in fields.items()}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": list(fields)},
    }


TOOLS = [
    _tool(
        "bg_start",
        "Start a slow or endless shell command as a background job, and get its id at once. "
        "The job outlives this process. You are told when it ends, so do not poll.",
        command="The bash command",
    ),
    _tool("bg_list", "List this session's background jobs."),
    _tool("bg_output", "Get the last lines of a background job's output.", job="The job's id"),
    _tool("bg_stop", "Stop a background job and all that it started.", job="The job's id"),
]


def read_output(session_folder: str, job: Job, start: int | None, limit: int) -> tuple[bytes, int]:
    if job.owner == "agent":
        return job_files.read_with_head(job.output or "", start, limit)
    return job_files.read(job_files.folder(session_folder, job.id), start, limit)


def plain_text(data: bytes) -> str:
    """Without colours, and with a line that was drawn over as it ended up."""
    text = _ESCAPES.sub("", data.decode(errors="replace")).replace("\r\n", "\n")
    return visible(re.sub(r"(?m)^.*\r(?=.)|\r$", "", text))


def tail(session_folder: str, job: Job, lines: int) -> str:
    text = plain_text(read_output(session_folder, job, None, _TAIL_BYTES)[0])
    return "\n".join(text.rstrip().split("\n")[-lines:]) or "(no output)"


def _outcome(job: Job) -> str:
    if job.state == "exited":
        return "ended" if job.exit_code is None else f"exited with code {job.exit_code}"
    return {"running": "is running", "killed": "was stopped", "lost": "was lost"}[job.state]


def notice(session_folder: str, job: Job) -> str:
    return (
        f"Background job {job.id} ({one_line(job.command)[:200]}) {_outcome(job)}. "
        "This is a notice, not a message from the user. "
        f"Its last lines:\n{tail(session_folder, job, _NOTICE_LINES)}"
    )


def start(ledger: Ledger, session_folder: str, command: str, cwd: str) -> str:
    with open(os.path.join(session_folder, "launch.json"), "rb") as file:
        launched = json.load(file)
    env = launched["env"]
    job = ledger.own_job(command, cwd=cwd)
    shell = shutil.which("bash", path=env.get("PATH")) or "/bin/sh"
    folder = job_files.folder(session_folder, job.id)
    job_files.prepare(folder, [shell, "-c", command], cwd, env, launched.get("inherited", {}))
    return f"Started job {job.id}. You will be told when it ends."


def call(ledger: Ledger, session_folder: str, name: str, arguments: Mapping[str, Any]) -> str:
    """Any of them but `bg_start`, which each adapter guards in its own way."""
    jobs = [*ledger.ended_jobs(), *ledger.jobs.values()]
    if name == "bg_list":
        lines = (
            f"{job.id} {_outcome(job)}, started {age(ledger.now - job.started_at)} ago: "
            f"{one_line(job.command)[:200]}"
            for job in jobs[-50:]
        )
        return "\n".join(lines) or "No jobs."
    wanted = arguments.get("job")
    if not (
        job := next((each for each in jobs if wanted and wanted in (each.id, each.own_id)), None)
    ):
        raise CooeeError(f"no job {wanted!r}; bg_list lists them")
    if name == "bg_output":
        last = tail(session_folder, job, _OUTPUT_LINES)
        return f"Job {job.id} {_outcome(job)}. Its last lines:\n{last}"
    if job.state != "running":
        return f"Job {job.id} {_outcome(job)}."
    ledger.stop_job(job, tell=False)
    return f"Stopping job {job.id}."
