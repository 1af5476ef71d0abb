"""Long work in a thread, which stands still while the event loop has work of its own.

Threads share the interpreter. The loop gives that up at each system call, dozens of times for one
ask, and a busy thread would make it wait at every one.
"""

import contextlib
import os
import selectors
import shutil
import threading

_LONGEST_WAIT = 0.005  # so that work also ends on a loop that never rests
_resting = threading.Event()
_resting.set()


class Selector(selectors.DefaultSelector):
    """For the main thread's loop. It tells `give_way` when that has nothing to do."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            _resting.set()
        try:
            return super().select(timeout)
        finally:
            _resting.clear()

    def close(self) -> None:
        _resting.set()
        super().close()


def give_way() -> None:
    """Call between the short steps of long work. In the loop's own thread it does nothing."""
    if _resting.is_set() or threading.current_thread() is threading.main_thread():
        return
    if not _resting.wait(_LONGEST_WAIT):
        _resting.set()  # until the loop's next turn


def delete_tree(top: str) -> None:
    """As much as can be deleted. It follows no link."""
    folders = [] if os.path.islink(top) else [top]
    for folder in folders:  # `rmtree` cannot give way, so it is left only the empty folders
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                give_way()
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    os.unlink(entry.path)
    shutil.rmtree(top, ignore_errors=True)
