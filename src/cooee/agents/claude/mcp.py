"""The job tools, served over MCP from the holder's mailbox, so that they need no process."""

import json
import os
from typing import Any

from msgspec import Struct

from cooee import __version__
from cooee.agents import job_tools
from cooee.agents.claude import guards
from cooee.agents.claude.hooks import ROUTES, START_TOOL, Hook
from cooee.agents.claude.shells import decision
from cooee.core.errors import NO_SUCH_METHOD, CooeeError
from cooee.core.session.ledger import Ledger

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_STALE = ROUTES["/mcp"].hold - 2
_WITHHELD = "bg_start is not available here. Use Bash with run_in_background: true."


class Memory(Struct):
    prefixed: bool = False  # its environment or its flags guard Claude's shell commands
    offered: bool = False  # Claude has been told of bg_start
    cleared: dict[str, str] = {}  # calls to it that our hook has seen, each with its folder


class Server:
    def __init__(self, ledger: Ledger, memory: Memory, folder: str, registry: str) -> None:
        self._ledger, self._memory, self._folder = ledger, memory, folder
        self._config = os.path.dirname(registry)

    def _guarded(self, *more_folders: str) -> bool:
        facts = self._ledger.facts
        return self._memory.prefixed or guards.exist(
            facts.command, self._config, [facts.cwd, *more_folders]
        )

    def start_tool(self, hook: Hook) -> str | None:
        """Its name, if the agent behind `hook` may use it. A subagent's tools may be restricted."""
        usable = self._memory.offered and not hook.agent_id and hook.permission_mode != "plan"
        return START_TOOL if usable else None

    def before(self, hook: Hook) -> str:
        """The reply to PreToolUse for a tool of ours, which Claude's Bash rules do not cover."""
        if hook.tool_name != START_TOOL:
            return decision("allow", "It acts only on this session's own jobs")
        folder = hook.cwd or self._ledger.facts.cwd
        if not self.start_tool(hook) or self._guarded(folder):
            return decision("deny", _WITHHELD)
        self._memory.cleared = dict(
            [*self._memory.cleared.items(), (hook.tool_use_id, folder)][-32:]
        )
        return (
            "{}"
            if hook.permission_mode == "bypassPermissions"
            else decision("ask", "It runs a shell command")
        )

    def respond(self, body: str) -> str:
        """Empty for a notification."""
        try:
            message = json.loads(body)
        except ValueError:
            return ""
        if not isinstance(message, dict) or "id" not in message:
            return ""
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": message["id"]}
        if (result := self._result(message.get("method"), message.get("params") or {})) is None:
            return json.dumps(
                {**reply, "error": {"code": NO_SUCH_METHOD, "message": "no such method"}}
            )
        return json.dumps({**reply, "result": result})

    def _result(self, method: object, params: dict[str, Any]) -> object:
        match method:
            case "initialize":
                wanted = params.get("protocolVersion")
                return {
                    "protocolVersion": wanted if wanted in _VERSIONS else _VERSIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "cooee", "version": __version__},
                }
            case "ping":
                return {}
            case "tools/list":
                self._memory.offered = not self._guarded()
                return {"tools": job_tools.TOOLS[0 if self._memory.offered else 1 :]}
            case "tools/call":
                try:
                    text, failed = self._call(params), False
                except CooeeError as error:
                    text, failed = str(error), True
                return {"content": [{"type": "text", "text": text}], "isError": failed}
        return None

    def _call(self, params: dict[str, Any]) -> str:
        name, arguments = params.get("name"), params.get("arguments") or {}
        if name not in (tool["name"] for tool in job_tools.TOOLS):
            raise CooeeError(f"no tool {name!r}")
        if self._ledger.delay > _STALE:
            raise CooeeError("the call has lapsed")  # Claude has long been told that it failed
        if name != "bg_start":
            return job_tools.call(self._ledger, self._folder, str(name), arguments)
        # With hooks off, an allow rule would let it through unasked.
        folder = self._memory.cleared.pop(
            (params.get("_meta") or {}).get("claudecode/toolUseId", ""), None
        )
        if folder is None:
            raise CooeeError(_WITHHELD)
        return job_tools.start(
            self._ledger, self._folder, str(arguments.get("command", "")), folder
        )
