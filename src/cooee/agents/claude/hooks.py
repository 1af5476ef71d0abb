"""The plugin that makes Claude Code call our mailbox, and what its hooks send."""

import hashlib
import json
import os
import re
import shlex
import sys
from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents.adapter import HOLD_SECONDS, LaunchContext, Route
from cooee.agents.claude import notices
from cooee.agents.claude.policy import Access
from cooee.core.text import well_formed
from cooee.system import process_tags

PLUGIN = "plugin"
TOOL_PREFIX = "mcp__plugin_cooee_jobs__"
START_TOOL = TOOL_PREFIX + "bg_start"
_ASK = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
_AWAY = {
    "jsonrpc": "2.0",
    "id": None,
    "error": {"code": -32603, "message": "cooee's daemon is away"},
}
ROUTES = {
    "/hook": Route(),
    "/permission": Route(hold=HOLD_SECONDS),
    "/calls": Route(),  # from the mod
    "/usage": Route(),  # likewise
    "/bash": Route(hold=2, brief=True),
    "/tool": Route(hold=5, default=json.dumps(_ASK)),
    "/mcp": Route(hold=20, default=json.dumps(_AWAY)),
}
DECIDING = "/bash", "/tool"  # PreToolUse hooks that wait for a reply
_EVENTS = (
    *("UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    *("Stop", "StopFailure", "Interrupt", "SubagentStop"),
    *("PostModelSwitch", "DirectoryAdded", "PreCompact", "PostCompact"),
)
_TIMEOUT = 10

# The start of each script that posts to the mailbox. The token is in the file, since any user can
# read a command line.
_POST = """\
import os, socket, sys
def post(route, body):
    head = "POST %s HTTP/1.1\\r\\nAuthorization: Bearer {token}\\r\\nContent-Length: %d\\r\\n\\r\\n"
    try:
        with socket.socket() as mailbox, mailbox.makefile("rb") as reply:
            mailbox.connect(("127.0.0.1", {port}))
            mailbox.sendall((head % (route, len(body))).encode() + body)
            lines = list(iter(lambda: reply.readline().strip(), b""))
            sizes = [line[15:] for line in lines if line.startswith(b"Content-Length:")]
            return reply.read(int(sizes[0])) if sizes else b""
    except OSError:
        return b""
"""
# SessionStart cannot be an HTTP hook, so a command passes it on and prints the reply.
_START = """\
if path := os.environ.get("CLAUDE_ENV_FILE"):  # Claude runs this file before each command
    with open(path, "a") as file:
        print({mark!r}, file=file)
post("/hook", sys.stdin.buffer.read())
print({reply!r})
"""
_COMMAND_HOOK = "sys.stdout.buffer.write(post(sys.argv[1], sys.stdin.buffer.read()))\n"
_STDIO_SERVER = """\
for line in sys.stdin.buffer:
    if reply := post("/mcp", line):
        sys.stdout.buffer.write(reply + b"\\n")
        sys.stdout.buffer.flush()
"""


class Task(Struct):
    id: str = ""
    type: str = ""


class Schedule(Struct):
    prompt: str = ""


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
    duration_ms: float | None = None
    is_interrupt: bool = False
    cwd: str | None = None
    permission_mode: str | None = None
    permission_suggestions: list[dict[str, Any]] | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool = False
    background_tasks: list[Task] = []
    session_crons: list[Schedule] = []
    transcript_path: str | None = None
    requested_model: str | None = None
    model: Any = None
    to_model: Any = None
    context_window: Any = None
    effort: Any = None
    error: Any = None
    at: float | None = None  # when it happened, if the mod has sent it later
    asked: bool = False  # the mod's `duration_ms` includes the wait for a permission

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


def bash_route(triggers: list[str]) -> dict[str, Route]:
    """Most commands hold none of the `triggers`, and so do not wait for the daemon. One that is
    too long for the holder to search does."""
    words = (re.escape(json.dumps(word, ensure_ascii=False)[1:-1]) for word in triggers)
    harmless = rf'(?!{"|".join(words) or "(?!)"})(?:[^"\\]|\\.)'
    # An atomic group, since before Python 3.11.5 a possessive repeat mishandles the lookahead.
    only = rf'"command"\s*:\s*"(?>(?:{harmless}){{0,10000}})(?!")'
    return {"/bash": msgspec.structs.replace(ROUTES["/bash"], only=only)}


def plugin_files(context: LaunchContext, instruction: str, access: Access) -> dict[str, str]:
    """`instruction` is told to the model at the start of each conversation."""
    headers, folder = {"Authorization": f"Bearer {context.token}"}, f"{context.folder}/{PLUGIN}"

    # A virtual environment may be removed while the session runs. What it links to stays.
    python = os.path.realpath(sys.executable)

    def script(*arguments: str, **more: object) -> dict[str, Any]:
        command = shlex.join([python, "-I", "-S", *arguments])
        return {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT, **more}]}

    def post(route: str, matcher: str = "", timeout: int = _TIMEOUT) -> dict[str, Any]:
        if not access.http_hooks:
            return {"matcher": matcher, **script(f"{folder}/post.py", route, timeout=timeout)}
        hook = {
            "type": "http",
            "url": context.mailbox + route,
            "timeout": timeout,
            "headers": headers,
        }
        return {"matcher": matcher, "hooks": [hook]}

    wording = {"rewakeMessage": "From cooee:", "rewakeSummary": "A background job ended"}
    hooks = {
        **{event: [post("/hook")] for event in _EVENTS},
        "PreToolUse": [
            post("/bash", "^Bash$"),
            post("/tool", f"^{TOOL_PREFIX}"),
            post("/hook", f"^(?!Bash$|{TOOL_PREFIX})"),
        ],
        "PermissionRequest": [post("/permission", timeout=HOLD_SECONDS + _TIMEOUT)],
        "SessionStart": [script(f"{folder}/start.py")],
        "FileChanged": [
            script(
                f"{folder}/wake.py",
                f"{context.folder}/{notices.FOLDER}",
                asyncRewake=True,
                **wording,
            )
        ],
    }
    output = {"hookEventName": "SessionStart", "watchPaths": [f"{context.folder}/{notices.BELL}"]}
    reply = json.dumps(
        {"hookSpecificOutput": output | ({"additionalContext": instruction} if instruction else {})}
    )
    server: dict[str, Any] = {"type": "http", "url": context.mailbox + "/mcp", "headers": headers}
    if not access.http_tools:
        server = {"type": "stdio", "command": python, "args": ["-I", "-S", f"{folder}/tools.py"]}
    server["alwaysLoad"] = True
    posting = _POST.format(token=context.token, port=context.mailbox.rpartition(":")[2])
    return {
        f"{PLUGIN}/.claude-plugin/plugin.json": json.dumps({"name": "cooee"}),
        f"{PLUGIN}/.mcp.json": json.dumps({"mcpServers": {"jobs": server}}),
        f"{PLUGIN}/hooks/hooks.json": json.dumps({"hooks": hooks}),
        f"{PLUGIN}/start.py": posting + _START.format(mark=process_tags.MARK_SHELL, reply=reply),
        **({} if access.http_hooks else {f"{PLUGIN}/post.py": posting + _COMMAND_HOOK}),
        **({} if access.http_tools else {f"{PLUGIN}/tools.py": posting + _STDIO_SERVER}),
        f"{PLUGIN}/wake.py": notices.WAKER,
        notices.BELL: "",
    }
