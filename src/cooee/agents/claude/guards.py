"""Whether anything guards Claude's own Bash tool that a tool of ours would get round."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cooee.agents.claude import policy
from cooee.core.text import clean
from cooee.system import managed_preferences

# These bring rules, hooks or a choice of tools that cannot be seen from here.
_FLAGS = re.compile(
    r"--(settings|disallowed-?tools|tools|agents?|plugin-(dir|url))(=|$)", re.IGNORECASE
)
# Rules about files cover the shell commands that touch them.
_RULE = re.compile(r"Bash|Read|Edit|Write|\*")


def in_flags(arguments: list[str]) -> bool:
    return any(map(_FLAGS.match, arguments))


def exist(command: list[str], config: str, folders: list[str]) -> bool:
    """When in doubt, they do."""
    return in_flags(command) or _in_settings(_guards, config, folders)


def _in_settings(holds: Callable[[dict[str, Any]], bool], config: str, folders: list[str]) -> bool:
    try:
        if managed_preferences.files(policy.MAC_DOMAIN):
            return True
        for path in files(Path(config), folders):
            if path.exists() and (not path.is_file() or holds(json.loads(clean(path.read_text())))):
                return True
    except (OSError, ValueError, AttributeError, TypeError, re.error):
        return True
    return False


def wraps_commands(env: Mapping[str, str]) -> bool:
    return bool(env.get("CLAUDE_CODE_SHELL_PREFIX") or env.get("CLAUDE_CODE_SHELL"))


def files(config: Path, folders: list[str]) -> Iterator[Path]:
    yield from (config / name for name in ("settings.json", "remote-settings.json"))
    for managed in map(Path, policy.MANAGED_FOLDERS):
        yield from (managed / "managed-settings.json", *managed.glob("managed-settings.d/*.json"))
    for folder in {each for path in map(Path, folders) for each in (path, *path.parents)}:
        yield from (folder / ".claude" / name for name in ("settings.json", "settings.local.json"))


def _sandbox(settings: dict[str, Any]) -> bool:
    return bool(settings.get("sandbox", {}).get("enabled"))


def _guards(settings: dict[str, Any]) -> bool:
    permissions, hooks = settings.get("permissions", {}), settings.get("hooks", {})
    matchers = (
        each.get("matcher") or "*"
        for event in ("PreToolUse", "PermissionRequest")
        for each in hooks.get(event, [])
    )
    return (
        any(_RULE.match(rule) for kind in ("deny", "ask") for rule in permissions.get(kind, []))
        or any(
            matcher == "*" or re.search(matcher.replace(",", "|"), "Bash") for matcher in matchers
        )
        or _sandbox(settings)
        or any(settings.get("enabledPlugins", {}).values())
        or "agent" in settings
        or wraps_commands(settings.get("env", {}))
    )
