import socket

import pytest

from cooee.system.poller import READ, WRITE, Selecting, poller


@pytest.mark.parametrize("make", [poller, Selecting])
def test_both_pollers_report_the_same(make):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        it, fd = make(), ours.fileno()
        it.register(fd, READ)
        assert it.poll(0) == []
        it.modify(fd, READ | WRITE)
        assert it.poll(None) == [(fd, WRITE)]
        theirs.send(b".")
        assert it.poll(None) == [(fd, READ | WRITE)]
        it.modify(fd, READ)
        assert it.poll(None) == [(fd, READ)]
        it.unregister(fd)
        assert it.poll(0) == []
