"""A second plugin, whose mod tells of tool calls in place of the hooks. `mod.js` says how."""

import json
from importlib import resources

import msgspec
from msgspec import Raw

from cooee.agents.adapter import LaunchContext
from cooee.agents.claude import hooks

FOLDER = "mod"
ROUTE = "/calls"
SWITCH = "COOEE_NO_CLAUDE_MOD"


def files(context: LaunchContext, triggers: list[str]) -> dict[str, str]:
    """A command that holds one of the `triggers` waits to be judged."""
    config = {
        "HEADERS": {"Authorization": f"Bearer {context.token}"},
        "MAILBOX": context.mailbox,
        "OWN_TOOLS": hooks.TOOL_PREFIX,
        "PLUGIN": "cooee@inline",
        "TRIGGERS": triggers,
    }
    return {
        f"{FOLDER}/.claude-plugin/plugin.json": json.dumps({"name": "cooee-calls"}),
        # Claude would write over a megabyte of type declarations into a folder of this name.
        f"{FOLDER}/.claude-plugin/types": "",
        f"{FOLDER}/hooks/hooks.json": json.dumps({"hooks": {}, "modules": ["./mod.js"]}),
        f"{FOLDER}/hooks/mod.js": resources.files(__package__)
        .joinpath("mod.js")
        .read_text("utf-8"),
        f"{FOLDER}/hooks/config.js": "".join(
            f"export const {name} = {json.dumps(value)};\n" for name, value in config.items()
        ),
    }


def parse(body: str) -> list[hooks.Hook]:
    """One that cannot be read does not cost the others."""
    try:
        parts = [bytes(each).decode() for each in msgspec.json.decode(body, type=list[Raw])]
    except msgspec.DecodeError:  # JavaScript can cut a string in the middle of a character
        try:
            parts = list(map(json.dumps, json.loads(body)))
        except (ValueError, TypeError):
            return []
    return [hook for part in parts if (hook := hooks.parse(part))]


def leave_out_wait(hook: hooks.Hook, answered_at: float) -> None:
    """Time in a dialog does not make a command slow. If nothing has shown the answer yet, the
    command was quicker than Claude's report of it."""
    if hook.asked and hook.at and hook.duration_ms:
        since = (hook.at - answered_at) * 1000
        hook.duration_ms = since if 0 <= since <= hook.duration_ms else 0
