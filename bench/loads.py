"""Whether one session's load, at ten times its usual size or past a limit, delays another's ask."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from PIL import Image

from bench.bystanders import Bystanders, just
from bench.report import Row
from bench.rig import COOEE
from cooee.client import connection
from cooee.core import limits
from cooee.core.limits import KIB, MIB
from cooee.core.model import Job, Turn
from cooee.daemon.state.store import Store
from cooee.wire import fields, frames

PROSE = (
    "The **fix** is in `login.py`, and the tests pass.\n\n- One more point, with a few words.\n\n"
)


def _prose(size):
    return (PROSE * (size // len(PROSE) + 1))[:size]


@contextlib.contextmanager
def _session(rig, script, **options):
    session = rig.start(script, **options)["id"]
    yield session
    rig.client.remove(session)


@contextlib.contextmanager
def _queue(rig, size):
    def load():
        for _ in range(limits.QUEUED_PROMPTS):
            assert rig.client.send(session, text)["status"] == "queued"

    with _session(rig, r"printf '\033]2;phux-ask:Wait?\007'; exec cat") as session:
        text = _prose(size)
        rig.client.wait(session, "waiting")
        yield load


@contextlib.contextmanager
def _upload(rig):
    """Noise, which does not compress, as a PNG of nearly 32 MiB."""
    if not (file := Path(rig.folder, "noise.png")).exists():
        Image.frombytes("RGB", (3800, 2900), os.urandom(3800 * 2900 * 3)).save(
            file, compress_level=0
        )
    demo = [sys.executable, "-P", "-m", "cooee.agents.demo.program", "", "0"]
    session = rig.client.start(demo, agent="demo", cwd=rig.folder, env=rig.env)["id"]
    rig.client.wait(session, "idle")
    yield lambda: rig.client.send(session, "Look", images=[file])
    rig.client.remove(session)


def _history(rig):
    """A session of 1,000 turns of 100 KiB and 1,000 ended jobs, put straight into the store.
    A session keeps 50 ended jobs, so the rest are another's."""
    session, other = (rig.start("exec cat")["id"] for _ in range(2))
    answer = _prose(100 * KIB)
    with contextlib.closing(Store(rig.paths.store)) as store:
        for number in range(1, 1001):
            ended = {"started_at": 1, "ended_at": 2}
            turn = {"prompt": "Go on", "origin": "person", "outcome": "completed", **ended}
            job = {"command": "make", "owner": "cooee", "origin": "background", **ended}
            store.save_turn(session, Turn(number=number, answer=answer, **turn))
            store.save_job(
                session if number <= 50 else other, Job(id=f"{number:08}", state="exited", **job)
            )
    return session


@contextlib.contextmanager
def _index(rig):
    """As after an upgrade. It goes on in the background, and would add to every other load."""

    def load():
        while rig.client.call("session/search", words="nowhere")["indexing"]:
            pass

    Path(f"{rig.paths.store}.search").unlink(missing_ok=True)
    yield load


def _exchange(path, data, until):
    """All that the daemon says, until it has said `until` or hung up."""
    with connection.dial(path) as server:
        server.sendall(data)
        said = bytearray()
        while not said.endswith(until) and (more := server.recv(1 << 18)):
            said += more
    return said


def _repeat(rig, method, **params):
    return just(lambda: [rig.client.call(method, **params) for _ in range(20)])


def _batch(rig, line, expected):
    def load():
        assert expected in _exchange(rig.paths.api_socket, line + b"\n", b"\n")

    return just(load)


def _frames(rig, data, last):
    def load():
        assert _exchange(rig.paths.wire_socket, data, last).endswith(last)

    return just(load)


@contextlib.contextmanager
def _hook(rig, route, event, tool, tool_input):
    """Claude Code's adapter on a stand-in program. The load posts the hook as Claude would."""

    def load():
        mailbox = http.client.HTTPConnection(urlsplit(hook["url"]).netloc)
        mailbox.request("POST", route, json.dumps(body), hook["headers"])
        if route == "/permission":
            rig.client.wait(session, "waiting", timeout=60)
        else:
            assert mailbox.getresponse().status == 200

    Path(program := f"{rig.folder}/stand-in").write_text("#!/bin/sh\nexec cat\n")
    os.chmod(program, 0o700)
    session = rig.client.start([program], agent="claude", cwd=rig.folder, env=rig.env)["id"]
    hooks = json.loads(Path(rig.paths.session(session), "plugin/hooks/hooks.json").read_text())
    hook = hooks["hooks"]["PermissionRequest"][0]["hooks"][0]
    body = {"hook_event_name": event, "tool_name": tool, "tool_input": tool_input}
    yield load
    rig.client.remove(session)


def _write(rig):
    """Each round has another text, since a diff is cached."""
    lines = [f"    value_{number} = compute({time.time()})\n" for number in range(2000)]
    Path(path := f"{rig.folder}/written.py").write_text("".join(lines))
    content = "".join(line.upper() if at % 2 else line for at, line in enumerate(lines))
    tool_input = {"file_path": path, "content": content}
    return _hook(rig, "/permission", "PermissionRequest", "Write", tool_input)


def _command(rig, command):
    return partial(_hook, rig, "/bash", "PreToolUse", "Bash", {"command": command})


@contextlib.contextmanager
def _markers(rig, count):
    def load():
        rig.client.send(session, "go")
        rig.client.wait(session, "done", timeout=60)

    text = "".join(f"\x1b]2;phux-ask:Number {number}?\x07" for number in range(count))
    Path(rig.folder, "markers").write_text(text)
    with _session(rig, "read _; cat markers") as session:
        yield load


