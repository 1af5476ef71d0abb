"""Why a permission of Claude's is the person's to answer, whatever rules they have made.

A `deny` rule or a PreToolUse hook's denial raises no dialog, so no rule can override it. But Claude
acts on the first reply among its PermissionRequest hooks, even if a later one denies.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cooee.agents.claude import guards, policy
from cooee.core.model import Sandbox, Subject
from cooee.core.text import clean
from cooee.system import managed_preferences, repositories

_ASK_RULE = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_BETWEEN = re.compile(r"\[[^]]*\]|\{[^}]*\}|\W+")
_UNREADABLE = OSError, ValueError, AttributeError, TypeError, KeyError, RecursionError, re.error
_EDITORS = ("Edit", "Write")


def why(subject: Subject, tool: str, command: list[str], config: str, cwd: str) -> str:
    """Empty if nothing speaks against a rule. `command` started Claude."""
    try:
        if managed_preferences.files(policy.MAC_DOMAIN):
            return "a profile manages Claude's settings"
        for settings in _settings(command, Path(config), Path(cwd)):
            hooks = settings.get("hooks", {}).get("PermissionRequest", [])
            if any(_matches(each.get("matcher"), tool) for each in hooks):
                return "a PermissionRequest hook of yours might deny it"
            for rule in settings.get("permissions", {}).get("ask", []):
                if _singles_out(rule, subject):
                    return f"Claude's settings say to ask for {rule[:80]}"
    except _UNREADABLE:
        return "Claude's settings cannot be read"
    return ""


def sandbox_of(subject: Subject, command: list[str], config: str, cwd: str) -> Sandbox:
    """Only what is certain. A wrong "inside" would let a sandboxed rule cover this command, and a
    wrong "none" would let a rule that is made from it cover one that leaves the sandbox."""
    try:
        if managed_preferences.files(policy.MAC_DOMAIN):
            return "unknown"
        found = [it.get("sandbox", {}) for it in _settings(command, Path(config), Path(cwd))]
        switches = [it["enabled"] for it in found if "enabled" in it]
        if not any(switches):
            return "none"
        excluded = (each for it in found for each in it.get("excludedCommands", []))
        is_held = (
            all(each is True for each in switches)
            and not any(_values(command, "--setting-sources"))
            and any(it.get("sandbox", {}).get("enabled") for it in _loaded(command, config, cwd))
            and not any(_occurs(_words(each), subject) for each in excluded)
        )
    except _UNREADABLE:
        return "unknown"
    return "inside" if is_held else "unknown"


def _matches(matcher: str | None, tool: str) -> bool:
    if not matcher or matcher == "*":
        return True
    return bool(re.search(re.sub(r"\s*[,|]\s*", "|", matcher), tool))


def _singles_out(rule: str, subject: Subject) -> bool:
    """Wider than Claude's own match: all of the pattern's words occur. A rule with no words, such
    as `Bash`, only turns dialogs on."""
    found = _ASK_RULE.fullmatch(rule.strip())
    if not found or found[1] not in (("Bash",) if subject.tool == "command" else _EDITORS):
        return False
    return bool(words := _words(found[2])) and _occurs(words, subject)


def _words(pattern: str) -> list[str]:
    return list(filter(None, _BETWEEN.split(pattern.casefold())))


def _occurs(words: list[str], subject: Subject) -> bool:
    text = re.sub("['\"]", "", " ".join([subject.command, *subject.paths])).casefold()
    return all(word in text for word in words)


def _loaded(command: list[str], config: str, cwd: str) -> list[dict[str, Any]]:
    """The settings that Claude certainly reads, which those of a folder above are not."""
    own = (Path(cwd, ".claude", name) for name in ("settings.json", "settings.local.json"))
    return _with_flags([*guards.files(Path(config), []), *own], command, Path(cwd))


def _with_flags(files: Iterable[Path], command: list[str], cwd: Path) -> list[dict[str, Any]]:
    found = [_read(path) for path in files if path.exists()]
    for value in _values(command, "--settings"):
        found.append(json.loads(value) if value.lstrip()[:1] == "{" else _read(cwd / value))
    return found


def _settings(command: list[str], config: Path, cwd: Path) -> Iterator[dict[str, Any]]:
    """All that it may read: its files, its flags, and each plugin that any of them enables. In a
    worktree it also reads the main checkout's local settings."""
    tree = repositories.tree_of(str(cwd))
    folders = [str(cwd), tree.repository] if tree else [str(cwd)]
    found = _with_flags(guards.files(config, folders), command, cwd)
    yield from found
    enabled = {name for it in found for name, on in it.get("enabledPlugins", {}).items() if on}
    plugins = [cwd / value for value in _values(command, "--plugin-dir")]
    if any(_values(command, "--plugin-url")) or not all(map(Path.is_dir, plugins)):
        raise ValueError("a plugin is not a folder")
    if enabled and (listed := config / "plugins/installed_plugins.json").exists():
        installed = _read(listed)["plugins"]
        plugins += (Path(it["installPath"]) for name in enabled for it in installed.get(name, []))
    for plugin in plugins:
        yield from _hooks_of(plugin)


def _hooks_of(plugin: Path) -> Iterator[dict[str, Any]]:
    manifest = plugin / ".claude-plugin/plugin.json"
    named = _read(manifest).get("hooks", []) if manifest.exists() else []
    for each in ["hooks/hooks.json", *(named if isinstance(named, list) else [named])]:
        if isinstance(each, dict):
            yield each if "hooks" in each else {"hooks": each}
        elif (plugin / each).exists():
            yield _read(plugin / each)


def _values(command: list[str], flag: str) -> Iterator[str]:
    for word, following in zip(command, [*command[1:], ""], strict=True):
        if word.partition("=")[0] == flag:
            yield word.partition("=")[2] or following


def _read(path: Path) -> Any:
    if not path.is_file():  # a pipe would block
        raise OSError(f"{path} is not a file")
    return json.loads(clean(path.read_text()).strip() or "{}")
