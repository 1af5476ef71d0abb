"""The drill's queue: starts wait for a place and for each other, while the daemon is killed.

python -m bench.drill_queue [STARTS [SEED]]
"""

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
from cooee.system import processes

PLACES, SETTLE = 2, 60
# The programs' own log is what the drill trusts.
TASK = """echo begin {name} >> {log}; {needs} || echo lacks {name} >> {log}
echo $SECRET > {name}; sleep 0.1; echo end {name} >> {log}"""


class Drill:
    def __init__(self, made, seed):
        self.rig, self.seed, self.running = made, seed, threading.Event()
        self.top, self.log = Path(made.folder, "shop"), Path(made.folder, "log")
        self.tasks, self.after, self.done = {}, {}, Counter()
        self.top.mkdir()
        self.log.touch()
        self.git("init", "-b", "main")
        self.git("config", "user.name", "Drill")
        self.git("config", "user.email", "drill@example.com")
        self.git("commit", "--allow-empty", "-m", "First")
        settings = f'max_working = {PLACES}\nworktree.setup = "true"\nworktree.check = "true"\n'
        Path(made.paths.config).write_text(settings)

    def git(self, *arguments):
        options = {"env": self.rig.env, "capture_output": True, "text": True, "check": True}
        return subprocess.run(["git", *arguments], cwd=self.top, **options).stdout

    def call(self, method, **params):
        return self.rig.call_through_kills(method, **params)

    def hand_over(self, starts):
        """A third follow an earlier one, and build on its work if it has a worktree."""
        dice, in_trees = random.Random(f"{self.seed} starts"), set()
        for name in (f"task-{number}" for number in range(starts)):
            before = dice.choice([*self.tasks][-5:]) if self.tasks and dice.random() < 1 / 3 else ""
            base = before if before in in_trees else None
            if base or dice.random() < 0.5:
                in_trees.add(name)
            needs = f"grep -qx {base} {base}" if base else "true"
            self.after[name] = before
            self.tasks[name] = started = self.call(
                "session/start",
                command=["sh", "-c", TASK.format(name=name, log=self.log, needs=needs)],
                cwd=str(self.top),
                env=self.rig.env | {"SECRET": name},
                name=name,
                worktree=name in in_trees,
                base=base,
                after=[before] if before else [],
            )
            self.done["queued starts"] += bool(started["waits"])
        return len(in_trees)

    def reorder(self):
        dice = random.Random(f"{self.seed} moves")
        while self.running.is_set():
            time.sleep(0.3)
            if queued := [it["id"] for it in self.call("session/list") if it["waits"]]:
                try:
                    self.call("queue/move", session=dice.choice(queued), to=dice.randint(1, 9))
                    self.done["moves"] += 1
                except CooeeError as error:
                    assert "is not queued" in str(error), error

    def kill(self):
        dice = random.Random(self.seed)
        while self.running.is_set():
            daemon = processes.identify(self.call("daemon/status")["pid"])
            time.sleep(dice.uniform(0, 1.5))
            processes.send(daemon, signal.SIGKILL)
            self.done["kills of the queue"] += 1

    def run(self, starts):
        self.running.set()
        with ThreadPoolExecutor(2) as pool:
            beside = [pool.submit(self.kill), pool.submit(self.reorder)]
            try:
                trees = self.hand_over(starts)
                for number, name in enumerate(self.tasks):
                    if number and number % 20 == 0:
                        print(f"{number} starts have ended", file=sys.stderr, flush=True)
                    if fault := self.wait(name):
                        yield fault
                        return
            finally:
                self.running.clear()
                for each in beside:
                    each.result()
        yield from self.audit(trees)

    def wait(self, name):
        """A fault, if no program has begun or ended for too long."""
        size, deadline = -1, time.monotonic() + SETTLE
        while time.monotonic() < deadline:
            if size != (size := self.log.stat().st_size):
                deadline = time.monotonic() + SETTLE
            it = self.call("session/get", session=name)
            if it["state"] == "done":
                return None
            if it["state"] == "failed" or (it["waits"] and it["waits"]["blocked"]):
                break
            time.sleep(0.1)
        before = self.after[name] and self.call("session/get", session=self.after[name])
        return f"the queue has stopped at {it}, which follows {before or 'none'}"

    def audit(self, trees):
        lines, working, ended = self.log.read_text().splitlines(), set(), {""}
        for what, name in map(str.split, lines):
            if what == "begin":
                working.add(name)
                if len(working) > PLACES:
                    yield f"{sorted(working)} worked at once"
                if self.after[name] not in ended:
                    yield f"{name} began before {self.after[name]} had ended"
            elif what == "end":
                working.discard(name)
                ended.add(name)
            else:
                yield f"{name} lacks the work of {self.after[name]}"
        for name in self.tasks:
            if (times := lines.count(f"begin {name}")) != 1:
                yield f"{name} began {times} times"
        for listing in (("worktree", "list"), ("branch",)):
            if (found := len(self.git(*listing).splitlines()) - 1) != trees:
                yield f"git {listing[0]} lists {found}, for {trees} sessions"
        if "Traceback" in (log := Path(self.rig.paths.log).read_text()):
            yield log


def drill(starts=100, seed=1):
    """The faults, and counts of what was done."""
    with rig() as made:
        it = Drill(made, seed)
        return list(it.run(starts)), dict(it.done)


if __name__ == "__main__":
    faults, done = drill(*map(int, sys.argv[1:]))
    print(*faults, f"{len(faults)} faults in {done}", sep="\n")
    sys.exit(bool(faults))
