"""What Claude's settings, a company's among them, leave of the ways in which it can reach us."""

import json
import plistlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from msgspec import Struct

from cooee.agents import arguments
from cooee.system import managed_preferences

NO_PLUGIN = (
    "your organization's settings forbid cooee's plugin (disableSideloadFlags), "
    "so only Claude Code's state is known; attach to answer it"
)
MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
MAC_DOMAIN = "com.anthropic.claudecode"
_LOOPBACK = "127.0.0.1"
_PROXIES = "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"
_EXEMPTIONS = "NO_PROXY", "no_proxy"
_LARGEST = 1 << 20

Settings = dict[str, Any]


class Access(Struct):
    plugin: bool = True  # else Claude exits when it is given one
    http_hooks: bool = True
    http_tools: bool = True  # else its MCP calls, with the mailbox's token, would go to a proxy
    env: dict[str, str] = {}  # to add


def access(command: list[str], config: str, cwd: str, env: Mapping[str, str]) -> Access:
    """Claude ranks these sources. Here any of them counts, since a needless command hook only
    costs time."""
    managed = _managed(Path(config))
    everything = [*managed, *_own(command, Path(config), Path(cwd))]
    variables = [found for each in everything if isinstance(found := each.get("env"), dict)]
    proxied = any(
        value and name.upper() in _PROXIES
        for each in (env, *variables)
        for name, value in each.items()
    )
    # A variable in the settings replaces the one that Claude was started with.
    replaced = any(
        name in each and not _exempts(str(each[name])) for each in variables for name in _EXEMPTIONS
    )
    return Access(
        plugin=not any(each.get("disableSideloadFlags") for each in managed),
        http_hooks=not any("allowedHttpHookUrls" in each for each in everything),
        http_tools=not (proxied and replaced),
        env=_exemptions(env) if proxied else {},
    )


def _exempts(hosts: str) -> bool:
    return hosts.strip() == "*" or _LOOPBACK in re.split(r"[\s,]+", hosts)


def _exemptions(env: Mapping[str, str]) -> dict[str, str]:
    """Programs read one spelling first, so a new one has to repeat what the other has."""
    either = env.get("no_proxy") or env.get("NO_PROXY") or ""
    lists = {name: env.get(name) or either for name in _EXEMPTIONS}
    return {
        name: hosts if _exempts(hosts) else f"{hosts},{_LOOPBACK}".lstrip(",")
        for name, hosts in lists.items()
    }


def _managed(config: Path) -> list[Settings]:
    """The first file is Claude's copy of what the organization's server last sent."""
    found = [
        _read(config / "remote-settings.json"),
        *map(_read, managed_preferences.files(MAC_DOMAIN)),
    ]
    for folder in map(Path, MANAGED_FOLDERS):
        merged = _read(folder / "managed-settings.json")
        for path in sorted(folder.glob("managed-settings.d/*.json")):
            found.append({"env": merged.get("env")})  # which Claude merges name by name
            merged |= _read(path)
        found.append(merged)
    return found


def _own(command: list[str], config: Path, cwd: Path) -> Iterator[Settings]:
    yield _read(config / "settings.json")
    for folder in (cwd, *cwd.parents):
        yield from (
            _read(folder / ".claude" / name) for name in ("settings.json", "settings.local.json")
        )
    for flag, *values in arguments.flags(command[1:], ()):
        name, _, joined = flag.partition("=")
        if name == "--settings" and (value := joined or "".join(values)):
            yield _parse(value) if value.lstrip().startswith("{") else _read(cwd / value)


def _read(path: Path) -> Settings:
    """Empty for a file that Claude could not use either."""
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST:
            return {}
        if path.suffix == ".plist":
            return dict(plistlib.loads(path.read_bytes()))
        return _parse(path.read_bytes())
    except (OSError, ValueError, TypeError, ExpatError):
        return {}


def _parse(text: str | bytes) -> Settings:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
