"""Knowing that an agent's sandbox is why a command cannot reach or start the daemon."""

import errno
from collections.abc import Mapping

from cooee.core.errors import UNAVAILABLE, CooeeError

# Neither comes of a file's ordinary permissions, which give EACCES.
_REFUSALS = errno.EPERM, errno.EROFS
_MARKS = {
    "CODEX_SANDBOX": "Codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "Codex",
    "CODEX_THREAD_ID": "Codex",
    "CLAUDECODE": "Claude Code",
}


def blame(error: OSError, env: Mapping[str, str]) -> None:
    """Raises if `error` is a sandbox's refusal. An agent reads this, so it says what to do."""
    agent = next((agent for name, agent in _MARKS.items() if env.get(name)), None)
    if agent and error.errno in _REFUSALS:
        raise CooeeError(
            f"{agent}'s sandbox keeps this command from cooee's daemon ({error.strerror}); "
            "ask the person to approve it outside the sandbox",
            UNAVAILABLE,
        ) from None
