"""A terminal is revoked when its session's leader exits (XNU `kern_exit.c`). Its slave is then
always readable and refuses all else (`dead_vnops.c`), and its master is at its end."""

import errno
import fcntl
import os
import select
import termios

_TIOCGSID = 0x5429
_opened = {}  # each end of a terminal that this process made: its master, and which file it is
_led = set()  # those that have had a leader


def _openpty():
    master, slave = os.openpty()
    _opened.update({fd: (master, os.fstat(fd)) for fd in (master, slave)})
    return master, slave


def _fork():
    """cooee forks to give a new terminal its leader, and does not use it until that has run."""
    _led.update(_opened.values())
    return os.fork()


def _is_revoked(fd):
    if (found := _opened.get(fd)) not in _led:
        return False
    try:
        if not os.path.samestat(os.fstat(fd), found[1]):
            return False
    except OSError:
        return False
    try:
        fcntl.ioctl(found[0], _TIOCGSID, bytes(4))
    except OSError:
        return True
    return False


def _select(readers, writers, others, timeout=None):
    revoked = list(filter(_is_revoked, readers))
    readable, *rest = select.select(readers, writers, others, 0 if revoked else timeout)
    return list({*readable, *revoked}), *rest


def _read(fd, size):
    if _is_revoked(fd) and not select.select([fd], [], [], 0)[0]:
        return b""
    return os.read(fd, size)


def _refusing(function, error):
    def call(fd, *more):
        if _is_revoked(fd):
            raise error(errno.ENOTTY, os.strerror(errno.ENOTTY))
        return function(fd, *more)

    return call


CHANGES = {
    "os": {"openpty": _openpty, "fork": _fork, "read": _read},
    "select": {"select": _select},
    "fcntl": {"ioctl": _refusing(fcntl.ioctl, OSError)},
    "termios": {
        name: _refusing(getattr(termios, name), termios.error) for name in ("tcgetattr", "tcflush")
    },
}
