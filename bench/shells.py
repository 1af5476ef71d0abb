"""What cooee adds to an agent's shell calls, and what a job that floods costs."""

import contextlib
import time
from pathlib import Path

import psutil

from bench.agent_home import agent_home
from bench.report import Row, interleaved
from cooee.agents.claude import mod
from cooee.system import job_files
from tests.real.claude import Claude
from tests.real.pi import Pi, shell
from tests.support import releases
from tests.support.model import bash

CALLS, ROUNDS, PROMPT = 100, 7, "make the calls"
PI_ROUNDS = 25  # its turns differ by a fifth, which is twice what the aim allows


def _turn(kind, host):
    """Seconds from the model's first request to its last, with a terminal attached."""
    with agent_home() as (home, model):
        agent = kind(home, model)
        model.on(PROMPT, *[(shell if kind is Pi else bash)("true")] * CALLS)
        arguments = [PROMPT, *agent.arguments]
        if host == "hooks":
            home.env[mod.SWITCH] = "1"
        if host == "bare":
            home.terminal(*arguments, program=agent.name)
        elif host == "first release":
            install = releases.Install(home, releases.from_git(releases.FIRST))
            home.terminal(agent.name, *arguments, program=install.program)
        else:
            home.terminal(agent.name, *arguments)
        model.wait(lambda: True)
        began = time.perf_counter()
        model.wait(lambda: len(model.requests) > CALLS, timeout=150)
        return time.perf_counter() - began


def pi_calls(_rig):
    turns = (lambda host=host: _turn(Pi, host) for host in ("cooee", "first release", "bare"))
    ours, first, bare = interleaved(PI_ROUNDS, *turns)
    yield Row("A pi turn of 100 quick shell calls", ours, "bare pi", bare, "s", 1.1)
    yield Row("The same, under cooee 0.1.0", first, "bare pi", bare, "s", None)


def claude_calls(_rig):
    turns = (lambda host=host: _turn(Claude, host) for host in ("cooee", "hooks", "bare"))
    ours, hooks, bare = interleaved(ROUNDS, *turns)
    what = "A Claude Code turn of 100 quick shell calls"
    yield Row(what, ours, "bare Claude Code", bare, "s", 1.08)
    yield Row(f"{what}, where mods cannot run", hooks, "bare Claude Code", bare, "s", None)


def flood(rig):
    session = rig.start("exec cat")["id"]
    script = "echo $PPID > keeper; yes 'a line of a flood' | head -c 1000000000; exec sleep 999"
    job = rig.client.call(
        "process/start", session=session, command=["sh", "-c", script], cwd=rig.folder
    )["id"]
    folder, keeper = (
        Path(job_files.folder(rig.paths.session(session), job)),
        Path(rig.folder, "keeper"),
    )
    memory = disk = 0
    while rig.client.call("process/tail", job=job, bytes=1)["offset"] < 10**9:
        with contextlib.suppress(
            OSError, ValueError
        ):  # it has yet to start, or has just dropped a piece
            memory = max(memory, psutil.Process(int(keeper.read_text())).memory_full_info().pss)
            disk = max(disk, sum(path.stat().st_size for path in folder.glob("output.*")))
        time.sleep(0.02)
    yield Row(
        "A job prints 1 GB: its keeper's peak memory (PSS)", memory / 2**20, None, None, "MiB", 10
    )
    yield Row("A job prints 1 GB: its peak use of disk", disk / 2**20, None, None, "MiB", 10)
