"""The daemon's wire socket."""

import json
import re
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from cooee.wire import events, frames
from tests.support import cases

ASKS = r"printf '\033]2;phux-ask[m7]:Run the migration??s=Now|Tonight\007'; read answer; echo got $answer"


class Subscriber:
    def __init__(self, cooee, **subscription):
        self.socket, self._decoder, self._frames = cooee.wire(), frames.Decoder(), []
        self.send(frames.Hello("test"), frames.Subscribe(**subscription))
        self.hello, *self.caught_up = self.sync()

    def send(self, *sent):
        self.socket.sendall(b"".join(map(frames.encode, sent)))

    def through(self, wanted):
        """Frames up to and with the first that is of the type `wanted`, or has such an event."""
        seen = []
        while not seen or not isinstance(getattr(seen[-1], "event", seen[-1]), wanted):
            while not self._frames:
                assert (data := self.socket.recv(1 << 16)), f"closed after {seen}"
                self._frames += self._decoder.feed(data)
            seen.append(self._frames.pop(0))
        return seen

    def sync(self):
        self.send(frames.Ping(1))
        return self.through(frames.Pong)[:-1]


@pytest.fixture
def subscribe(cooee):
    made = []
    yield lambda **subscription: made.append(Subscriber(cooee, **subscription)) or made[-1]
    for each in made:
        each.socket.close()


def test_the_consumer_in_the_docs_sees_a_marker_whose_script_gets_the_answer(cooee):
    page = (Path(__file__).parents[2] / "docs/wire.md").read_text()
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert "import cooee" not in source and "from cooee" not in source
    session = cooee.sh(ASKS)
    with subprocess.Popen(
        [sys.executable, "-u", "-c", source, cooee.paths.wire_socket],
        stdout=subprocess.PIPE,
        text=True,
    ) as consumer:
        try:
            ask, rest = consumer.stdout.readline().split(" ", 1)
        finally:
            consumer.kill()
    assert rest == "Run the migration? ['Now', 'Tonight']\n"
    assert cooee("answer", ask, "--choice", "2") == "answered: Tonight"
    cooee.shows(session, "got Tonight")


def test_the_life_of_a_session_on_the_wire(cooee, subscribe):
    wire = subscribe()
    cooee.sh(
        r"printf '\007\033]9;4;1\007\033]9;plain\007\033]777;notify;head;a;b\007'; read _; "
        + ASKS
        + "; exit 4"
    )
    seen = wire.through(events.Idle)
    cooee("send", "sh", "go")
    seen += wire.through(events.Asked)
    asked = seen[-1].event
    cooee("answer", asked.ask_id, "Now")
    seen += wire.through(events.Closed)
    assert {each.terminal for each in seen} == {1}
    assert [
        each.event
        for each in seen
        if not isinstance(
            each.event,
            events.SessionChanged
            | events.Dirty
            | events.Idle
            | events.Title
            | events.Bell
            | events.Notification,
        )
    ] == [
        events.Spawned(),
        events.Asked("m7", "Run the migration?", ["Now", "Tonight"], 0, asked.ask_id),
        events.AskChanged(asked.ask_id, "delivering", "Now", "cli"),
        events.AskSettled(asked.ask_id, "answered", "Now", "cli"),
        events.Closed(4),
    ]
    numbers = [each.seq for each in seen if each.seq]
    assert numbers == list(range(1, len(numbers) + 1))
    assert [
        each.event for each in seen if isinstance(each.event, events.Bell | events.Notification)
    ] == [events.Notification("", "plain"), events.Notification("head", "a;b"), events.Bell()]
    assert events.Dirty() in [each.event for each in seen]


def test_a_spinning_title_is_coalesced_and_its_last_value_arrives(cooee, subscribe):
    wire = subscribe()
    cooee.sh(r"for i in $(seq 300); do printf '\033]0;frame %s\007' $i; done; cat")
    assert [wire.through(events.Title)[-1].event.title for _ in range(2)] == [
        "frame 1",
        "frame 300",
    ]


def test_a_new_subscriber_first_gets_the_open_asks_with_their_age(cooee, subscribe):
    cooee.sh(ASKS)
    cooee.background("ask", "Loose?")
    cooee.open_asks(2)
    cooee("daemon", "stop")
    with sqlite3.connect(cooee.paths.store) as store:
        store.execute(
            "UPDATE asks SET data = json_set(data, '$.created_at', json_extract(data, '$.created_at') - 300)"
        )
    store.close()
    wire = subscribe()
    asked = [each for each in wire.caught_up if isinstance(each.event, events.Asked)]
    assert wire.caught_up[:2] == asked and {each.terminal for each in asked} == {1, None}
    assert all(300 <= each.event.elapsed_seconds < 400 for each in asked)
    wire.send(frames.Subscribe())
    assert not [each for each in wire.sync() if isinstance(each.event, events.Asked)]


