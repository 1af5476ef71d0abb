"""Listing other machines' sessions, through a real sshd."""

import contextlib
import subprocess
from pathlib import Path

from bench.fleet import FULL_SCREEN
from bench.report import Row, interleaved
from bench.rig import COOEE, rig, timed
from tests.support.sshd import Sshd

HOSTS, EACH = 10, 20


def hosts(laptop):
    def ls(of):
        return 1000 * timed(
            lambda: subprocess.run([COOEE, "ls"], env=of.env, capture_output=True, check=True)
        )

    with contextlib.ExitStack() as stack:
        local = stack.enter_context(rig())
        for number in range(HOSTS):
            box = stack.enter_context(rig())
            for _ in range(EACH):
                box.start(FULL_SCREEN)
                local.start(FULL_SCREEN)
            sshd = stack.enter_context(contextlib.closing(Sshd(Path(box.folder), box.env)))
            laptop.client.call("host/add", name=f"box{number}", ssh=sshd.arguments(), command=COOEE)
            stack.callback(laptop.client.call, "host/remove", name=f"box{number}")
        assert len(laptop.client.sessions()) == len(local.client.sessions()) == HOSTS * EACH
        ours, theirs = interleaved(31, lambda: ls(laptop), lambda: ls(local))
    yield Row("`cooee ls`, 10 hosts of 20 sessions", ours, "200 local ones", theirs, "ms", 2.0)
