"""Knowing, watching and ending other processes."""

import asyncio
import contextlib
import functools
import glob
import itertools
import os
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping

import psutil

from cooee.core.model import Process
from cooee.system import orphans, process_tags
from cooee.system.exits import exit_descriptor
from cooee.system.threads import give_way

_ROUNDS = 3
_NO_SUCH_PID = 1 << 22
# On macOS psutil raises the other two, for a process that exits while it is read.
_UNREADABLE = psutil.Error, OSError, SystemError
STOP_GRACE = 5.0  # between SIGTERM and SIGKILL: enough for an agent's closing hooks


@functools.cache
def _boot() -> str:
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read(8)
    except OSError:
        return ""


def _stat_fields(pid: int) -> list[bytes]:
    """Those after its name, which may hold any character. Linux only."""
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return file.read(4096).rpartition(b")")[2].split()


def identify(pid: int) -> Process | None:
    """The process that has this pid now, unless it has ended."""
    give_way()
    try:
        if sys.platform == "linux":
            # Ticks since boot. psutil's start time moves when the clock is set.
            fields = _stat_fields(pid)
            return None if fields[0] in b"ZX" else Process(pid, float(fields[19]), _boot())
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # The kernel's own figure. psutil shifts its public one whenever the clock is set.
        return Process(pid, process._proc.create_time(monotonic=True))  # type: ignore[attr-defined, unused-ignore]
    except (OSError, IndexError, psutil.Error):
        return None


def start_time_as_ps_prints_it(pid: int, env: Mapping[str, str]) -> str:
    """In the time zone of `env`. Empty where there is no `ps`."""
    kept = {name: env[name] for name in ("PATH", "TZ") if name in env}
    try:
        argv = ["ps", "-o", "lstart=", "-p", str(pid)]
        done = subprocess.run(argv, env={**kept, "LC_ALL": "C"}, capture_output=True, text=True)
    except OSError:
        return ""
    return done.stdout.strip()


def alive(process: Process) -> bool:
    return identify(process.pid) == process


def is_stopped(pid: int) -> bool:
    """By a signal, such as SIGSTOP."""
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    except psutil.Error:
        return False


def of_this_boot(process: Process) -> bool:
    return process.boot == _boot() if process.boot else process.started >= psutil.boot_time()


def send(process: Process, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if alive(process):
            os.kill(process.pid, number)


def peer_pid(connection: socket.socket) -> int:
    """0 if the peer is in a process namespace that we cannot see."""
    if sys.platform == "darwin":
        sol_local, local_peerpid = 0, 2
        try:
            return connection.getsockopt(sol_local, local_peerpid)
        except OSError:  # it has closed already, so it is served as one that has exited
            return _NO_SUCH_PID
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("3i", credentials)[0])


def peer_reads(connection: socket.socket) -> bool:
    """After the end of its input: whether the peer only finished writing, as `nc` does."""
    try:
        os.write(connection.fileno(), b"")
    except BlockingIOError:
        return True
    except OSError:
        return False
    return True


def ancestors(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError, IndexError, psutil.Error):
        while pid > 1 and (pid := _parent(pid)) not in found:
            found.append(pid)
    return found


def _parent(pid: int) -> int:
    """Each call to the daemon asks, on its loop, and psutil would read the file three times."""
    return int(_stat_fields(pid)[1]) if sys.platform == "linux" else psutil.Process(pid).ppid()


def environment(pid: int) -> dict[str, str]:
    try:
        return psutil.Process(pid).environ()
    except _UNREADABLE:
        return {}


def hides_environment(pid: int) -> bool:
    """macOS shows none for Apple's own programs, such as `sh` and `nc`."""
    return sys.platform == "darwin" and not environment(pid)


def arguments(pid: int) -> list[str]:
    give_way()
    try:
        return psutil.Process(pid).cmdline()
    except _UNREADABLE:
        return []


def command_line(process: Process) -> str:
    return " ".join(arguments(process.pid))


def folder(pid: int) -> str:
    try:
        return psutil.Process(pid).cwd()
    except _UNREADABLE:
        return ""


def children(parent: Process) -> list[Process]:
    return [found for pid in _child_pids(parent.pid) if alive(parent) and (found := identify(pid))]


def descendants(pid: int) -> list[Process]:
    return families(filter(None, map(identify, _child_pids(pid))))


def families(roots: Iterable[Process], spare: Container[int] = ()) -> list[Process]:
    """`roots` and all below them, but for those in `spare` and all below those."""
    found = [each for each in dict.fromkeys(roots) if each.pid not in spare]
    seen = set(found)
    for parent in found:
        fresh = [each for each in children(parent) if each not in seen and each.pid not in spare]
        seen.update(fresh)
        found += fresh
    return found


