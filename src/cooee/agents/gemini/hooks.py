"""What the hooks post, and the files through which they do."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from cooee.agents.adapter import HOLD_SECONDS, LaunchContext, Route
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Order, Post

SHELL = "run_shell_command"
SCRIPT = "gemini/hook.sh"
ROUTES = {
    "/hook": Route(),
    "/prompt": Route(hold=2, brief=True),
    "/tool": Route(hold=2, brief=True, only=f'"{SHELL}"'),
    "/dialog": Route(hold=HOLD_SECONDS, brief=True),
}


class Details(Struct, rename="camel"):
    """Of a dialog."""

    type: str = ""
    command: str = ""
    root_command: str = ""
    file_path: str = ""
    file_diff: str = ""
    server_name: str = ""
    tool_name: str = ""
    title: str = ""
    prompt: str = ""
    urls: list[str] | None = None


class Hook(Struct):
    event: str = field(name="hook_event_name")
    session_id: str = ""
    transcript_path: str = ""
    cwd: str = ""
    prompt: str = ""
    prompt_response: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    mcp_context: dict[str, Any] | None = None
    details: Details = field(default_factory=Details)
    result: str = ""
    failed: bool = False


def parse(body: str) -> Hook | None:
    try:
        return msgspec.json.decode(body, type=Hook)
    except (ValueError, RecursionError):
        return None


def reply(ledger: Ledger, post: Post, body: str = "{}") -> None:
    if post.held:
        ledger.order("reply", Order(request=post.seq, body=body))


def with_context(text: str) -> str:
    return json.dumps({"hookSpecificOutput": {"additionalContext": text}} if text else {})


def prompt_route(instruction: str) -> Route:
    """The instruction is the default, so it is also given while no daemon runs."""
    return Route(hold=2, brief=True, default=instruction)


def files(context: LaunchContext) -> dict[str, str]:
    run = shlex.join([sys.executable, "-I", "-S", f"{context.folder}/gemini/hook.py"])
    mailbox = {"port": int(context.mailbox.rpartition(":")[2]), "token": context.token}
    return {
        # Gemini takes words on stderr, with most exit codes, as a refusal of the call.
        SCRIPT: f"exec {run} 2>/dev/null\n",
        "gemini/hook.py": Path(__file__).with_name("hook_script.py").read_text("utf-8"),
        "gemini/mailbox.json": json.dumps(mailbox),
        "gemini/reporter": "",
    }
