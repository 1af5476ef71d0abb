"""Searching 100,000 turns, and indexing them."""

import itertools
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial

from msgspec import json

from bench.report import Row, interleaved
from bench.rig import COOEE, timed
from cooee.client.connection import stop_daemon
from cooee.core.model import Turn

SESSIONS, TURNS = 100, 1000
QUERIES = {
    "a word that one turn has": "needle",
    "two words that most have": "word0x word1x",
    "a rare word and a common one": "needle word0x",
    "a word that 2% have": "word500x",
    "part of a code name": "name777",
    "two Chinese characters": "数据",
}


def _turns(chance):
    """Each has 120 words, as often as Zipf's law has them; one in ten also has some Chinese."""
    words = [f"word{it}x" if it % 10 != 7 else f"getName{it}" for it in range(50_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(1, TURNS + 1):
        prompt, answer = (
            " ".join(chance.choices(words, cum_weights=weights, k=n)) for n in (20, 100)
        )
        answer += "\n修复了数据库的连接" * (number % 10 == 0)
        at = time.time() - chance.random() * 3600 - (TURNS - number) * 3600
        yield Turn(
            number=number,
            prompt=prompt,
            answer=answer,
            origin="person",
            outcome="completed",
            started_at=at,
        )


def search(rig, repeats=21):
    def run(*arguments):
        return subprocess.run([COOEE, *arguments], env=rig.env, check=True, capture_output=True)

    def status():
        time.sleep(0.01)
        return 1000 * timed(partial(rig.client.call, "daemon/status"))

    sessions, chance = [rig.start("true")["id"] for _ in range(SESSIONS)], random.Random(1)
    for session in sessions:
        rig.client.wait(session)
    stop_daemon(rig.paths)
    with closing(sqlite3.connect(rig.paths.store)) as db, db:  # as an earlier version has left it
        for session in sessions:
            turns = list(_turns(chance))
            turns[0].prompt += " needle word0x" * (session == sessions[0])
            rows = ((session, it.number, json.encode(it).decode()) for it in turns)
            db.executemany("INSERT INTO turns VALUES (?, ?, ?)", rows)
    run("daemon", "start")
    with subprocess.Popen([COOEE, "search", "x"], env=rig.env, stdout=subprocess.DEVNULL) as first:
        began, busy = time.monotonic(), []
        while first.poll() is None:
            busy.append(status())
    yield Row(
        f"Indexing {SESSIONS * TURNS:,} turns", time.monotonic() - began, None, None, "s", None
    )
    busy, quiet = (sorted(it)[len(it) * 95 // 100] for it in (busy, [status() for _ in range(300)]))
    yield Row("A call meanwhile, 95th percentile", busy, "afterwards", quiet, "ms", None)
    commands = [("ls",), *(("search", words) for words in QUERIES.values())]
    assert all(b" ago\n" in run(*each).stdout for each in commands[1:])
    baseline, *times = interleaved(repeats, *(partial(timed, partial(run, *it)) for it in commands))
    for what, took in zip(QUERIES, times, strict=True):
        what = f"`cooee search` in {SESSIONS * TURNS:,} turns, for {what}"
        yield Row(what, 1000 * took, "`cooee ls`", 1000 * baseline, "ms", 2)