def _child_pids(pid: int) -> list[int]:
    if sys.platform == "darwin":
        from cooee.system import darwin

        return darwin.children(pid)
    found: list[int] = []
    if not os.path.exists("/proc/thread-self/children"):  # psutil reads every process to find them
        with contextlib.suppress(psutil.Error):
            found += (child.pid for child in psutil.Process(pid).children())
    for path in glob.glob(f"/proc/{pid}/task/*/children"):
        with contextlib.suppress(OSError), open(path) as file:
            found += map(int, file.read().split())
    return found


def _has_variable(pid: int, name: str, value: str) -> bool:
    give_way()
    if sys.platform == "linux":  # few have it, and searching is much quicker than parsing
        try:
            with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:
                if os.fsencode(f"{name}={value}") not in file.read():
                    return False
        except OSError:
            return False
    return environment(pid).get(name) == value


def marked(mark: str, value: str) -> list[Process]:
    pids = (
        pid
        for pid in psutil.pids()
        if process_tags.has(pid, mark, value) or _has_variable(pid, mark, value)
    )
    return list(filter(None, map(identify, pids)))


def left_by(folder: str) -> list[Process]:
    """The `orphans` of the session or job that has this folder. Only macOS needs them."""
    return [
        process
        for pid, started in orphans.recorded(folder)
        if (process := identify(pid)) and abs(process.started - started) < 0.001
    ]


def with_arguments(fits: Callable[[list[str]], object]) -> list[Process]:
    """The user's own processes whose command line fits."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            if fits(arguments(pid)) and psutil.Process(pid).uids().real == os.getuid():
                found.append(identify(pid))
    return list(filter(None, found))


def lock_owner(path: str, program: str) -> int:
    """The pid that has an exclusive `flock` on this file, or 0. macOS does not say, so there it is
    the only process that has the file open and whose name begins with `program`."""
    if sys.platform == "darwin":
        found = [pid for pid in psutil.pids() if _is_named(pid, program) and _opened_as(pid, path)]
        return found[0] if len(found) == 1 else 0
    with contextlib.suppress(OSError), open("/proc/locks") as locks:
        for line in locks:
            match line.split():
                case [_, "FLOCK", _, "WRITE", pid, place, *_] if place.endswith(
                    f":{os.stat(path).st_ino}"
                ):
                    return max(0, int(pid))
    return 0


def writing_to(path: str, under: Process | None) -> list[Process]:
    """The descendants of `under` whose standard output or error is that file."""
    below = descendants(under.pid) if under else []
    return [each for each in below if _opened_as(each.pid, path) & {1, 2}]


def _is_named(pid: int, beginning: str) -> bool:
    try:
        return psutil.Process(pid).name().startswith(beginning)
    except _UNREADABLE:
        return False


def _opened_as(pid: int, path: str) -> set[int]:
    """Its descriptors of that file."""
    try:
        real = os.path.realpath(path)
        return {each.fd for each in psutil.Process(pid).open_files() if each.path == real}
    except _UNREADABLE:
        return set()


async def wait_for_exit(process: Process) -> None:
    with contextlib.ExitStack() as stack:
        try:
            fd = exit_descriptor(process.pid, stack)
        except (OSError, AttributeError):  # it is gone, or the kernel is older than Linux 5.3
            while alive(process):
                await asyncio.sleep(0.5)
            return
        if alive(process):
            loop, ended = asyncio.get_running_loop(), asyncio.Event()
            loop.add_reader(fd, ended.set)
            stack.callback(loop.remove_reader, fd)
            await ended.wait()


async def end(processes: Iterable[Process]) -> None:
    """SIGTERM, then SIGKILL for any that stay."""
    remaining = list(processes)
    for number in (signal.SIGTERM, signal.SIGKILL):
        if not remaining:
            return
        # Each look at a process reads a file, and there may be hundreds.
        remaining = await asyncio.to_thread(_send_all, remaining, number)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(STOP_GRACE):
                while remaining:
                    await wait_for_exit(remaining[-1])
                    remaining = await asyncio.to_thread(_up_to_last_alive, remaining[:-1])


def _up_to_last_alive(processes: list[Process]) -> list[Process]:
    return list(itertools.dropwhile(lambda each: not alive(each), processes[::-1]))[::-1]


def _send_all(processes: list[Process], number: int) -> list[Process]:
    """Those that were alive."""
    found = []
    for process in filter(alive, processes):
        found.append(process)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, number)
            os.kill(process.pid, signal.SIGCONT)  # one that is suspended would not see it
    return found


async def end_all(find: Callable[[], Awaitable[list[Process]]]) -> None:
    """Looks again after each round, since a process may start another as it goes."""
    for _ in range(_ROUNDS):
        if not (found := await find()):
            return
        await end(found)
