"""How fast an ask gets out and its answer gets in, and what many asks leave behind."""

import contextlib
import json
import os
import sys
import time
from statistics import median

from bench.relay import ECHO, key_echo
from bench.report import Row
from bench.rig import pss
from cooee.client import connection, events
from cooee.wire.events import Asked, AskSettled

# It stamps the moments at which it writes a marker and reads an answer. The clock is the system's.
STAMPER = r"""
import os, sys, time
go, told = os.open(sys.argv[1] + ".go", os.O_RDWR), os.open(sys.argv[1] + ".told", os.O_RDWR)
while os.read(go, 1):
    written = time.monotonic()
    os.write(1, b"\x1b]2;phux-ask:Go on at %f?\x07" % written)
    os.read(0, 100)
    os.write(told, b"%f %f\n" % (written, time.monotonic()))
"""
ENDLESS = r"stty -echo; n=0; while n=$((n+1)); do printf '\033]2;phux-ask:Number %d?\007' $n; read a; done"
REST = 0.01


@contextlib.contextmanager
def consumer(rig):
    """The events from now on, and a function that sends an answer."""
    after = rig.client.call("daemon/status")["seq"]
    with (
        connection.dial(rig.paths.wire_socket) as wire,
        connection.dial(rig.paths.api_socket) as api,
    ):

        def answer(ask):
            request = {"method": "ask/answer", "params": {"ask": ask, "text": "yes"}}
            api.sendall(json.dumps(request).encode() + b"\n")

        wire.settimeout(60)
        yield (frame.event for frame in events.read(wire, after)), answer


def latencies(rig, repeats=200):
    """In ms: marker to Asked, answer to read, and a key's echo on a bare terminal."""
    base = f"{rig.folder}/stamper{time.monotonic_ns()}"
    for ending in (".go", ".told"):
        os.mkfifo(base + ending)
    session = rig.client.start([sys.executable, "-c", STAMPER, base], cwd=rig.folder, env=rig.env)
    rounds = []
    with (
        open(base + ".go", "wb", buffering=0) as go,
        open(base + ".told") as told,
        rig.terminal(rig.command("bare", ECHO)) as bare,
        consumer(rig) as (stream, answer),
    ):
        echo = key_echo(bare)
        for _ in range(repeats):
            go.write(b".")
            asked = next(each for each in stream if isinstance(each, Asked))
            received = time.monotonic()
            time.sleep(REST)
            sent = time.monotonic()
            answer(asked.ask_id)
            written, read = map(float, told.readline().split())
            next(each for each in stream if isinstance(each, AskSettled))
            time.sleep(REST)
            rounds.append((1000 * (received - written), 1000 * (read - sent), echo()))
    rig.client.remove(session["id"])
    return [median(column) for column in zip(*rounds, strict=True)]


def many_asks(rig, total=100_000):
    daemon, sizes = rig.client.call("daemon/status")["pid"], []
    with consumer(rig) as (stream, answer):
        holders = [rig.start(ENDLESS)["holder_pid"] for _ in range(10)]
        asked = (each for each in stream if isinstance(each, Asked))
        for number, event in zip(range(1, total + 1), asked, strict=False):
            answer(event.ask_id)
            if number in (total // 5, total):
                time.sleep(1.5)  # a holder compresses its scrollback once its output pauses
                store = os.path.getsize(rig.paths.store) / 2**20
                sizes.append((pss(daemon), median(map(pss, holders)), store))
    early = f"after {total // 5:,}"
    for what, before, after in zip(("the daemon", "a holder", "the store"), *sizes, strict=True):
        yield Row(f"Size of {what} after {total:,} answered asks", after, early, before, "MiB", 1.1)
