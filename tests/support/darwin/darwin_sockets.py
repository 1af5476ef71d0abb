"""Local sockets: who is at the other end, and terminals that are sent over one."""

import errno
import os
import select
import socket
import struct

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2
_getsockopt = socket.socket.getsockopt


def _option(self, level, name, *size):
    if self.family != socket.AF_UNIX or (level, name) != (_SOL_LOCAL, _LOCAL_PEERPID):
        return _getsockopt(self, level, name, *size)
    (poll := select.poll()).register(self, select.POLLHUP)
    if poll.poll(0):  # XNU `uipc_usrreq.c` forgets a peer that has closed
        raise OSError(errno.ENOTCONN, os.strerror(errno.ENOTCONN))
    return struct.unpack("3i", _getsockopt(self, socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def _send_fds(connection, buffers, fds):
    """A descriptor of /dev/tty means the terminal of whoever uses it, and a holder has none
    (XNU `tty_tty.c`). So it gets one that has hung up."""
    if os.fstat(fds[0]).st_rdev == os.stat("/dev/tty").st_rdev:
        master, slave = os.openpty()
        os.close(master)
        os.set_blocking(slave, False)
        fds = [slave]
    return socket.send_fds(connection, buffers, fds)


socket.socket.getsockopt = _option  # on the class, since asyncio makes the daemon's sockets
CHANGES = {"socket": {"send_fds": _send_fds}}
