"""What the extension's jobs.ts needs, asks and tells."""

import json
from typing import Any

from cooee.agents import job_tools, slow_shells
from cooee.agents.pi.news import News
from cooee.core.errors import CooeeError
from cooee.core.model import Job
from cooee.core.records import JobOrigin
from cooee.core.session.ledger import Ledger
from cooee.system import job_files, launch, marks

NOT_OURS = "another extension owns pi's bash tool, so its commands are not moved to the background"
_ORIGINS: dict[str, JobOrigin] = {
    "background": "background",
    "user_backgrounded": "user_backgrounded",
}


def config(ledger: Ledger, folder: str) -> dict[str, Any]:
    return {
        "wait": ledger.session.shells.wait,
        "triggers": slow_shells.triggers(ledger),
        "tools": job_tools.TOOLS,
        "folder": job_files.folder(folder, ""),
        "mark": marks.MARK_JOB,
        "keeper": launch.small_process("keeper", "adopt"),
    }


def on_news(ledger: Ledger, news: News) -> None:
    if news.event == "job":
        origin, began = (
            _ORIGINS.get(news.kind, "auto_backgrounded"),
            ledger.now - (news.seconds or 0),
        )
        ledger.start_job(
            Job(
                id=news.id,
                command=news.text,
                owner="cooee",
                origin=origin,
                started_at=began,
                deadline=news.deadline,
            )
        )
    elif news.event == "took":
        slow_shells.note_duration(ledger, news.text, news.detail, news.seconds)


def respond(ledger: Ledger, folder: str, news: News) -> str:
    if news.event == "judge":
        action, reason = slow_shells.judge(ledger, news.text, news.detail)
        return json.dumps(
            {
                "action": action,
                "text": slow_shells.refusal(reason, "bg_start", {"command": news.text}),
            }
        )
    try:
        return json.dumps({"text": job_tools.call(ledger, folder, news.text, news.arguments)})
    except CooeeError as error:
        return json.dumps({"text": str(error)})
