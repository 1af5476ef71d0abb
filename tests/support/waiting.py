"""How long a test waits, and how it waits for what no event announces."""

import os
import time

WAIT = float(os.environ.get("COOEE_TEST_WAIT", 40))
# Nothing announces a new file, or the text of a screen that never rests. A wait that looked only
# after events would then hang whenever the last event happened to come first.
LOOK_AGAIN = 0.5


def until(condition, next_event):
    """The first true value of `condition`, or its last false one after WAIT.

    `next_event(seconds)` returns at the next event, or when the seconds have passed.
    """
    deadline = time.monotonic() + WAIT
    while not (value := condition()) and time.monotonic() < deadline:
        next_event(LOOK_AGAIN)
    return value
