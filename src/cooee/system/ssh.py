"""Running cooee on another machine through the user's own ssh. No option here touches how a host
key is checked: with nobody to ask, an unknown one is refused."""

import re
import shlex
from collections.abc import Sequence

BRIDGE = 1  # the version of what two daemons say to each other
HELLO = "cooee-bridge"  # begins the bridge's first line; a login may print anything before it
DETACHED, LEFT = 250, 251  # exit statuses of an attach from another machine
FAILED = 255  # ssh's own

_ALWAYS = "ServerAliveInterval=10", "ServerAliveCountMax=3", "RemoteCommand=none"
# A link that lasts for weeks must not hold the user's forwarded ports, nor be their shared master.
_UNATTENDED = "BatchMode=yes", "ConnectTimeout=15", "ClearAllForwardings=yes", "ControlMaster=no"
# Where installers put it, which a shell that is no login shell may not have on its PATH.
_SEARCH = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin" exec cooee "$@"'


def argv(arguments: Sequence[str], command: str, words: Sequence[str], terminal: bool) -> list[str]:
    """`command` is the path of cooee there, or empty to look for it."""
    options = (*_ALWAYS, *(("LogLevel=ERROR",) if terminal else _UNATTENDED))
    if command:
        home, _, rest = command.partition("/") if command.startswith("~/") else ("", "", command)
        program = f"{home and '~/'}{shlex.quote(rest)}"
    else:
        program = shlex.join(["sh", "-c", _SEARCH, "cooee"])
    return [
        *("ssh", "-t" if terminal else "-T", "-e", "none"),
        *(f"-o{option}" for option in options),
        *arguments,
        f"{program} {shlex.join(words)}",
    ]


def diagnose(arguments: Sequence[str], status: int | None, stderr: str, was_up: bool) -> str:
    """Why a link did not come up or has ended, and what to do."""
    by_hand = f"`{shlex.join(['ssh', *arguments])}`"
    last = next((line for line in reversed(stderr.splitlines()) if line.strip()), "")[:200]
    if status in (126, 127):
        return "cooee is not found there; install it, or add the host with --command PATH"
    if "no command 'bridge'" in stderr:
        return "its cooee is too old to be a host; upgrade it"
    if "IDENTIFICATION HAS CHANGED" in stderr:
        return f"its host key has changed; run {by_hand} to see ssh's warning"
    if "Host key verification failed" in stderr:
        return f"its host key is not known; run {by_hand} once, and check the key"
    if re.search(r"Permission denied \(.*(password|keyboard-interactive)", stderr):
        return "it wants a password, which cooee never asks for; set up a key with ssh-copy-id"
    if "Permission denied (" in stderr:
        return "it refused your keys; if yours has a passphrase, load it with ssh-add"
    if last.startswith(("usage:", " ")) or "contains invalid characters" in last:
        return f"ssh needs its options and one destination, such as me@box; try {by_hand}"
    if not was_up and status not in (FAILED, None) and not last.startswith("cooee: "):
        return "what ran there is not cooee; check --command, and give ssh no command of your own"
    return last.removeprefix("cooee: ") or "the connection has ended"
