"""The command line and the configuration that put our plugin into OpenCode."""

import json
from pathlib import Path

from cooee.agents import arguments, transcripts
from cooee.agents.adapter import Launch, LaunchContext
from cooee.agents.opencode import AGENT, conversations

_SOURCE = Path(__file__).parent / "plugin"
_CONTENT = "OPENCODE_CONFIG_CONTENT"  # its plugins are added to those of the user's files
_SWITCHES = """--standalone --auto --yolo --dangerously-skip-permissions -c --continue
    --print-logs""".split()
_PICK = {"-c", "--continue", "-s", "--session", "--prompt", conversations.MOVE_TO}
# Version 2 has these settings, but no flags for them.
_SETTINGS = {"--model": "model", "-m": "model", "--agent": "default_agent"}


class UnreachableError(Exception):
    """Why the plugin cannot be loaded."""


def _split(command: list[str]) -> tuple[arguments.Flags, list[str]]:
    """Its flags, and the other words: a subcommand, or the folder to start in."""
    found, rest = arguments.flags(command[1:], _SWITCHES), command[1:]
    for each in found:
        at = next(i for i in range(len(rest)) if rest[i : i + len(each)] == each)
        del rest[at : at + len(each)]
    return found, rest


def holds_conversation(command: list[str]) -> bool:
    found, words = _split(command)
    return AGENT.is_interactive([*arguments.names(found), *words[:1]])


def launch(context: LaunchContext, cwd: str) -> Launch:
    found, words = _split(context.command)
    if "--server" in arguments.names(found):
        raise UnreachableError("cooee's plugin cannot be added to a --server")
    if words[:1] == ["mini"]:
        raise UnreachableError("`opencode mini` does not load cooee's plugin")
    folder, users = f"{context.folder}/opencode", context.env.get(_CONTENT)
    try:
        content = json.loads(users or "{}")
        content["plugins"] = [*content.get("plugins", []), f"{folder}/plugin"]
    except (ValueError, TypeError, AttributeError):
        raise UnreachableError(f"{_CONTENT} is not plain JSON to add cooee's plugin to") from None
    for flag, setting in _SETTINGS.items():
        if value := transcripts.value_of(context.command, flag):
            content[setting] = value
    resumes = conversations.resumed_by(context.command, cwd, context.env)
    config = {
        "mailbox": context.mailbox,
        "token": context.token,
        "instruction": context.instruction,
        "users_content": users,
        "resumes": resumes,
        "move_to": resumes and transcripts.value_of(context.command, conversations.MOVE_TO),
        "new_id": None if resumes else transcripts.value_of(context.command, "--session", "-s"),
    }
    files = {f"plugin/{it.name}": it.read_text(encoding="utf-8") for it in _SOURCE.glob("*.js")}
    files |= {"config.json": json.dumps(config), "server.pid": "", "tui.pid": ""}
    # The shared service would run this session's commands, outside it and without the plugin.
    ours = {"--standalone", conversations.MOVE_TO, *_SETTINGS}
    flags = ["--standalone", *arguments.without(found, ours)]
    return Launch(
        [context.command[0], *flags, *words],
        {_CONTENT: json.dumps(content)},
        {f"{folder}/{name}": text for name, text in files.items()},
    )


def without_plugin(command: list[str]) -> list[str]:
    """A shared service that began in this session would end with it, for all who use it."""
    has_server = arguments.names(_split(command)[0]) & {"--server", "--standalone"}
    return command if has_server else [*command, "--standalone"]


def resumed(command: list[str], conversation: str | None) -> list[str] | None:
    found, words = _split(command)
    if not holds_conversation(command):
        return None
    picked = ["--session", conversation] if conversation else []
    return [command[0], *arguments.without(found, _PICK), *picked, *words]
