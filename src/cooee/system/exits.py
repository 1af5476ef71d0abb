"""Hearing of another process's end. Codex's launcher gets a copy, so this imports no more."""

import contextlib
import os
import select
import sys


def exit_descriptor(pid: int, stack: contextlib.ExitStack) -> int:
    """One that turns readable when the process ends."""
    if sys.platform == "darwin":
        queue = stack.enter_context(contextlib.closing(select.kqueue()))
        queue.control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0)
        return queue.fileno()
    fd = os.pidfd_open(pid)
    stack.callback(os.close, fd)
    return fd
