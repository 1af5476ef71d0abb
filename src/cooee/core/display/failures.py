"""When a failed turn goes on, in words."""

import time

_DAY = 20 * 3600  # within which the hour alone leaves no doubt


def goes_on_at(retry_at: float) -> str:
    """In the reader's own time zone, so a front end calls this, and not the daemon."""
    form = "%H:%M" if retry_at - time.time() < _DAY else "%a %b %d %H:%M"
    return f"goes on at {time.strftime(form, time.localtime(retry_at))}"
