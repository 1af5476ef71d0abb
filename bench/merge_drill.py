"""The merge drill: sessions race to land in one repository, while the daemon is killed at random.

python -m bench.merge_drill [MERGES [SEED]]
"""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.rig import rig
from cooee import CooeeError
from cooee.core import errors
from cooee.system import processes

RACERS = 3
PERSONS = {"notes": "edited, and not committed\n", "untracked": "the person's\n"}
# It tells the drill when the branch is about to move and has moved, which a timer would seldom hit.
HOOK = """#!/bin/sh
if grep -q ' refs/heads/main$'; then echo "$1" > "{}"; fi
"""


class Drill:
    def __init__(self, made, seed):
        self.rig, self.random = made, random.Random(seed)
        self.top, self.events = Path(made.folder, "shop"), Path(made.folder, "events")
        self.faults, self.done, self.landed = [], Counter(), {}
        self.doomed = threading.Lock()
        self.top.mkdir()
        self.git("init", "-b", "main")
        self.git("config", "user.name", "Drill")
        self.git("config", "user.email", "drill@example.com")
        self.git("config", "core.hooksPath", str(self.top / ".git/hooks"))
        self.git("config", "commit.gpgSign", "false")
        (self.top / "notes").write_text("first\n")
        self.git("add", "notes")
        self.git("commit", "-m", "First")
        for name, text in PERSONS.items():
            (self.top / name).write_text(text)
        os.mkfifo(self.events)
        (hook := self.top / ".git/hooks/reference-transaction").write_text(HOOK.format(self.events))
        hook.chmod(0o755)
        Path(made.paths.config).write_text('worktree.check = "test -e notes"\n')

    def git(self, *arguments, cwd=None):
        options = {"env": self.rig.env, "capture_output": True, "text": True, "check": True}
        return subprocess.run(["git", *arguments], cwd=cwd or self.top, **options).stdout

    def prepare(self, number):
        """Committed or not, merged or squashed, in turn."""
        name, is_committed = f"work-{number}", number % 2
        started = self.rig.start("cat", cwd=self.top, name=name, worktree=True)
        (tree := Path(started["worktree"]["path"])).joinpath(name).write_text(name)
        if is_committed:
            self.git("add", name, cwd=tree)
            self.git("commit", "-m", name, cwd=tree)
        return {"session": name, "squash": number % 4 < 2, "message": "" if is_committed else name}

    def merge(self, wish):
        while True:
            try:
                merged = self.rig.client.call("session/merge", request_id=wish["session"], **wish)
            except CooeeError as error:
                if error.code != errors.UNAVAILABLE:  # that is the client giving up on the kills
                    self.faults.append(f"{wish['session']} was refused: {error}")
                    return
            else:
                self.landed[wish["session"]] = merged["commit"]
                return

    def kill(self, when):
        with self.doomed:
            daemon = processes.identify(self.rig.client.call("daemon/status")["pid"])
            processes.send(daemon, signal.SIGKILL)
            self.done[f"kills {when}"] += 1

    def kill_at_moves(self):
        with open(os.open(self.events, os.O_RDWR)) as events:
            while (stage := events.readline().strip()) != "end":
                self.done[stage] += 1
                if self.done[stage] % 3 == {"prepared": 1, "committed": 2}.get(stage):
                    self.kill(f"as the move was {stage}")

    def round(self, numbers):
        wishes = list(map(self.prepare, numbers))
        with ThreadPoolExecutor(RACERS) as pool:
            merging = [pool.submit(self.merge, each) for each in wishes]
            for _ in wishes:
                time.sleep(self.random.uniform(0, 1.5))
                if not all(each.done() for each in merging):
                    self.kill("at random")
            for each in merging:
                each.result()
        for name in (each["session"] for each in wishes):
            if kept := self.rig.client.call("session/remove", session=name)["kept"]:
                self.faults.append(f"{name} does not count as merged: {kept}")

    def audit(self, merges):
        subjects = Counter(self.git("log", "--format=%s", "main").splitlines())
        commits = self.git("rev-list", "main").split()
        for name in (f"work-{number}" for number in range(merges)):
            if subjects[name] != 1 or not (self.top / name).exists():
                self.faults.append(f"{name} is on main {subjects[name]} times")
            if self.landed.get(name) not in commits:
                self.faults.append(f"the commit that was reported for {name} is not on main")
        if (moves := len(self.git("reflog", "main").splitlines()) - 1) != merges:
            self.faults.append(f"main moved {moves} times")
        if (status := self.git("status", "--short")) != " M notes\n?? untracked\n":
            self.faults.append(f"the checkout is left as {status!r}")
        if any((self.top / name).read_text() != text for name, text in PERSONS.items()):
            self.faults.append("the person's files were changed")
        if len(trees := self.git("worktree", "list").splitlines()) > 1:
            self.faults.append(f"checkouts are left: {trees[1:]}")
        if "Traceback" in (log := Path(self.rig.paths.log).read_text()):
            self.faults.append(log)
        self.git("fsck", "--no-dangling")


def drill(merges, seed=1):
    """The faults, and counts of what was done."""
    with rig() as made:
        it = Drill(made, seed)
        (watcher := threading.Thread(target=it.kill_at_moves)).start()
        try:
            for first in range(0, merges, RACERS):
                it.round(range(first, min(first + RACERS, merges)))
        finally:
            it.events.write_text("end\n")
            watcher.join()
        it.audit(merges)
        kills = {what: number for what, number in it.done.items() if what.startswith("kills")}
        return it.faults, {"merges": len(it.landed), **kills}


if __name__ == "__main__":
    faults, done = drill(*map(int, sys.argv[1:] or [100]))
    print(*faults, f"{len(faults)} faults in {done}", sep="\n")
    sys.exit(bool(faults))
