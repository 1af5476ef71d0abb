"""A real sshd on loopback with throwaway keys, behind a cable that a test can cut."""

import contextlib
import getpass
import os
import select
import shutil
import socket
import subprocess
import threading
import time

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


class Sshd:
    def __init__(self, folder, env):
        """`env` is laid over that of each login, so that no real home is used."""
        self.folder = folder
        for name in ("host", "client"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / name], check=True
            )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        variables = " ".join(f'"{name}={value}"' for name, value in env.items())
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/client.pub\nStrictModes no\nPermitUserRC no\nUsePAM yes\n"
            f"PrintLastLog no\nLogLevel INFO\nMaxStartups 100\nSetEnv {variables}\n"
        )
        (folder / "known_hosts").write_text("box " + (folder / "host.pub").read_text())
        (folder / "ssh_config").write_text(
            f"HostName 127.0.0.1\nUser {getpass.getuser()}\nHostKeyAlias box\nIdentityAgent none\n"
            f"IdentityFile {folder}/client\nIdentitiesOnly yes\nGlobalKnownHostsFile /dev/null\n"
            f"UserKnownHostsFile {folder}/known_hosts\n"
            "KexAlgorithms curve25519-sha256\n"  # the default takes 0.2 s of CPU for each login
        )
        argv = [SSHD, "-D", "-e", "-f", folder / "sshd_config"]
        self._process = subprocess.Popen(argv, stderr=subprocess.PIPE, env={})
        assert b"listening" in (told := self._process.stderr.readline()), told
        threading.Thread(target=self._process.stderr.read, daemon=True).start()

    def arguments(self, port=None):
        return ["-F", str(self.folder / "ssh_config"), "-p", str(port or self.port), "box"]

    def close(self):
        self._process.terminate()
        self._process.wait()


class Cable:
    def __init__(self, port):
        self.plugged, self.deaf = True, False  # while it is deaf, no reply gets back
        self.latency = 0  # seconds, each way
        self._target, self._ends = port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near):
        with contextlib.suppress(OSError), near, socket.socket() as far:
            self._ends.append(near)
            if self.plugged:
                far.connect(("127.0.0.1", self._target))
            while self.plugged and (
                data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16)
            ):
                time.sleep(self.latency)
                if source is near or not self.deaf:
                    (far if source is near else near).sendall(data)

    def cut(self, for_good=True):
        self.plugged, self.deaf, ends, self._ends = not for_good, False, self._ends, []
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def unavailable():
    if not SSHD:
        return "there is no sshd; install openssh-server"
    if not os.environ.get("COOEE_TEST_ISOLATED") or os.stat("/").st_uid != os.getuid():
        return "sshd runs only under scripts/isolate, as root"
    return None
