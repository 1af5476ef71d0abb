"""Plays a recording to the real adapter, ledger and store, under a clock that the test moves."""

import json
import re
from pathlib import Path

from msgspec import convert, structs

from cooee import agents
from cooee.agents.adapter import LaunchContext
from cooee.core.actor import PERSON, Actor
from cooee.core.model import Process, Prompt, Session
from cooee.core.session import endings, lifecycle, names
from cooee.core.settings import Settings
from cooee.core.signals import AnySignal, Result
from cooee.daemon.asks import answering
from cooee.daemon.asks.registry import Asks
from cooee.daemon.asks.rules import Rules
from cooee.daemon.holders import signals
from cooee.daemon.sessions import sending
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state import show
from cooee.daemon.state.event_log import EventLog
from cooee.daemon.state.live import ScriptAsks
from cooee.daemon.state.store import Store
from cooee.system import job_files
from cooee.system.paths import Paths, write_private
from tests.replay import recording
from tests.replay.recording import PID, ROOT, SESSION


class FakeClock:
    def __init__(self, now):
        self.now = now

    def time(self):
        return self.now

    monotonic = time


class Replay:
    """A step is picked by words that its line in the recording holds, all of them.

    `changes` replace fields of the first launch, such as `settings={"auto_background_secs": 0}`.
    """

    def __init__(self, name, folder, **changes):
        head, self.steps = recording.load(name)
        self.recorded_outcome = self.steps[-1]["outcome"]
        self.folder, self.home, self.project = folder, folder / "user", folder / "project"
        self.clock = FakeClock(head["began"])
        self.states = []  # each that the session has been in
        self._agent, self._t, self._seq = agents.AGENTS[head["agent"]], 0, 0
        self._requests = {}  # the number that each recorded post has here
        self.project.mkdir(parents=True)
        self.store = Store(str(folder / "store.db"))
        self._ids, event_log = recording.Ids(self.store), EventLog(self.store)
        paths = Paths(str(folder / "cooee"))
        self._sessions = Sessions(paths, self.store, event_log, None, self.clock)
        self._sessions.after_change = [self._note_state]  # the others would start processes
        self._sessions.rules = self.rules = Rules(self.store, self._sessions)
        self._asks = Asks(self.store, self._sessions, ScriptAsks(self.store, event_log))
        self.find('"do": "launch"').update(changes)
        self.play_through('"do": "launch"')

    # Playing

    def play(self):
        """All that is left."""
        return self._play(len(self.steps))

    def play_to(self, *words):
        """Stops before that step."""
        return self._play(self._index(words))

    def play_through(self, *words):
        return self._play(self._index(words) + 1)

    def play_until(self, condition):
        while not (value := condition()):
            assert self.steps, "it never came"
            self._play(1)
        return value

    def find(self, *words):
        """The next such step, which a test may edit."""
        return self.steps[self._index(words)]

    def drop(self, *words):
        """Takes the next such step out. To delay it or bring it forward, give it to `do`."""
        return self.steps.pop(self._index(words))

    def drop_all(self, *words):
        self.find(*words)
        self.steps = [step for step in self.steps if not _holds(step, words)]

    def do(self, step):
        """One step, now."""
        step = self._localise(step)
        if "signal" in step:
            self._take(step)
        elif "file" in step:
            write_private(step["file"], step["text"].encode())
        elif "do" in step:
            fields = {key: value for key, value in step.items() if key not in ("t", "do")}
            if "by" in fields:
                fields["by"] = Actor(fields["by"])
            getattr(self, step["do"])(**fields)

    def _index(self, words):
        found = (at for at, step in enumerate(self.steps) if _holds(step, words))
        assert (index := next(found, None)) is not None, f"no step that is left holds {words}"
        return index

    def _play(self, count):
        for _ in range(count):
            step = self.steps.pop(0)
            self.wait(step["t"] - self._t)
            self._t = step["t"]
            self.do(step)
        return self

    def _localise(self, step):
        line = recording.text(step).replace(ROOT, str(self.folder))
        real = self._ids.real
        return json.loads(re.sub(r"\b[a-z]+-\d+\b", lambda it: real.get(it[0], it[0]), line))

    def _take(self, step):
        fields = recording.read_signal(step)
        if step["signal"] == "result":
            fields["op"] = self._answered_order(step)
        elif step["signal"] == "dropped":
            fields["request"] = self._requests.get(step["request"], 0)
        elif step["signal"] == "post":
            self._requests[step.get("seq")] = self._seq + 1
        self.signal(convert(fields, AnySignal), kept=step.get("seq") != 0)

    def _answered_order(self, step):
        """What the agent did next holds only for the order that it was given."""
        wanted = dict(step["order"])
        if "request" in wanted:
            wanted["request"] = self._requests.get(wanted["request"])
        given = {op: recording.write_order(order) for op, order in self._orders(step["op"])}
        op = next((op for op, order in given.items() if order == wanted), None)
        assert op, f"the recording answers {step['op']} {wanted}; the orders are {self.orders}"
        return op

    def _orders(self, purpose):
        orders = self.live.session.orders.items()
        return [(op, it) for op, it in orders if re.match(f"{re.escape(purpose)}[#:]", op)]

    # The clock, the holder and the daemon

    def wait(self, seconds):
        """Fires each timer that falls due. Later steps keep the gaps between them."""
        end = self.clock.now + seconds
        while (timers := self.live.session.timers if self.live else {}) and (
            timers[name := min(timers, key=timers.get)] <= end
        ):
            self.clock.now = max(self.clock.now, timers[name])
            signals.fire_timer(self.live, name, has_strays=lambda: False)
        self.clock.now = end

    def signal(self, signal, kept=True):
        """Signals are numbered as they are given, so any order of them is a valid journal."""
        self._seq += kept
        numbered = structs.replace(signal, seq=self._seq if kept else 0, at=self.clock.now)
        signals.apply(self.live, [numbered])

    def carry_out(self, purpose, refused=None, had_draft=False):
        """Stands in for the holder on the oldest such order, and returns that."""
        assert self._orders(purpose), f"no {purpose} was ordered; the orders are {self.orders}"
        op, order = self._orders(purpose)[0]
        self.signal(Result(op, refused, had_draft))
        return order

    def restart(self):
        """The daemon, which then knows only what it has stored."""
        self._sessions._load(SESSION).insist()

    def launch(self, command, settings, prompt=None, resumed=False, env=()):
        """What was to be run is then in `launched`."""
        settings = convert(settings, Settings)
        env = {"HOME": str(self.home), "PATH": "", **dict(env)}
        live = self.live or self._add(command, settings.shell_rules(env))
        self._seq, self._requests = 0, {}
        with live.change():
            if prompt:
                live.ledger.enqueue(first := convert(prompt, Prompt))
                live.ledger.name_after(first.text)
            if live.session.ended:
                lifecycle.wake(live.session, self.clock.now)
                live.revive()
            shared = self._sessions.paths.shared
            mailbox = "http://127.0.0.1:1"
            context = LaunchContext(
                command, live.folder, env, settings, mailbox, "token", resumed, shared
            )
            self.launched = live.adapter.launch(context)
            live.session.resumable = live.adapter.resumed(command, None) is not None
            live.session.hibernate_after = settings.hibernate_after_secs
        files = self.launched.files | {"launch.json": json.dumps({"env": env})}
        for name, content in files.items():
            write_private(str(Path(live.folder, name)), content.encode())
        signals.connect(live, Process(PID, 0), None)

    def _add(self, command, shells):
        record = Session(
            id=SESSION,
            terminal=0,
            name=names.of_program(command[0]),
            named=False,
            agent=self._agent.name,
            command=command,
            shells=shells,
            cwd=str(self.project),
            created_at=self.clock.now,
            changed_at=self.clock.now,
        )
        return self._sessions.add(record, self._agent.adapter().MEMORY(), None)

    def end_job(self, job, code, output=""):
        """As when the keeper of one of cooee's own jobs exits."""
        piece = job_files.newest_piece(job_files.folder(self.live.folder, job))
        write_private(piece, output.encode())
        self.live.insist(lambda: self._sessions.jobs._end(self.live, job, code))

    # What a person does

    def send(self, text, raw=False, by=PERSON, key=None):
        """Returns the key for `prompt`."""
        key = key or f"prompt-{len(self._ids.of('prompt')) + 1}"
        sending.enqueue(by, self.live, text, raw, key)
        return key

    def answer(self, ask, text=None, by=PERSON, key=None, **given):
        """`ask` is an id. `given` has the other fields of `answering.Given`."""
        key = key or f"attempt at {self.store.last_event()} {text} {given}"
        given = answering.Given(key=key, text=text, **given)
        answering.accept(by, self.live, self.live.asks.get(ask), given)

    def dismiss(self, ask):
        answering.dismiss(self.live, self.live.asks.get(ask))

    def interrupt(self):
        with self.live.change():
            self.live.adapter.interrupt()

    def background(self):
        with self.live.change():
            self.live.adapter.background()

    def stop_job(self, job):
        with self.live.change():
            self.live.ledger.stop_job(job := self.live.ledger.jobs[job])
            if job.owner == "agent" and self.live.adapter.STOPS_JOBS:
                self.live.adapter.stop_job(job)

    def stop(self):
        with self.live.change(deliver=False):
            endings.stop(self.live.ledger)

    # Records, as the API shows them

    @property
    def live(self):
        return self._sessions.by_id.get(SESSION)

    @property
    def session(self):
        return show.session(self.live.ledger)

    @property
    def state(self):
        return self.live.session.state

    @property
    def turns(self):
        return [self._asks.show_turn(turn) for turn in self.store.turns(SESSION)]

    @property
    def asks(self):
        """Settled ones too, oldest first."""
        return [self.ask(each) for each in self._ids.of("ask")]

    @property
    def open_asks(self):
        return [each for each in self.asks if each["state"] == "open"]

    def ask(self, ask, whole=False):
        return self._asks.show(self.store.ask(ask), whole)

    @property
    def jobs(self):
        return [self._sessions.jobs.show(self.live, job) for job in self.live.ledger.all_jobs()]

    def prompt(self, key):
        """Its state and its note."""
        return (it := self.live.prompt(key)).state, it.note

    @property
    def orders(self):
        """Those that have no result yet, each with its purpose."""
        return [(op.partition("#")[0], order) for op, order in self.live.session.orders.items()]

    @property
    def outcome(self):
        """In the form of `recorded_outcome`."""
        line = recording.text(recording.outcome(self.live, self.store, self._ids))
        for name, real in {ROOT: str(self.folder), **self._ids.real}.items():
            line = line.replace(real, name)
        return json.loads(line)

    def _note_state(self, live):
        if [live.session.state] != self.states[-1:]:
            self.states.append(live.session.state)


def _holds(step, words):
    line = recording.text(step)
    return all(word in line for word in words)
