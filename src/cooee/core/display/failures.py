"""A failure in plain words."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import FailureKind

CAUSES: dict[FailureKind, str] = {
    "usage_limit": "The usage limit is reached",
    "rate_limit": "The provider is refusing so many requests",
    "outage": "The model cannot be reached",
    "login": "It is not logged in",
    "context": "The conversation is too long for the model",
    "other": "The turn failed",
}
_DAY = 20 * 3600  # within which the hour alone leaves no doubt


def goes_on_at(retry_at: float) -> str:
    """In the reader's own time zone, so a front end calls this, and not the daemon."""
    form = "%H:%M" if retry_at - time.time() < _DAY else "%a %b %d %H:%M"
    return f"goes on at {time.strftime(form, time.localtime(retry_at))}"
