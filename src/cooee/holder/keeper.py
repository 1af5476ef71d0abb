"""The process that keeps one job: its output and exit status, whatever else has died."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import time

from cooee.core.environment import without_identity
from cooee.system import job_files, orphans, terminal
from cooee.system.launch import wake_daemon_at_exit
from cooee.system.paths import Paths, write_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.system.orphans import Watch

_CHUNK = 1 << 16
_STATUS_FD = 3


def start(folder: str) -> None:
    """Run the job that `folder` describes. Returns once the keeper's pid is on disk."""
    try:
        os.mkdir(os.path.join(folder, "started"))
    except FileExistsError:  # a daemon that died did this already, and a job runs once
        return
    gc.freeze()  # or each side's exit would search every module for garbage
    if keeper := os.fork():
        write_private(os.path.join(folder, "pid"), b"%d" % keeper)
        return
    terminal.adopt_orphans()
    with open(os.path.join(folder, "launch.json"), "rb") as file:
        spec = json.load(file)
    output, output_end = os.pipe()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    job = terminal.spawn_on_pipe(
        spec["argv"], spec["cwd"], spec["env"], output_end, spec.get("inherited", {})
    )
    os.close(output_end)
    log, forks, code = job_files.Writer(folder), orphans.watch(folder, job), None
    while code is None:
        _copy_until(output, woken, log, forks)
        os.read(woken, 256)
        code = terminal.reap(job)
    _finish(folder, output, log, forks, code)


def adopt(folder: str, group: str, deadline: str) -> None:
    """Take over a running command. Its output is our input, and its status descriptor 3. Its
    process group is killed at `deadline`, unless that is 0."""
    log, forks = job_files.Writer(folder), orphans.watch(folder, int(group))
    if not _copy_until(0, _STATUS_FD, log, forks, float(deadline)):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(group), signal.SIGKILL)
        log.write(b"\nCommand timed out\n")
    status = os.read(_STATUS_FD, 64).strip()
    _finish(folder, 0, log, forks, int(status) if status.isdigit() else 128 + signal.SIGKILL)


def _copy_until(
    output: int, event: int, log: job_files.Writer, forks: Watch | None, deadline: float = 0
) -> bool:
    """False if the deadline came first."""
    sources = [output, event, *([forks.fileno()] if forks else [])]
    while not deadline or time.time() < deadline:
        ready = select.select(
            sources, [], [], max(0, deadline - time.time()) if deadline else None
        )[0]
        if event in ready:
            return True
        if forks and forks.fileno() in ready:
            forks.look()
        if output in ready and (data := os.read(output, _CHUNK)):
            log.write(data)
        elif output in ready:
            sources.remove(output)
    return False


def _finish(
    folder: str, output: int, log: job_files.Writer, forks: Watch | None, code: int
) -> None:
    if forks:
        forks.look()
    # Something that the job left running may write without end.
    for _ in range(32):
        if not select.select([output], [], [], 0)[0] or not (data := os.read(output, _CHUNK)):
            break
        log.write(data)
    while os.path.isdir(folder):
        try:
            write_private(os.path.join(folder, "exit"), b"%d" % code)
        except OSError:  # the disk is full
            time.sleep(2)
        else:
            wake_daemon_at_exit(Paths(), without_identity(os.environ))
            return