@contextlib.contextmanager
def _open_asks(rig, count):
    def load():
        with connection.dial(rig.paths.api_socket) as server, server.makefile("rb") as replies:
            for number in range(count):
                server.sendall(
                    b'{"id": 1, "method": "ask/create", "params": {"question": "Go?"}}\n'
                )
                reply = replies.readline()
                assert (b'"error"' in reply) == (number >= limits.SCRIPT_ASKS), (number, reply)

    yield load
    while any(ask["source"] == "script" for ask in rig.client.asks()):  # they end with the load
        time.sleep(0.05)


@contextlib.contextmanager
def _removal(rig):
    ready = r"printf '\033]7501;state=idle\007'"
    session = rig.start(f"for _ in $(seq 200); do sleep 999 & done; {ready}; wait")["id"]
    (folder := Path(rig.paths.session(session), "many")).mkdir()
    for number in range(10_000):
        (folder / str(number)).touch()
    rig.client.wait(session, "idle")
    yield lambda: rig.client.remove(session)


def _peak(pid):
    """Of resident memory, in MiB."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def _log_peaks(rig, session):
    """Of the command, read just before its last turn, and of the daemon."""
    daemon = rig.client.call("daemon/status")["pid"]
    Path(f"/proc/{daemon}/clear_refs").write_text("5")  # which resets the peak
    before = _peak(daemon)
    with subprocess.Popen([COOEE, "log", session], env=rig.env, stdout=subprocess.PIPE) as log:
        for _ in range(998):
            log.stdout.read(100 * KIB)
        command = _peak(log.pid)
        log.stdout.read()
    request = json.dumps({"id": 1, "method": "session/log", "params": {"session": session}})
    assert len(_exchange(rig.paths.api_socket, request.encode() + b"\n", b"\n")) > 1000 * 100 * KIB
    yield Row("Peak memory of `cooee log`, 1,000 turns of 100 KiB", command, None, None, "MiB", 30)
    what = "The daemon's, for that and for `session/log`"
    yield Row(what, _peak(daemon), "before", before, "MiB", 1.5)


def loads(rig):
    began, talked = os.getloadavg()[0], _history(rig)
    log = partial(subprocess.run, [COOEE, "log", talked], env=rig.env, stdout=subprocess.DEVNULL)
    calls = json.dumps([{"id": 1, "method": "session/list"}] * 100).encode()
    pings = b"".join(frames.encode(frames.Ping(number)) for number in range(100))
    empty_fields = frames.encode(frames.UnknownFrame(frames.Ping.TYPE, b"\x09\x04\x00" * 5_000_000))
    refusal = f"{fields.MAX_FIELDS} fields".encode()
    command = "cd src && " + "git add 'one file.rs' && " * 80 + "cargo build"
    yield from _log_peaks(rig, talked)
    with contextlib.ExitStack() as stack:
        row = Bystanders(rig, stack).row
        indexed = row("Once: 1,000 such turns are indexed", partial(_index, rig), 5)
        yield row(
            "Another session's slowest ask: with no load", just(lambda: time.sleep(0.3)), aim=None
        )
        yield row("100 prompts of 100 KiB are queued", partial(_queue, rig, 100 * KIB))
        yield row("`cooee log` of 1,000 turns of 100 KiB", just(partial(log, check=True)), 3)
        yield row("`view/detail` of that session", _repeat(rig, "view/detail", session=talked))
        yield row(
            "`process/tail` among 1,000 ended jobs", _repeat(rig, "process/tail", job="00000007")
        )
        yield row("A permission to write 2,000 lines", partial(_write, rig))
        yield row("A shell command of 2 KB is judged", _command(rig, command))
        yield row("A batch of 100 calls", _batch(rig, calls, b'"result"'))
        yield row("100 frames at once", _frames(rig, pings, frames.encode(frames.Pong(99))))
        yield row("100 markers at once", partial(_markers, rig, 100))
        yield row("100 asks of scripts are opened, and dropped", partial(_open_asks, rig, 100))
        yield row(
            "The page has 20 KiB of Markdown parsed",
            just(partial(rig.client.call, "view/markdown", texts=[_prose(20 * KIB)])),
        )
        yield row("`rm` of 200 processes and 10,000 files", partial(_removal, rig))
        yield row("`rm` of the session of 1,000 turns", just(partial(rig.client.remove, talked)), 1)
        yield indexed
        yield row("At the limit: 100 prompts of 1 MiB", partial(_queue, rig, MIB), 1)
        yield row("At the limit: an image of 32 MiB", partial(_upload, rig), 3)
        yield row(
            "Past it: a 4 MB batch `[1,1,…]`",
            _batch(rig, b"[" + b"1," * 2_000_000 + b"1]", b'"code":5'),
        )
        yield row("Past it: a 15 MB frame of empty fields", _frames(rig, empty_fields, refusal))
        yield row("Past it: 12,000 × `sudo `", _command(rig, "sudo " * 12_000 + "cargo build"))
        yield row("Past it: 50,000 markers at once", partial(_markers, rig, 50_000), 3)
        yield row("Past it: 2,000 asks of scripts", partial(_open_asks, rig, 2000), 3)
    rig.afterword.append(f"\nLoad average around `loads`: {began:.1f} and {os.getloadavg()[0]:.1f}")
