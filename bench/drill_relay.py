"""The drill's real Codex, on the scripted model, whose relay is killed around a permission."""

import contextlib
import os
import random
import signal
import threading
import time
from collections import Counter
from itertools import count
from types import SimpleNamespace

from cooee import CooeeError
from cooee.system import processes
from tests.real.codex import Codex
from tests.support.model import Model

NAME = "relayed"
_REST = 20  # between two kills, since each start of Codex takes a core for seconds


class Relay:
    def __init__(self, drill, patience):
        self._drill, self.call, self._patience = drill, drill.call, patience
        self.done, self.faults, self._model = Counter(), [], Model()
        (project := drill.folder / "project").mkdir()
        home = SimpleNamespace(env=dict(drill.rig.env), folder=drill.folder, project=project)
        self._codex, self._runs = Codex(home, self._model), project / "runs"
        self._runs.touch()
        self._id = drill.rig.client.start(["codex"], name=NAME, cwd=project, env=home.env)["id"]

    def torment(self, who):
        dice = random.Random(f"{self._drill.seed} {who}")
        for number in count():
            if not self._drill.killing.is_set():
                return
            try:
                self._round(f"round {number}.", dice.choice(["before", "answering", "after"]))
            except CooeeError as error:
                self.faults.append(f"Codex did not come back in round {number}: {error}")
                return
            for _ in range(10 * _REST):
                time.sleep(0.1 * self._drill.killing.is_set())

    def _wait(self, *states):
        return self.call("session/wait", session=self._id, states=states, timeout=self._patience)

    def _until(self, condition, fault):
        deadline = time.monotonic() + self._patience
        while not condition():
            if time.monotonic() > deadline:
                raise CooeeError(fault)
            time.sleep(0.2)

    def _round(self, text, when):
        self._wait("idle", "done")
        self._model.on(text, self._codex.guarded(f"echo {text} >> runs"))
        self.call("session/send", session=self._id, text=text, request_id=text)
        pid = self._wait("waiting")["pid"]
        [ask] = self.call("ask/list", session=self._id)
        [relay] = (
            each
            for each in processes.children(processes.identify(pid))
            if "launcher.py" in processes.command_line(each)
        )
        started = processes.descendants(relay.pid)
        [address] = {
            word
            for each in started
            for word in processes.arguments(each.pid)
            if word.startswith("unix://")
        }
        folder = os.path.dirname(address.removeprefix("unix://"))
        if when != "after":  # suspended, it takes the answer and never passes it on
            processes.send(relay, signal.SIGKILL if when == "before" else signal.SIGSTOP)
        if when == "answering":
            threading.Timer(0.5, processes.send, (relay, signal.SIGKILL)).start()
        with contextlib.suppress(CooeeError):  # the ask may have been withdrawn by now
            self.call("ask/answer", ask=ask["id"], choices=[1], request_id=f"yes {text}")
        processes.send(relay, signal.SIGKILL)
        self.done["relay"] += 1
        self._until(
            lambda: self.call("session/get", session=self._id)["pid"] != pid,
            "its process was not replaced",
        )
        self._until(
            lambda: not (any(map(processes.alive, started)) or os.path.exists(folder)),
            "its app-server or that one's folder was left behind",
        )
        if (state := self.call("ask/get", ask=ask["id"])["state"]) in ("open", "delivering"):
            self.faults.append(f"the ask of {text} is still {state}")
        self.call("session/resume", session=self._id)

    def check(self, _patience):
        runs = Counter(self._runs.read_text().splitlines())
        self.faults += (f"the command of {text} ran twice" for text in runs if runs[text] > 1)
        self.call("session/remove", session=self._id)
        self._model.close()
