"""The sandbox and approval policy of a session whose terminal UI resumes a thread.

Such a terminal UI takes no permission flags, so they become the server's defaults. Codex falls back
on those for a resumed `workspace-write` thread that has no named profile, and `/new` asks for what
`config.toml` says. Either could be wider than what the person had.
"""

import json

from msgspec import Struct

from cooee.agents.codex import flags
from cooee.agents.codex.rollouts import Permissions

_NARROWEST_FIRST = {
    "sandbox": ["read-only", "workspace-write", "danger-full-access"],
    "approvalPolicy": ["untrusted", "on-request", "on-failure", "never"],
}
# The parameters of `thread/start` that would outrank each key of the server's configuration.
_OUTRANKING = {
    "sandbox_mode": ["sandbox", "permissions"],
    "default_permissions": ["sandbox", "permissions"],
    "approval_policy": ["approvalPolicy"],
}


class NewThreads(Struct, omit_defaults=True):
    """How the launcher changes the terminal UI's `thread/start`."""

    drop: list[str] = []  # parameters, so that the server's defaults count
    replace: dict[str, dict[str, str]] = {}  # by parameter, then by value


def defaults(found: flags.Arguments, saved: Permissions) -> list[str]:
    """The server's flags: those that were given, narrowed to what the thread last had."""
    given, narrower = flags.grants(found), _narrower(saved)
    values = {name: narrower.get(name, {}).get(it, it) for name, it in given.items()}
    if saved.sandbox == "workspace-write" and not saved.named:
        values.setdefault("sandbox", saved.sandbox)
    return [
        f"--config={flags.SETTINGS[name]}={json.dumps(it)}"
        for name, it in values.items()
        if not it.startswith("{")  # a table, which the server has from its own `-c`
    ]


def for_new_threads(found: flags.Arguments, saved: Permissions) -> NewThreads:
    keys = {flags.SETTINGS[name] for name in flags.grants(found)}
    keys |= {each.partition("=")[0].partition(".")[0].strip() for each in found.values("--config")}
    drop = {name for key in keys for name in _OUTRANKING.get(key, [])}
    return NewThreads(sorted(drop), _narrower(saved))


def _narrower(saved: Permissions) -> dict[str, dict[str, str]]:
    """For each setting, the thread's own value in place of each that is wider."""
    found = {}
    for name, own in (("sandbox", saved.sandbox), ("approvalPolicy", saved.approval_policy)):
        if own in (order := _NARROWEST_FIRST[name])[:-1]:
            found[name] = dict.fromkeys(order[order.index(own) + 1 :], own)
    return found
