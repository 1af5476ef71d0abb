"""The fault drill: racing clients answer, prompt and retry while the daemon is killed at random.
Beside them, other sessions have their agents, holders and relays killed, and their commands raced.
Then `drill_queue.py` hands over starts that have to wait.

python -m bench.drill [KILLS [AGENTS [SEED]]]
"""

import json
import os
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import psutil

from bench import drill_queue, drill_victims
from bench.rig import rig
from cooee import CooeeError
from cooee.core import errors
from cooee.system import processes
from tests.support.home import preforks

AGENT = Path(__file__).with_name("drill_agent.py")
SETTLE = 60


class Drill:
    def __init__(self, rig, agents, seed, relays):
        self.rig, self.seed, self.folder = rig, seed, Path(rig.folder)
        self.answers, self.prompts = [], []  # that the daemon acknowledged
        self.failed = set()  # asks about a turn
        self.killing, self.running = threading.Event(), True
        self.sessions = [
            rig.client.start(
                [
                    sys.executable,
                    str(AGENT),
                    f"agent{n}",
                    f"{seed} {n}",
                    "hooks" if n % 4 else "title",
                ],
                agent="demo" if n % 4 else "plain",
                name=f"agent{n}",
                cwd=rig.folder,
                env=rig.env,
            )
            for n in range(agents)
        ]
        for each in self.sessions:
            rig.client.wait(each["id"], "idle", "waiting", timeout=SETTLE)
        self.descriptors = self.open_descriptors()
        self.steady = {each["id"] for each in self.sessions}
        self.tormented = [drill_victims.Victims(self)]
        if relays:
            from bench.drill_relay import Relay

            self.tormented.append(Relay(self, SETTLE))

    def open_descriptors(self):
        holders = [psutil.Process(each["holder_pid"]) for each in self.sessions]
        return [holder.num_fds() for holder in holders]

    def call(self, method, **params):
        return self.rig.call_through_kills(method, **params)

    def _is_of_failed_turn(self, ask):
        """The turn of an agent that keeps being killed may rightly have failed."""
        return ask["kind"] == "failure" and ask["session"] not in self.steady

    def answer(self, who):
        dice = random.Random(f"{self.seed} {who}")
        for number in count():
            if not self.running:
                return
            # Codex's are left to its own part.
            listed = [it for it in self.call("ask/list") if it["source"] != "app-server"]
            self.failed.update(it["id"] for it in listed if self._is_of_failed_turn(it))
            listed = [it for it in listed if it["id"] not in self.failed]
            if not (asks := [it for it in listed if it["state"] == "open" and it["options"]]):
                time.sleep(0.02)
                continue
            ask, choice = dice.choice(asks[:3]), dice.randint(1, 3)  # few, so that clients race
            assert len(ask["options"]) == 3, ask
            params = {"ask": ask["id"], "choices": [choice], "request_id": f"{who} {number}"}
            try:
                for _ in range(dice.randint(1, 2)):
                    self.call("ask/answer", **params)
            except CooeeError as error:
                is_removed = error.code == errors.NOT_FOUND and ask["session"] not in self.steady
                assert error.code == errors.SETTLED or is_removed or "not answered" in str(error), (
                    error
                )
            else:
                if ask["session"] in self.steady:
                    self.answers.append((ask["question"], ask["options"][choice - 1]))

    def prompt(self, who):
        dice = random.Random(f"{self.seed} {who}")
        for number in count():
            if not self.killing.is_set():
                return
            takers = [
                each
                for each in self.call("session/list")
                if each["agent"] == "demo" and each["id"] in self.steady
            ]
            if not (takers := [each for each in takers if each["queued"] < 2]):
                time.sleep(0.02)
                continue
            text, session = f"{who} p{number}", dice.choice(takers)["name"]
            for _ in range(dice.randint(1, 2)):
                self.call("session/send", session=session, text=text, request_id=text)
            self.prompts.append((session, text))

    def kill(self, times):
        dice = random.Random(self.seed)
        for number in range(times):
            if number and number % 200 == 0:
                print(f"{number} kills", file=sys.stderr, flush=True)
            daemon = processes.identify(self.call("daemon/status")["pid"])
            time.sleep(dice.uniform(0, 0.6))
            processes.send(daemon, signal.SIGKILL)

    def run(self, kills):
        self.killing.set()
        with ThreadPoolExecutor(9) as pool:
            answering = [pool.submit(self.answer, f"answerer{n}") for n in range(3)]
            prompting = [pool.submit(self.prompt, f"prompter{n}") for n in range(2)]
            victims, *others = self.tormented
            prompting += [
                pool.submit(each.torment, f"tormentor{n}")
                for n, each in enumerate([victims] * 3 + others)
            ]
            try:
                self.kill(kills)
                self.killing.clear()
                (self.folder / "enough").touch()
                for each in prompting:
                    each.result()
                for each in self.tormented:
                    each.check(SETTLE)
                for each in self.sessions:
                    self.rig.client.wait(each["id"], "idle", "done", jobs=True, timeout=SETTLE)
            finally:
                self.killing.clear()
                self.running = False
                for each in answering:
                    each.result()

    def faults(self):
        logs = {
            each["name"]: [
                json.loads(line) for line in (self.folder / f"{each['name']}.log").open()
            ]
            for each in self.sessions
        }
        given = {kind: [] for kind in ("answer", "prompt", "job")}
        for name, entries in logs.items():
            for kind, *rest in entries:
                given[kind].append((name, *rest) if kind == "prompt" else tuple(rest))
        yield from (fault for each in self.tormented for fault in each.faults)
        folders = set(os.listdir(self.rig.paths.session(""))) - self.steady
        yield from (f"the folder of session {each} is left" for each in folders)
        now = {each["id"]: each["pid"] for each in self.call("session/list")}
        yield from (
            f"{each['name']} died" for each in self.sessions if now[each["id"]] != each["pid"]
        )
        yield from (f"{it} got {answer!r}" for it, answer in given["answer"] if answer[:-2] != it)
        yield from _differences("answer", self.answers, given["answer"])
        notices = [(name, text) for name, text in given["prompt"] if text.startswith("Background")]
        yield from _differences("prompt", self.prompts + notices, given["prompt"])
        ran = (self.folder / "jobs").read_text().splitlines() if given["job"] else []
        yield from _differences("job", [text for text, _ in given["job"]], ran)
        told = [text.split()[2] for _, text in notices]
        yield from _differences("notice", [job for _, job in given["job"]], told)
        for before, after in zip(self.descriptors, self.open_descriptors(), strict=True):
            if after > before:
                yield f"a holder went from {before} to {after} descriptors"
        daemon = psutil.Process(self.call("daemon/status")["pid"])
        if (held := daemon.num_fds()) > 25 + len(self.sessions):
            yield f"the daemon has {held} descriptors"
        expected = {
            daemon.pid,
            *(each.pid for each in preforks(daemon.pid)),
            *(each[key] for each in self.sessions for key in ("pid", "holder_pid")),
        }
        for process in processes.marked("COOEE_HOME", self.rig.paths.home):
            if process.pid not in expected:
                yield f"a process is left: {processes.command_line(process)}"
        if "Traceback" in (log := Path(self.rig.paths.log).read_text()):
            yield log
        self.jobs = len(ran)


