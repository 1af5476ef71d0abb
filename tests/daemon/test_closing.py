"""A process of the daemon's own ends quietly with it."""

import asyncio
import gc
import os
import sys
import threading

import psutil
import pytest

from cooee.daemon.hosts.link import Link
from cooee.daemon.review.highlighter import Highlighter
from cooee.daemon.review.worker import Task
from cooee.system import ssh


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_ssh_that_outlasts_the_loop_causes_no_traceback(tmp_path, monkeypatch):
    os.mkfifo(gate := tmp_path / "gate")
    script = f"#!/bin/sh\ntrap '' TERM\necho {ssh.HELLO} {ssh.BRIDGE} 1\nread _ < gate\n"
    (tmp_path / "ssh").write_text(script)
    (tmp_path / "ssh").chmod(0o700)
    raised, threads = [], set(threading.enumerate())
    monkeypatch.setattr(sys, "unraisablehook", lambda it: raised.append(it.exc_value))

    async def open_and_close():
        link = Link(["box"], "", str(tmp_path), {"PATH": str(tmp_path)})
        await link.open()
        link.close()

    asyncio.run(open_and_close())
    gate.write_text("\n")
    for waiter in set(threading.enumerate()) - threads:  # it holds the process until that exits
        waiter.join()
    gc.collect()
    assert raised == []


def test_the_highlighter_is_gone_before_the_loop_is(tmp_path):
    (patch := tmp_path / "patch").write_text("@@ -1 +1 @@\n-a\n+b\n")
    before = set(psutil.Process().children())

    async def read_and_close():
        highlighter = Highlighter()
        assert (await highlighter.read(Task(str(patch), "a.py", 0, False, False)))["lines"]
        [worker] = set(psutil.Process().children()) - before
        await highlighter.close()
        assert not psutil.pid_exists(worker.pid)

    asyncio.run(read_and_close())
