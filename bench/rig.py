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

from cooee import Client
from cooee.client.connection import stop_daemon
from cooee.system import terminal
from cooee.system.paths import Paths

COOEE = str(Path(sys.executable).parent / "cooee")
SIZE = 120, 40


class Rig:
    def __init__(self, folder):
        self.folder = folder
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