def _differences(what, acknowledged, delivered):
    yield from (f"{what} lost: {each}" for each in Counter(acknowledged) - Counter(delivered))
    yield from (f"{what} extra: {each}" for each in Counter(delivered) - Counter(set(acknowledged)))


def drill(kills=200, agents=20, seed=1, relays=True):
    """What went wrong, and what was done. `relays` needs the pinned Codex."""
    with rig() as fresh:
        it = Drill(fresh, agents, seed, relays)
        faults = []
        try:
            it.run(kills)
        except CooeeError as error:
            faults.append(f"it did not come to rest: {error}")
        faults += it.faults()
        done = {"answers": len(it.answers), "prompts": len(it.prompts), "jobs": it.jobs}
        done["failed turns"] = len(it.failed)
        done |= sum((each.done for each in it.tormented), Counter())
    of_queue, queued = drill_queue.drill(starts=min(max(6, kills // 4), 200), seed=seed)
    return faults + of_queue, done | queued


if __name__ == "__main__":
    if not os.environ.get("COOEE_TEST_ISOLATED"):
        sys.exit("the drill runs a real agent, so it needs scripts/isolate; use `make drill`")
    faults, done = drill(*map(int, sys.argv[1:]))
    print(*faults, f"{len(faults)} faults in {done}", sep="\n")
    sys.exit(bool(faults))
