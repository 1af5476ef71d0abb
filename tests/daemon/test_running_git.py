import asyncio
import os
import subprocess
import threading

import psutil
import pytest

from cooee.system.git import Git


def test_git_is_started_off_the_loop_and_ends_with_the_task_that_waits(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pid")
    (tmp_path / "git").write_text(f"#!/bin/sh\necho $$ > {pipe}\nexec sleep 1000\n")
    (tmp_path / "git").chmod(0o755)
    started_in, start = [], subprocess.Popen

    def noting(*arguments, **options):
        started_in.append(threading.current_thread())
        return start(*arguments, **options)

    async def run():
        git = Git(str(tmp_path), {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
        task = asyncio.create_task(git("status"))
        pid = int(await asyncio.to_thread(pipe.read_text))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not psutil.pid_exists(pid)

    monkeypatch.setattr(subprocess, "Popen", noting)
    asyncio.run(run())
    assert len(started_in) == 1 and started_in[0] is not threading.main_thread()
