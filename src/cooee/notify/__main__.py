"""Sends one batch: JSON on stdin, and a line for each message on stdout.

It is a process of its own, since these libraries are large, and block.
"""

import gc
import os
import signal
import sys

import msgspec

from cooee.notify.message import Batch, Outcome

_PATIENCE = 45  # for one message


def main() -> None:
    batch = msgspec.json.decode(sys.stdin.buffer.read(), type=Batch)
    if batch.url.lower().startswith("desktop:"):
        from cooee.notify.desktop import send
    elif batch.url:
        from cooee.notify.services import send
    else:
        from cooee.notify.push import send
    outcome = Outcome()
    for message in batch.messages:
        signal.alarm(_PATIENCE)
        try:
            outcome = outcome if outcome.retry_after else send(batch, message)
        except Exception as error:  # noqa: BLE001 (its text may hold the target's secret address)
            outcome = Outcome(f"the sender failed with {type(error).__name__}")
        os.write(1, msgspec.json.encode(outcome) + b"\n")


if __name__ == "__main__":
    # What the libraries' imports make lives until the exit, so searching it for garbage is waste.
    gc.disable()
    main()
    gc.freeze()
