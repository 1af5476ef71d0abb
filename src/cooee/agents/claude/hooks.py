"""The plugin that makes Claude Code call our mailbox, and what its hooks send."""

import hashlib
import json
import shlex
import sys
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents.adapter import HOLD_SECONDS, Route, Site
from cooee.core.text import well_formed

PLUGIN = "plugin"
ROUTES = {"/hook": Route(), "/permission": Route(hold=HOLD_SECONDS)}
_EVENTS = (
    *("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("Stop", "StopFailure", "Interrupt", "SubagentStop"),
)
_TIMEOUT = 10

# SessionStart cannot be an HTTP hook, so a command passes it on and prints the reply.
_FORWARDER = """\
import socket, sys
body = sys.stdin.buffer.read()
head = "POST /hook HTTP/1.1\\r\\nAuthorization: Bearer {token}\\r\\nContent-Length: %d\\r\\n\\r\\n"
try:
    with socket.socket() as mailbox:
        mailbox.connect(("127.0.0.1", {port}))
        mailbox.sendall((head % len(body)).encode() + body)
        mailbox.recv(1000)
except OSError:
    pass
print({reply!r})
"""


class Task(Struct):
    id: str = ""
    type: str = ""


class Hook(Struct):
    hook_event_name: str
    session_id: str | None = None
    prompt_id: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    source: str | None = None
    reason: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_use_id: str = ""
    tool_response: Any = None
    permission_suggestions: list[dict[str, Any]] | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool = False
    background_tasks: list[Task] = []

    def call(self) -> str:
        """Names a tool call. A permission request has no id for it."""
        whole = json.dumps([self.agent_id, self.tool_name, self.tool_input], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()[:16]


def parse(body: str) -> Hook | None:
    try:
        try:
            return msgspec.json.decode(body, type=Hook)
        except msgspec.ValidationError:
            return None
        except msgspec.DecodeError:  # JavaScript can cut a string in the middle of a character
            mended = well_formed(json.dumps(json.loads(body), ensure_ascii=False))
            return msgspec.json.decode(mended, type=Hook)
    except ValueError:
        return None


def plugin_files(site: Site, context: str) -> dict[str, str]:
    """`context` is told to the model at the start of each conversation."""

    def http(route: str, timeout: int) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {site.token}"}
        return {"type": "http", "url": site.mailbox + route, "timeout": timeout, "headers": headers}

    command = shlex.join([sys.executable, "-I", "-S", f"{site.folder}/{PLUGIN}/start.py"])
    hooks = {event: http("/hook", _TIMEOUT) for event in _EVENTS}
    hooks["PermissionRequest"] = http("/permission", HOLD_SECONDS + _TIMEOUT)
    hooks["SessionStart"] = {"type": "command", "command": command, "timeout": _TIMEOUT}
    output = {"hookEventName": "SessionStart", "additionalContext": context}
    reply = json.dumps({"hookSpecificOutput": output} if context else {})
    port = site.mailbox.rpartition(":")[2]
    return {
        f"{PLUGIN}/.claude-plugin/plugin.json": json.dumps({"name": "cooee"}),
        f"{PLUGIN}/hooks/hooks.json": json.dumps(
            {"hooks": {event: [{"hooks": [hook]}] for event, hook in hooks.items()}}
        ),
        f"{PLUGIN}/start.py": _FORWARDER.format(token=site.token, port=port, reply=reply),
    }
