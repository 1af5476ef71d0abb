"""How long a person waits for a real agent: at its start, and at an attach that wakes it."""

import asyncio
import contextlib
import os
import sys
import time
from functools import partial

import psutil

from bench.agent_home import agent_home
from bench.report import Row, interleaved
from cooee.agents import REAL
from cooee.system import processes
from tests.real.agent import named
from tests.support.model import say
from tests.support.repositories import Git

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 9))
WAKES = min(ROUNDS, 5)
NAMES = os.environ.get("BENCH_NAMES", " ".join(REAL)).split()
ANSWER = "The answer that was last on its screen."
# Codex draws its box before it has a server, and names its model once it can take a prompt.
READY = {"codex": "mock"}
_HOSTS = "cooee", "bare"
# pip's script for a command imports `re`.
_EXEC = "import os, re, sys; os.execvp(sys.argv[1], sys.argv[1:])"
_SHELL = 'echo ready; read _; exec "$@"'


def _strays(home):
    """Such as the server that bare Codex leaves for its next start."""
    found = processes.marked("COOEE_HOME", home.paths.home)
    return processes.families(found, spare=[home.daemon_pid()])


@contextlib.contextmanager
def _agent(name):
    with agent_home() as (home, model):
        files = {f"src/{n % 20}/{n}.txt": f"{n}\n" for n in range(500)}
        Git(home.project, home.env).init(files)
        agent = named(name)(home, model)
        home.start_daemon()
        yield home, model, agent
        for session in home.client.sessions():
            home.client.remove(session["id"])
        asyncio.run(processes.end(_strays(home)))


def _until_shown(home, command, text):
    """Seconds from the Enter at a shell, and the terminal."""
    terminal = home.terminal("-c", _SHELL, "sh", *command, program="sh")
    terminal.shows("ready")
    began = time.perf_counter()
    terminal.type("\r")
    terminal.shows(text)
    return time.perf_counter() - began, terminal


def _end(terminal):
    """With its helpers, which would take a core from the next start."""
    family = processes.families(filter(None, [processes.identify(terminal.process.pid)]))
    asyncio.run(processes.end(family))
    terminal.close()


def _start(home, agent, host, mark=None):
    command = [*([home.program] if host == "cooee" else []), agent.name, *agent.arguments]
    took, terminal = _until_shown(home, command, mark or READY.get(agent.name, agent.prompt_mark))
    for session in home.client.sessions():
        if session["pid"]:
            home.wait(session["id"], "idle")
            home.client.remove(session["id"])
    _end(terminal)
    return took * 1000


def _least(home, agent):
    """A command in Python that only starts the agent as cooee does."""
    command = [agent.name, *agent.arguments]
    _, hosting = _until_shown(home, [home.program, *command], agent.prompt_mark)
    [session] = home.client.sessions()  # whose plugins and mailbox the others use
    process = psutil.Process(session["pid"])
    added = [f"{k}={v}" for k, v in process.environ().items() if home.env.get(k) != v]
    least = ["env", *added, sys.executable, "-c", _EXEC, *process.cmdline()]

    def start(command):
        took, terminal = _until_shown(home, command, agent.prompt_mark)
        _end(terminal)
        return took * 1000

    ours, bare = interleaved(3 * ROUNDS, partial(start, least), partial(start, command))
    hosting.close()
    what = "A Python that does nothing but start it with cooee's plugins"
    return Row(what, ours, f"`{agent.name}`", bare, "ms", None)


def _wake(home, session):
    home.until(lambda: not home.client.session(session)["pid"])
    took, terminal = _until_shown(home, [home.program, "attach", session], ANSWER)
    home.until(lambda: (it := home.client.session(session))["pid"] and it["state"] == "idle")
    terminal.close()
    home.until(lambda: not home.client.session(session)["pid"])
    return took * 1000


def starts(_rig):
    for name in NAMES:
        with _agent(name) as (home, _, agent):
            measures = [partial(_start, home, agent, host) for host in _HOSTS]
            interleaved(1, *measures)  # an agent's first start fills its caches
            ours, bare = interleaved(ROUNDS, *measures)
            yield Row(f"`cooee {name}` to its prompt", ours, f"`{name}`", bare, "ms", 1.15)
            if name == "claude":
                yield _least(home, agent)
            if name in READY:
                ours, bare = interleaved(
                    ROUNDS, *(partial(it, agent.prompt_mark) for it in measures)
                )
                yield Row(
                    "The same, to the first sight of its box", ours, f"`{name}`", bare, "ms", 1.15
                )


def wakes(_rig):
    for name in NAMES:
        with _agent(name) as (home, model, agent):
            home.configure("hibernate_after_secs = 0.3")
            model.on("the task", say(ANSWER))
            session = agent.start("the task")
            ours, bare = interleaved(
                WAKES, partial(_wake, home, session), partial(_start, home, agent, "bare")
            )
        what = f"Attach to a hibernated {REAL[name].title}, to its last screen"
        yield Row(what, ours, f"`{name}` to its prompt", bare, "ms", 0.3)
