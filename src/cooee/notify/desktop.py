"""`desktop://`. Apprise's own desktop URLs need libraries that pip does not bring."""

import subprocess

from cooee.notify.message import Batch, Message, Outcome
from cooee.system import desktop


def send(batch: Batch, message: Message) -> Outcome:
    argv = desktop.command(message.title, message.body)
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return Outcome(f"there is no {argv[0]}; install it", final=True)
    told = done.stderr.decode(errors="replace").strip()[:200]
    return Outcome(f"{argv[0]} failed: {told}" if done.returncode else None)
