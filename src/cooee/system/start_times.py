"""Whether the process that has a pid is the one that an agent wrote down, with its start time."""

import calendar
import email.utils
import sys
from collections.abc import Mapping

from cooee.core.model import Process
from cooee.system import processes


def agrees(process: Process, written: str, env: Mapping[str, str]) -> bool:
    """`written` is a date, or Linux's ticks since the boot. In doubt, it agrees."""
    if written.isdecimal() and sys.platform == "linux":
        return float(written) == process.started
    return not email.utils.parsedate(written) or agrees_with_date(process, written, env)


def agrees_with_date(process: Process, written: str, env: Mapping[str, str]) -> bool:
    """`ps` prints local time, and `written` may be in another time zone."""
    if not (started := processes.start_time_as_ps_prints_it(process.pid, env)):
        return True
    first, second = (email.utils.parsedate(each) for each in (started, written))
    if not (first and second):
        return False
    seconds = abs(calendar.timegm(first) - calendar.timegm(second))
    return seconds % 900 == 0 and seconds <= 26 * 3600
