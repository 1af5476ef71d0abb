"""Daemons forked from a process that has made their imports, which are most of a start.

Such a daemon is a process of its own and runs the same `main`. Only what /proc shows as its
command and environment differs. Those that a command or a holder starts are never forked.
"""

import contextlib
import fcntl
import functools
import gc
import json
import os
import signal
import socket
import subprocess
import sys

_DESCRIPTORS = 5  # the standard three, the lock and the ready pipe


@functools.cache
def _server():
    """It ends when this process does, since its input closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        # With no authorities to load, aiohttp's import is quicker. No test trusts a public one.
        env = {"LANG": "C.UTF-8", "SSL_CERT_FILE": os.devnull}
        process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env=env, cwd="/")
    return ours, process


def spawn(argv, env, fds):
    """Stands in for `launch._spawn_orphan`."""
    assert argv[1:] == ["-P", "-m", "cooee.daemon"] and len(fds) == _DESCRIPTORS
    socket.send_fds(_server()[0], [json.dumps(env).encode()], fds)


def close():
    if _server.cache_info().currsize:
        requests, process = _server()
        requests.close()
        process.wait()


def _reap(*_):
    """Ignoring SIGCHLD would do this too, but would hide the daemons' CPU from `time`."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_for_each_request():
    """Returns only in a child, with its environment and descriptors."""
    signal.signal(signal.SIGCHLD, _reap)
    with socket.socket(fileno=os.dup(0)) as requests:
        while True:
            request, fds, *_ = socket.recv_fds(requests, 1 << 18, _DESCRIPTORS)
            if not request:
                _reap()
                os._exit(0)
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return json.loads(request), fds
            for fd in fds:
                os.close(fd)


def _serve():
    gc.disable()
    import cooee.web.server  # noqa: F401 (which a daemon loads once the page is turned on)
    from cooee.agents import AGENTS
    from cooee.daemon.main import main

    for agent in AGENTS.values():
        agent.adapter()
    gc.freeze()
    env, fds = _fork_for_each_request()
    os.setsid()
    for target, fd in enumerate([fcntl.fcntl(fd, fcntl.F_DUPFD, len(fds)) for fd in fds]):
        os.dup2(fd, target)
    os.closerange(len(fds), 64)
    os.environ.clear()
    os.environ.update(env)
    gc.enable()
    status = main()
    gc.collect()  # asyncio logs a lost task or exception when it is collected
    os._exit(status)  # a full exit would copy each of the shared pages, only to free it


if __name__ == "__main__":
    _serve()
