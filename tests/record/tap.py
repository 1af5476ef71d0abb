"""Runs inside a daemon, and writes down all that reaches its first session of a real agent."""

import json
import os
import time
from pathlib import Path

from msgspec import structs, to_builtins

from cooee import agents
from cooee.agents.claude import registry
from cooee.core.session import endings
from cooee.core.settings import Settings
from cooee.core.signals import Result
from cooee.daemon.asks import answering
from cooee.daemon.holders import launching, supervisor
from cooee.daemon.jobs import starting
from cooee.daemon.jobs.runner import Jobs
from cooee.daemon.sessions import sending
from cooee.system import job_files
from tests.replay import recording

VARIABLE = "COOEE_TEST_TAP"  # the file to write
# Those that an adapter reads, under HOME
_AGENT_SETTINGS = ".claude/settings.json", ".gemini/extensions/cooee/gemini-extension.json"
_TRANSCRIPTS = ".gemini/tmp/*/chats/*.jsonl"  # and those that one follows


class Tap:
    def __init__(self, path):
        self._path, self._live, self._ids, self._files = Path(path), None, None, {}

    def write(self, live, **step):
        if live is self._live:
            with self._path.open("a") as file:
                print(json.dumps({"t": time.time(), **step}), file=file)

    def file(self, live, path, name):
        text = path.read_text() if path.exists() else None
        if text and self._files.get(name) != text:
            self._files[name] = text
            self.write(live, file=str(name), text=text)

    def outcome(self):
        live = self._live
        outcome = recording.outcome(live, live._store, self._ids)
        self.write(live, outcome=outcome, ids={recording.SESSION: live.id, **self._ids.real})

    def launch(self, paths, live, recipe, settings, attached=False, resumed=None):
        first = {}
        if self._live is None and live.session.agent in agents.REAL:
            self._live, self._ids = live, recording.Ids(live._store)
            live.after_change.append(self.outcome)
            for prompt in live.ledger.prompts:
                self._ids.real["prompt-1"] = prompt.id
                first["prompt"] = {"id": prompt.id, "text": prompt.text, "origin": prompt.origin}
        for name in _AGENT_SETTINGS:
            self.file(live, path := Path(recipe.env["HOME"], name), path)
        default = to_builtins(Settings())
        changed = {key: it for key, it in to_builtins(settings).items() if it != default[key]}
        command = resumed or recipe.command
        self.write(
            live, do="launch", command=command, settings=changed, resumed=bool(resumed), **first
        )

    def read_registry(self, folder, pid):
        """Only the fields that are read: the others are of this machine."""
        entry = self._read_registry(folder, pid)
        text = json.dumps(to_builtins(structs.replace(entry, proc_start=None)))
        if self._files.get(name := f"{folder}/{recording.PID}.json") != text:
            self._files[name] = text
            self.write(self._live, file=name, text=text)
        return entry

    def apply(self, live, batch, rebooted=False):
        """One at a time and on the daemon's clock, as a replay gives them."""
        for signal in batch:
            for path in Path.home().glob(_TRANSCRIPTS):
                self.file(live, path, path)
            step, now = recording.write_signal(signal), time.time()
            if isinstance(signal, Result):
                if not (order := live.session.orders.get(signal.op)) or order.pressed:
                    step = None
                else:
                    step |= {
                        "op": signal.op.partition("#")[0],
                        "order": recording.write_order(order),
                    }
            self._apply(live, [structs.replace(signal, at=now)], rebooted)
            if step:
                self.write(live, **step, t=now)

    def send(self, actor, live, text, raw, key, _images=()):
        self.write(live, do="send", text=text, raw=raw, by=actor.origin, key=key)

    def answer(self, actor, owner, ask, given):
        fields = {key: it for key, it in to_builtins(given).items() if it is not None}
        if ask.blocking:  # the key of an answer to a next step becomes its prompt's id
            del fields["key"]
        self.write(owner, do="answer", ask=ask.id, by=actor.origin, **fields)

    def end_job(self, _, live, job, code):
        output, _ = job_files.read(job_files.folder(live.folder, job), None, 1 << 14)
        self.write(live, do="end_job", job=job, code=code, output=output.decode())

    def stop(self, ledger, to_remove=False):
        if self._live and ledger is self._live.ledger:
            self.write(self._live, do="stop")

    def install(self):
        self._apply, supervisor.apply = supervisor.apply, self.apply
        self._read_registry, registry.read = registry.read, self.read_registry
        _follow(launching, "launch", self.launch)
        _follow(sending, "enqueue", self.send)
        _follow(sending, "interrupt", lambda live: self.write(live, do="interrupt"))
        _follow(answering, "accept", self.answer)
        _follow(answering, "dismiss", lambda live, ask: self.write(live, do="dismiss", ask=ask.id))
        _follow(starting, "move_to_background", lambda live: self.write(live, do="background"))
        _follow(Jobs, "stop", lambda _, live, job: self.write(live, do="stop_job", job=job.id))
        _follow(Jobs, "_end", self.end_job)
        _follow(endings, "stop", self.stop)


def _follow(owner, name, note):
    """Has `note` called after each call that is not refused, and before a coroutine's first step."""
    function = getattr(owner, name)

    def followed(*arguments, **more):
        result = function(*arguments, **more)
        note(*arguments, **more)
        return result

    setattr(owner, name, followed)


def install():
    Tap(os.environ[VARIABLE]).install()
