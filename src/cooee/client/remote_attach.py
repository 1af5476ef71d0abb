"""Attaching to another machine's session, by giving this terminal to ssh."""

import os
import subprocess

from cooee.client import tmux_clipboard
from cooee.core.errors import CooeeError
from cooee.holder.scanner import COPY, Scanner


def run_ssh(argv: list[str], cwd: str, copies: bool) -> int:
    """Its exit status. With `copies`, its output passes through here, since the client on the
    other machine cannot reach this tmux. Keys go straight to ssh either way."""
    try:
        ssh = subprocess.Popen(argv, cwd=cwd, stdout=subprocess.PIPE if copies else None)
    except OSError as error:
        raise CooeeError(f"cannot run ssh: {error.strerror}") from None
    with ssh:
        try:
            if ssh.stdout:
                _pass_output(ssh.stdout.fileno())
            return ssh.wait()
        except BaseException:
            ssh.kill()
            raise


def _pass_output(fd: int) -> None:
    scanner = Scanner()
    with open(1, "wb", closefd=False) as out:
        while data := os.read(fd, 1 << 16):
            out.write(data)
            out.flush()
            if copied := [each for each in scanner.feed(data) if each.startswith(COPY)]:
                tmux_clipboard.copy(copied[-1])
