"""Reviewing a change of 500 files in a repository of 50,000."""

import contextlib
import subprocess
import time
from pathlib import Path

import psutil

from bench.bystanders import Bystanders, just
from bench.report import Row, interleaved
from bench.rig import COOEE, timed

FILES, CHANGED = 50_000, 500
SOURCE = "".join(f'def step_{n}(order):\n    return order.total("{n}")\n' for n in range(20))


def _name(number):
    return f"part{number // 2500}/module{number // 25}/file{number}.py"


def _repository(rig):
    """With no checkout of its own, which would only double the time that this takes."""
    subprocess.run(["git", "init", "-qb", "main", top := f"{rig.folder}/large"], check=True)
    stream = ["commit refs/heads/main\ncommitter b <b@example.com> 0 +0000\ndata 0\n"]
    for number in range(FILES):
        text = f"# {number}\n{SOURCE}"
        stream.append(f"M 100644 inline {_name(number)}\ndata {len(text)}\n{text}\n")
    given = "".join(stream).encode()
    subprocess.run(["git", "fast-import", "--quiet"], input=given, cwd=top, check=True)
    return top


def _read_all(rig, session):
    diff = rig.client.call("session/diff", session=session)
    [file] = (each for each in diff["files"] if each["path"] == "large.py")
    for start in range(0, 4000, 400):
        contents = {"path": file["path"], "old": file["old"], "new": file["new"]}
        rig.client.call("review/lines", session=session, **contents, start=start)
    subprocess.run([COOEE, "diff", session], env=rig.env, stdout=subprocess.DEVNULL, check=True)


def review(rig):
    started = rig.start("exec cat", cwd=_repository(rig), worktree=True, name="large")
    session, tree = started["id"], Path(started["cwd"])
    time.sleep(1)  # git reads again each file that is as new as its index
    subprocess.run(["git", "status", "-s"], cwd=tree, env=rig.env, check=True)
    for number in range(0, FILES, FILES // CHANGED):
        (tree / _name(number)).write_text(f"# {number}\n" + SOURCE.replace('"7"', "None"))

    def stat():
        argv = ["git", "diff", "--stat", "main"]
        return timed(lambda: subprocess.check_output(argv, cwd=tree, env=rig.env)) * 1000

    def look():
        return timed(lambda: rig.client.call("session/diff", session=session)) * 1000

    with rig.terminal([COOEE]) as view:
        view.expect("large")

        def draw():
            view.drain(2)
            seconds = timed(lambda: (view.type("v"), view.expect("file100.py")))
            view.drain(2)
            view.type("q")
            return seconds * 1000

        look()  # as the end of a turn does
        drawn, fresh, theirs = interleaved(5, draw, look, stat)
    what = "500 changed files of 50,000"
    yield Row(f"The view lists {what}", drawn, "git diff --stat", theirs, "ms", 1.5)
    yield Row(f"A new look at {what}", fresh, "git diff --stat", theirs, "ms", 1.5)

    (tree / "large.py").write_text(SOURCE * 8000)
    daemon = psutil.Process(rig.client.call("daemon/status")["pid"])
    before = daemon.memory_info().rss
    with contextlib.ExitStack() as stack:
        scene = just(lambda: _read_all(rig, session))
        yield Bystanders(rig, stack).row("An ask while a patch of 8 MB is read", scene, rounds=3)
    grown = (daemon.memory_info().rss - before) / 1e6
    yield Row("The daemon's growth from reading it", grown, None, None, "MB", 8)
