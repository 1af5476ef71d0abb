"""Starting, attaching to and answering a session on this machine, as a person would."""

import os
import select
import signal
import sys
import time
from collections.abc import Iterator

from cooee.cli.scratch import throwaway_home
from cooee.client.api import Client
from cooee.core.errors import CooeeError
from cooee.system import terminal

_WAIT = 20.0
_SCRIPT = (
    r"echo ready; read word; printf 'typed %s\n\033]2;phux-ask:Go on?\007' $word; "
    "read answer; echo answered $answer"
)


def run() -> Iterator[str]:
    """Each step that has worked."""
    with throwaway_home("cooee-self-test-") as home:
        client = Client(home)
        session = client.start(["sh", "-c", _SCRIPT], cwd=home)["id"]
        yield "started a session"
        argv = [sys.executable, "-P", "-m", "cooee", "attach", session]
        pid, master, slave = terminal.spawn(
            argv, home, {**os.environ, "COOEE_HOME": home}, (80, 24)
        )
        try:
            _expect(master, "ready")
            os.write(master, b"hello\r")
            _expect(master, "typed hello")
            yield "attached to it, and typed"
            client.wait(session, "waiting", timeout=_WAIT)
            client.answer(client.asks()[0]["id"], "yes")
            _expect(master, "answered yes")
            client.wait(session, "done", timeout=_WAIT)
            yield "answered its ask, and saw it end"
        finally:
            os.kill(pid, signal.SIGKILL)
            for fd in (master, slave):
                os.close(fd)
            os.waitpid(pid, 0)


def _expect(master: int, text: str) -> None:
    seen, deadline = b"", time.monotonic() + _WAIT
    while text.encode() not in seen:
        ready = select.select([master], [], [], max(0, deadline - time.monotonic()))[0]
        # On macOS the terminal ends with its program, and is readable for ever after.
        if not (data := ready and os.read(master, 4096)):
            raise CooeeError(f"the attached terminal never showed {text!r}, but {seen[-200:]!r}")
        seen += data
