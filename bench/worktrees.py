"""Twenty worktrees of a repository of 50,000 files, each with a change of 500."""

import contextlib
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench.bystanders import Bystanders, just
from bench.report import Row, interleaved
from bench.rig import cpu_seconds, timed
from cooee.system.paths import daemon_info

FILES = int(os.environ.get("BENCH_FILES", "50000"))
TREES = int(os.environ.get("BENCH_TREES", "20"))
CHANGED = 500


def _name(number):
    return f"part{number % 50}/folder{number % 500}/file{number}.py"


def repository(rig):
    """Written by fast-import, since `git add` would take most of the run."""
    os.mkdir(top := f"{rig.folder}/large")
    git = partial(subprocess.run, cwd=top, env=rig.env, check=True, stdout=subprocess.DEVNULL)
    stream = ["commit refs/heads/main\ncommitter b <b@example.com> 0 +0000\ndata 0\n"]
    for number in range(FILES):
        text = "".join(f"value_{line} = {number}\n" for line in range(10))
        stream.append(f"M 644 inline {_name(number)}\ndata {len(text)}\n{text}")
    git(["git", "init", "--quiet", "-b", "main"])
    git(["git", "fast-import", "--quiet"], input="".join(stream).encode())
    git(["git", "reset", "--quiet", "--hard"])
    return top


def change(tree, text):
    for number in range(0, FILES, FILES // CHANGED):
        with Path(tree, _name(number)).open("a") as file:
            file.write(text)


def worktrees(rig):
    start = partial(rig.client.start, ["cat"], cwd=repository(rig), env=rig.env, worktree=True)
    trees = {it["id"]: it["worktree"]["path"] for it in (start() for _ in range(TREES))}

    def look():
        rig.client.sessions()
        for session in trees:
            found = rig.client.call("worktree/look", session=session)["worktree"]
            assert found["files"] == CHANGED
        assert len(found["overlaps"]) == TREES - 1

    def scene():
        for session, path in trees.items():
            change(path, f"by = {session!r}\n")
        return just(look)()

    def look_with_git():
        """As much work for the same cores, in which the daemon has no part."""
        run = partial(subprocess.run, env=rig.env, stdout=subprocess.DEVNULL, check=True)
        with ThreadPoolExecutor(2) as pool:
            for argv in (["git", "status", "-s"], ["git", "diff", "--stat"]) * 2:
                list(pool.map(lambda path, argv=argv: run(argv, cwd=path), trees.values()))

    with contextlib.ExitStack() as stack:
        row = Bystanders(rig, stack).row
        yield row(
            "Another session's slowest ask: with no load", just(partial(time.sleep, 5)), 1, None
        )
        yield row(f"Another session's slowest ask, while {TREES} worktrees are measured", scene, 3)
        yield row("The same, while plain git looks at them", just(look_with_git), 3, None)
    daemon = [daemon_info(rig.paths)["pid"]]
    session, path = next(iter(trees.items()))
    stat = partial(subprocess.run, ["git", "diff", "--stat"], cwd=path, capture_output=True)
    one = partial(rig.client.call, "worktree/look", session=session)
    before = cpu_seconds(daemon)
    ours, theirs = interleaved(5, partial(timed, one), partial(timed, stat))
    yield Row("One worktree's state", ours, "`git diff --stat`", theirs, "s", None)
    spent = 1000 * (cpu_seconds(daemon) - before) / 5
    yield Row("The daemon's own CPU time for that", spent, None, None, "ms", None)