def test_one_terminal_alone(cooee, subscribe):
    first, second = cooee.start("cat"), cooee.start("cat")
    wire = subscribe(terminal=2)
    cooee("stop", first)
    cooee("stop", second)
    assert {each.terminal for each in wire.through(events.Closed)} == {2}
    assert subscribe(terminal=9).caught_up[0].code == 104


def test_a_client_resumes_after_its_last_number_or_is_told_of_the_gap(cooee, subscribe):
    session = cooee.sh(ASKS)
    [ask] = cooee.open_asks()
    before = subscribe(after=0)
    last = max(each.seq or 0 for each in before.caught_up)
    for name in ("one", "two"):
        cooee("rename", session, name)
    cooee.kill_daemon()
    resumed = subscribe(after=last)
    assert [(each.seq, each.event.name) for each in resumed.caught_up if each.seq] == [
        (last + 1, "one"),
        (last + 2, "two"),
    ]
    assert resumed.hello == before.hello

    with sqlite3.connect(cooee.paths.store) as store:
        store.execute("DELETE FROM events WHERE seq <= ?", (last + 1,))
    store.close()
    gap, still_open, kept = subscribe(after=1).caught_up[:3]
    assert (gap.event, still_open.event.ask_id, kept.seq) == (
        events.Gap(2, last + 1),
        ask["id"],
        last + 2,
    )
    assert isinstance(subscribe(after=10**9).caught_up[0].event, events.Gap)


def test_a_subscriber_that_stops_reading_is_dropped_and_slows_nobody(cooee, subscribe):
    stalled, reading = subscribe(), subscribe()
    go = cooee.gate()
    cooee.sh(
        r"""for batch in 1 2 3 4 5 6; do
            cat gate; for n in $(seq 100); do printf '\033]2;phux-ask:%s%04000d\007' "$batch.$n" 0; done
        done"""
    )
    for _ in range(6):  # in batches, or a test that is held up would itself be dropped
        go()
        for _ in range(100):
            reading.through(events.Asked)
    assert not any(isinstance(each.event, events.Asked) for each in reading.through(events.Closed))
    assert len(stalled.socket.makefile("rb").read()) < 600 * 4000


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ("00000000", 3),
        ("7fffffff", 4),
        ("000000044101040f", 3),
        (frames.encode(frames.Hello(major=1)).hex(), 1),
    ],
)
def test_a_bad_frame_gets_an_error_and_closes_that_connection_alone(subscribe, data, code):
    bad, good = subscribe(), subscribe()
    bad.socket.sendall(bytes.fromhex(data))
    assert bad.through(frames.Error)[-1].code == code
    assert bad.socket.recv(1) == b""
    good.send(frames.UnknownFrame(0x55, b""))
    assert [each.code for each in good.sync()] == [2]


def test_a_client_of_a_later_minor_version_is_told_ours(subscribe):
    later = subscribe()
    later.send(frames.Hello(minor=8))
    [reply] = later.sync()
    assert (reply.major, reply.minor, reply.patch) == (0, 5, 0)


def test_events_follows_our_daemon_through_a_kill(cooee):
    session = cooee.sh(ASKS)
    cooee.open_asks()
    lines = map(json.loads, cooee.background("events", "--json").stdout)
    first = next(lines)
    assert (first["event"], first["terminal"], first["id"]) == ("asked", 1, "m7")
    cooee.kill_daemon()
    cooee("rename", session, "after")
    assert (
        next(line for line in lines if line["event"] in ("asked", "session_changed"))["name"]
        == "after"
    )


def test_events_reads_any_such_socket(cooee, monkeypatch):
    known = [case for case in cases.load("wire_frames") if "json" in case]
    monkeypatch.chdir(cooee.project)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("other.sock")
        server.listen()
        follower = cooee.background("events", "--json", "--socket", "other.sock")
        with server.accept()[0] as peer:
            peer.recv(1000)
            peer.sendall(bytes.fromhex("".join(case["hex"] for case in known)))
    assert list(map(json.loads, follower.stdout)) == [case["json"] for case in known]
    assert follower.wait() == 0
    assert "nothing listens" in cooee.fails("events", "--socket", "other.sock")
