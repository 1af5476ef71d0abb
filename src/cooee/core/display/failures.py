"""When a failed turn goes on, in words."""

import time

_DAY = 20 * 3600  # within which the hour alone leaves no doubt


def goes_on_at(retry_at: float) -> str:
    return f"goes on at {time_of_day(retry_at)}"


def time_of_day(moment: float) -> str:
    """In the reader's own time zone, so a front end calls this, and not the daemon."""
    form = "%H:%M" if moment - time.time() < _DAY else "%a %b %d %H:%M"
    return time.strftime(form, time.localtime(moment))
