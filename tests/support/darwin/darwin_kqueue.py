"""kqueue, for processes. It tells that one has forked or exited, but not who the child is.

Linux tells of no fork, so a thread looks every few milliseconds.
"""

import _thread
import errno
import os
import select
import time

_FILTER_PROC, _EXIT, _FORK = -5, 0x80000000, 0x40000000
_LOOK = 0.005


def status(pid):
    """The fields of /proc/PID/stat from the state on. None once it has exited."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    return fields if fields and fields[0] not in b"ZX" else None


def children(pid):
    found = set()
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as file:
                found.update(map(int, file.read().split()))
    except OSError:
        pass
    return found


def _offspring(pid):
    """The page faults of its past children show one that came and went between two looks."""
    return children(pid), (fields := status(pid)) and fields[8]


class _Event:
    def __init__(self, ident, filter, flags=1, fflags=0):
        assert filter == _FILTER_PROC
        self.ident, self.fflags = ident, fflags


class _Queue:
    def __init__(self):
        self._ready = select.epoll()
        self._forked = os.eventfd(0)
        self._ready.register(self._forked, select.EPOLLIN)
        self._exits, self._forks, self._pending = {}, {}, set()
        self._lock, self._looking = _thread.allocate_lock(), False

    def fileno(self):
        return self._ready.fileno()

    def close(self):
        self._looking = False
        self._ready.close()
        for fd in (self._forked, *self._exits):
            os.close(fd)

    def control(self, changes, count, timeout=None):
        with self._lock:
            for change in changes or ():
                self._add(change.ident, change.fflags)
            assert not count or timeout == 0
            return self._take() if count else []

    def _add(self, pid, wanted):
        if not status(pid):
            raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))
        self._exits[fd := os.pidfd_open(pid)] = pid
        self._ready.register(fd, select.EPOLLIN)
        if wanted & _FORK:
            self._forks[pid] = _offspring(pid)
            if not self._looking:
                self._looking = True
                _thread.start_new_thread(self._look_for_forks, ())

    def _look_for_forks(self):
        while self._looking:
            with self._lock:
                for pid, before in self._forks.items():
                    if (now := _offspring(pid)) != before:
                        self._forks[pid] = now
                        self._pending.add(pid)
                        os.eventfd_write(self._forked, 1)
            time.sleep(_LOOK)

    def _take(self):
        found = dict.fromkeys(self._pending, _FORK)
        self._pending.clear()
        for fd, _ in self._ready.poll(0):
            if fd == self._forked:
                os.eventfd_read(fd)
                continue
            self._ready.unregister(fd)
            os.close(fd)
            self._forks.pop(pid := self._exits.pop(fd), None)
            found[pid] = found.get(pid, 0) | _EXIT
        return [_Event(pid, _FILTER_PROC, fflags=flags) for pid, flags in found.items()]


CHANGES = {
    "select": {
        "kqueue": _Queue,
        "kevent": _Event,
        "KQ_FILTER_PROC": _FILTER_PROC,
        "KQ_NOTE_EXIT": _EXIT,
        "KQ_NOTE_FORK": _FORK,
    }
}
