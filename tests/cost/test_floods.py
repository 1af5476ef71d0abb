"""Input without end is refused at a stated limit, or taken in turns with other work."""

import asyncio
import json
import os
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cooee import CooeeError
from cooee.core import errors, limits
from cooee.core.asks import alerts
from cooee.core.model import Prompt, Question
from cooee.core.signals import Entered, Marker
from cooee.daemon import tasks
from cooee.daemon.alerts.watcher import AlertWatcher
from cooee.daemon.api import rpc
from cooee.daemon.api.subscribers import Subscriber
from cooee.daemon.holders import signals
from cooee.daemon.holders.supervisor import Supervisor
from cooee.daemon.hosts.link import Link
from cooee.daemon.hosts.mirror import Mirror
from cooee.daemon.hosts.protocol import Cursor, Update
from cooee.system import processes
from cooee.web.stream import Stream
from cooee.wire import events, fields, frames

ONES = b"[" + b"1," * 2_000_000 + b"1]"


def respond(daemon, line):
    return asyncio.run(daemon.dispatcher.respond(line, daemon.caller))


def test_a_request_of_millions_of_values_is_refused_unparsed(daemon, monkeypatch):
    monkeypatch.setattr(rpc, "json", None)
    for line in (ONES, b'{"id": "' + b"x" * 10**6 + b'", "params": [' + b"[]," * 10**6 + b"0]}"):
        assert respond(daemon, line)["error"]["code"] == errors.TOO_LARGE


JSON = st.recursive(
    st.text('\\",[{x', max_size=8) | st.none(),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.text('\\",'), inner, min_size=1),
    max_leaves=10,
)


@settings(max_examples=50)
@given(JSON)
def test_values_are_counted_whatever_the_strings_hold(value):
    def count(it):
        inner = it.values() if isinstance(it, dict) else it if isinstance(it, list) else ()
        return sum(1 + count(each) for each in inner)

    line = json.dumps([value]).encode()
    assert not limits.has_more_values(line, count([value]))
    assert limits.has_more_values(line, count([value]) - 1)


def test_a_batch_has_a_limit_and_takes_turns(daemon, monkeypatch):
    call, order = {"id": 1, "method": "ask/list"}, []
    over = json.dumps([call] * (limits.BATCH + 1)).encode()
    assert respond(daemon, over)["error"]["code"] == errors.TOO_LARGE
    assert len(respond(daemon, json.dumps([call] * limits.BATCH).encode())) == limits.BATCH

    async def one(message):
        await daemon.dispatcher.respond(json.dumps(message).encode(), daemon.caller)
        order.append(type(message))

    async def both():
        await asyncio.gather(one([1] * 10), one(1))

    monkeypatch.setattr(tasks, "_STRETCH", -1)
    asyncio.run(both())
    assert order == [int, list]


def test_a_frame_of_empty_fields_is_refused_at_the_limit(monkeypatch):
    def ping(count):
        return (1 + 3 * count).to_bytes(4) + b"\x7f" + b"\x09\x04\x00" * count

    assert len(next(frames.Decoder().feed(ping(fields.MAX_FIELDS))).extra) == fields.MAX_FIELDS
    takes, take = [], fields.Reader.take
    monkeypatch.setattr(fields.Reader, "take", lambda *given: takes.append(1) or take(*given))
    with pytest.raises(fields.WireError) as raised:
        next(frames.Decoder().feed(ping(1_000_000)))
    assert (raised.value.code, len(takes)) == (fields.TOO_LARGE, 4 * fields.MAX_FIELDS)


def test_a_flood_of_frames_is_answered_in_order_and_one_in_each_turn_of_the_loop(daemon):
    async def flood():
        subscriber, stream = Subscriber(daemon.services), Stream(None, "phone")
        subscriber.connection_made(stream)
        subscriber.data_received(b"".join(frames.encode(frames.Ping(n)) for n in range(50)))
        answered = []
        while not stream._reading.is_set():
            answered.append([each.nonce for each in frames.Decoder().feed(stream._queue)])
            await asyncio.sleep(0)
        return answered

    assert asyncio.run(flood()) == [list(range(count + 1)) for count in range(50)]


def test_a_host_is_held_to_limits_too(daemon, monkeypatch):
    async def read():
        link = Link([], "", "/", {})
        link._process = Mock(stdout=asyncio.StreamReader(limits.API_MESSAGE))
        link._process.stdout.feed_data(b'{"id": 1, "result": ' + ONES + b"}\n")
        await link._read()
        return link._reason

    assert "2,000,000 values" in asyncio.run(read())
    monkeypatch.setattr(limits, "HOST_EVENTS", 100)
    mirror = Mirror("box", daemon.store, daemon.services.event_log, daemon.services.notifier)
    bell = frames.encode(frames.EventFrame(events.Bell()))
    for data, told in (
        (bell * 101, "100 events"),
        (b"\0\0\x30\1\xb3" + b"\t\4\0" * 4096, "fields"),
    ):
        with pytest.raises(ValueError, match=told):
            mirror.take(Update(cursor=Cursor(), whole=False, entries=[], frames=data))


