"""A throwaway cooee and tmux, and a bare terminal to measure from."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from cooee import Client, CooeeError
from cooee.client.connection import stop_daemon
from cooee.core import errors
from cooee.system import terminal
from cooee.system.paths import Paths

COOEE = str(Path(sys.executable).parent / "cooee")
SIZE = 120, 40


class Rig:
    def __init__(self, folder):
        self.folder, self.afterword = folder, []  # lines to print below the table
        self.paths = Paths(f"{folder}/home")
        self.client = Client(self.paths.home)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "COOEE_HOME": self.paths.home,
            "TERM": "xterm-256color",
            "LC_ALL": "C.UTF-8",
        }
        self.tmux = ["tmux", "-f", "/dev/null", "-S", f"{folder}/tmux"]

    def start(self, script, **options):
        return self.client.start(
            ["sh", "-c", script], **{"cwd": self.folder, "env": self.env, **options}
        )

    def call_through_kills(self, method, **params):
        params.setdefault("request_id", os.urandom(8).hex())  # the same for each of the tries
        while True:
            try:
                return self.client.call(method, **params)
            except CooeeError as error:
                if error.code != errors.UNAVAILABLE:
                    raise

    def command(self, host, script):
        """What runs `script` attached, under "cooee", "tmux" or "bare"."""
        lead = {"cooee": [COOEE, "run", "--attach", "--"], "tmux": [*self.tmux, "new"], "bare": []}
        return [*lead[host], "sh", "-c", script]

    @contextlib.contextmanager
    def terminal(self, argv):
        pid, master, slave = terminal.spawn(argv, self.folder, self.env, SIZE)
        try:
            yield Terminal(pid, master)
        finally:
            os.kill(pid, signal.SIGKILL)
            for fd in (master, slave):
                os.close(fd)
            os.waitpid(pid, 0)

    def clear(self):
        with ThreadPoolExecutor(8) as pool:
            list(
                pool.map(
                    self.client.remove, [each["id"] for each in self.client.sessions(all=True)]
                )
            )
        subprocess.run([*self.tmux, "kill-server"], capture_output=True, check=False)
        Path(self.tmux[-1]).unlink(missing_ok=True)


class Terminal:
    def __init__(self, pid, fd):
        self.pid, self.fd = pid, fd

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, text, timeout=120):
        token, tail, deadline = text.encode(), b"", time.monotonic() + timeout
        while token not in tail:
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{text!r} never came")
            tail = tail[-len(token) :] + os.read(self.fd, 65536)

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 65536)


@contextlib.contextmanager
def rig():
    with tempfile.TemporaryDirectory(prefix="cooee-bench-") as folder:
        made = Rig(folder)
        subprocess.run([COOEE, "daemon", "start"], env=made.env, check=True, capture_output=True)
        try:
            yield made
        finally:
            made.clear()
            stop_daemon(made.paths)
            shutil.rmtree(made.paths.sockets)


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def pss(pid):
    return psutil.Process(pid).memory_full_info().pss / 2**20


def _scheduled(pids):
    """Linux's own count for each thread: nanoseconds on a core, waiting, and times run."""
    paths = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return [list(map(int, path.read_text().split())) for path in paths]


def cpu_seconds(pids):
    return sum(each[0] for each in _scheduled(pids)) / 1e9


def wake_ups(pids):
    return sum(each[2] for each in _scheduled(pids))
