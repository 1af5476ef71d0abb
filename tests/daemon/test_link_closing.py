import asyncio
import gc
import os
import sys
import threading

import pytest

from cooee.daemon.hosts.link import Link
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
