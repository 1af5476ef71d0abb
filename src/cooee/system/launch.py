"""Starting the daemon, from a client or a holder.

Whoever takes the lock starts the daemon and hands the lock over, and the daemon holds it for
life. So there is never a second daemon, and only the lock's holder clears a stale socket.
"""

import contextlib
import fcntl
import os
import sys
import time

from cooee.system import process_state, process_tags
from cooee.system.paths import Paths, daemon_info, private

DAEMON_ARGUMENTS = ["-P", "-m", "cooee.daemon"]
LOCK_FD = 3
# The daemon closes this once it listens, after writing the reason if it cannot.
READY_FD = 4
_DYING = 2.0
LOG_LIMIT = 1024 * 1024
PACKAGE_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def start_daemon(paths: Paths, env: dict[str, str]) -> int | None:
    """The daemon's ready pipe, or None if the lock is taken."""
    lock = private(paths.lock, os.O_RDWR | os.O_CREAT)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        if os.path.exists(paths.log) and os.path.getsize(paths.log) > LOG_LIMIT:
            os.replace(paths.log, paths.log + ".1")
        log = private(paths.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        null = os.open(os.devnull, os.O_RDWR)
        ready, ready_end = os.pipe()
        if paths.home:
            env = {**env, "COOEE_HOME": paths.home}
        try:
            argv = [_python(paths), *DAEMON_ARGUMENTS]
            _spawn_orphan(argv, env, [null, log, log, lock, ready_end])
        finally:
            for fd in (log, null, ready_end):
                os.close(fd)
        return ready
    finally:
        os.close(lock)


def _python(paths: Paths) -> str:
    """A holder outlives its install, and then uses that of the latest daemon, named in the lock."""
    if os.path.exists(sys.executable):
        return sys.executable
    with open(paths.lock, "rb") as file:
        return os.fsdecode(file.read()) or sys.executable


def lock_is_new() -> bool:
    """For the daemon: none has yet signed this lock file, so the last may have been deleted."""
    return os.fstat(LOCK_FD).st_size == 0


def sign_lock() -> None:
    with contextlib.suppress(OSError):  # the disk is full
        os.ftruncate(LOCK_FD, os.pwrite(LOCK_FD, os.fsencode(sys.executable), 0))


def ring(paths: Paths) -> bool:
    """Has the daemon restore any socket that is missing, its holders' too. False if none hears."""
    try:
        with open(os.open(paths.bell, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as bell:
            bell.write(b".")
    except OSError:
        return False
    return True


def wait_for_daemon_exit(paths: Paths) -> None:
    """Call after asking it to stop. Another client may start the next one at any moment."""
    lock = private(paths.lock, os.O_RDWR | os.O_CREAT)
    try:
        while os.path.exists(paths.stopped):
            try:
                return fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
    finally:
        os.close(lock)


def _spawn_orphan(argv: list[str], env: dict[str, str], fds: list[int]) -> None:
    """Run a program as nobody's child, with `fds` as its descriptors from 0 up and no others."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            # Copied out of the way first, since one of them may sit where another has to go.
            for target, fd in enumerate([fcntl.fcntl(fd, fcntl.F_DUPFD, len(fds)) for fd in fds]):
                os.dup2(fd, target)
            for name in os.listdir("/dev/fd"):
                if int(name) >= len(fds):
                    os.closerange(int(name), int(name) + 1)
            os.chdir("/")
            process_tags.take(env)
            os.execve(argv[0], argv, env)
    finally:
        os._exit(0)


def wake_daemon(paths: Paths, env: dict[str, str]) -> bool:
    """Start the daemon unless it runs. False if it was stopped on purpose."""
    if os.path.exists(paths.stopped):
        return False
    _try_to_start(paths, env)
    return True


def _try_to_start(paths: Paths, env: dict[str, str]) -> bool:
    """False if the lock is taken."""
    try:
        if (ready := start_daemon(paths, env)) is None:
            return False
        os.close(ready)
    except OSError:  # its folder is gone, or the disk is full
        pass
    return True


def wake_daemon_at_exit(paths: Paths, env: dict[str, str]) -> None:
    """For a process that will not be there to try again. A daemon that was killed keeps its lock
    until its last thread has gone, and would pass for one that runs."""
    deadline = time.monotonic() + _DYING
    while not os.path.exists(paths.stopped) and time.monotonic() < deadline:
        if _try_to_start(paths, env):
            return
        pid = daemon_info(paths).get("pid")
        if not (pid and process_state.has_ended(pid)):
            return
        time.sleep(0.05)


def small_process(module: str, function: str) -> list[str]:
    """A command that calls a function in `cooee.holder` with the arguments that follow it. Without
    `site` it starts faster and smaller, and finds this package by its path."""
    call = f"from cooee.holder.{module} import {function}; {function}(*sys.argv[2:])"
    return [
        sys.executable,
        "-I",
        "-S",
        "-c",
        f"import sys; sys.path.append(sys.argv[1]); {call}",
        PACKAGE_ROOT,
    ]


def small_process_folder(argv: list[str]) -> str | None:
    """The folder that a holder or keeper was given, if `argv` is that of one."""
    return argv[6] if len(argv) > 6 and "from cooee.holder." in argv[4] else None