@pytest.fixture
def flooded(daemon, monkeypatch):
    """A session that has written 500 markers at once, where 20 is the limit."""
    monkeypatch.setattr(limits, "MARKERS", 20)
    live = daemon.add()
    signals.apply(live, [Marker(f"phux-ask:{n}?", seq=n) for n in range(1, 501)])
    return live


def questions(daemon):
    return Counter(each["state"] for each in daemon.call("ask/list", all=True)), [
        each["question"] for each in daemon.call("ask/list")
    ]


def end_pause(live):
    [timer] = live.session.timers
    signals.fire_timer(live, timer, list)


def test_of_a_flood_of_markers_only_the_latest_asks_and_nothing_is_typed_meanwhile(daemon, flooded):
    with flooded.change():
        flooded.ledger.enqueue(Prompt(id="p", text="not an answer", origin="person"))
    assert (questions(daemon), flooded.session.orders) == (({"withdrawn": 20}, []), {})
    end_pause(flooded)
    assert questions(daemon) == ({"withdrawn": 20, "open": 1}, ["500?"])
    daemon.clock.now += limits.MARKER_SECONDS
    signals.apply(flooded, [Marker("phux-ask:Calm?", seq=501)])
    assert questions(daemon)[1] == ["Calm?"]


@pytest.mark.parametrize("signal", [Entered(seq=501), Marker(None, seq=501)])
def test_the_latest_of_a_flood_does_not_ask_once_it_is_gone(daemon, flooded, signal):
    signals.apply(flooded, [signal])
    end_pause(flooded)
    assert questions(daemon)[1] == []


def test_markers_that_are_answered_are_no_flood(daemon, monkeypatch):
    monkeypatch.setattr(limits, "MARKERS", 5)
    rounds = ((Marker(f"phux-ask:{n}?", seq=n), Entered(seq=n + 1)) for n in range(1, 41, 2))
    signals.apply(daemon.add(), [signal for each in rounds for signal in each])
    assert questions(daemon) == ({"answered": 20}, [])


@pytest.mark.parametrize("source", ["its socket", "its last word"])
def test_a_holders_signals_are_taken_a_few_at_a_time(daemon, source):
    live, cursors = daemon.add(), [0]
    supervisor = Supervisor(live, daemon.paths, daemon.services.event_log, None, None, True)
    sent = [{"type": "marker", "title": None, "seq": n} for n in range(1, 100)]
    sent.append({"type": "exit", "code": 0, "seq": 100})
    Path(live.folder, "exit.json").write_text(json.dumps({"format": 1, "signals": sent}))

    async def watch():
        if source == "its socket":
            taking = asyncio.create_task(supervisor._receive_paced(list(map(json.dumps, sent))))
        else:
            taking = asyncio.create_task(supervisor._conclude())
        while not taking.done():
            await asyncio.sleep(0)
            cursors.append(live.session.cursor)

    asyncio.run(watch())
    assert cursors[-1] == 100 and max(map(int.__sub__, cursors[1:], cursors)) <= 10


@pytest.mark.parametrize("inside", [True, False])
def test_scripts_asks_have_a_limit_and_each_is_made_an_alert_once(daemon, monkeypatch, inside):
    monkeypatch.setattr(limits, "SCRIPT_ASKS", 30)
    exited = asyncio.Event()
    monkeypatch.setattr(
        processes, "wait_for_exit", follow := Mock(side_effect=lambda _: exited.wait())
    )
    monkeypatch.setattr(alerts, "of_ask", made := Mock(wraps=alerts.of_ask))
    services, (busy, other) = daemon.services, map(daemon.add, "ab")
    monkeypatch.setattr(services.notifier.targets, "all", lambda _: {})

    def ask(owner, number):
        services.scripts.open(owner, os.getpid(), Question("Go?"), None, f"{number:08}")

    async def ask_and_look():
        watcher = AlertWatcher(daemon.sessions, services.asks, services.notifier)
        for number in range(30):
            ask(busy if inside else None, number)
            watcher._look()
        with pytest.raises(CooeeError, match="limit of 30 open asks"):
            ask(busy if inside else None, 30)
        ask(other, 31)
        watcher._look()
        assert made.call_count == len(services.asks.live()) == 31
        exited.set()
        await services.event_log.watch.until(lambda: not services.asks.live())

    asyncio.run(ask_and_look())
    assert follow.call_count == 2  # once for each owner


def test_a_script_is_not_given_another_ask_that_has_its_id_by_chance(daemon):
    async def ask(*texts):
        scripts, key = daemon.services.scripts, "0123456789abcdef"
        made = [scripts.open(None, os.getpid(), Question(it), None, key).id for it in texts]
        await daemon.tasks.close()
        return made

    assert asyncio.run(ask("A?", "B?", "B?")) == ["01234567", "12345678", "12345678"]
