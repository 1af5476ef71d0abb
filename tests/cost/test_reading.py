"""Looking at a session costs what is shown, however much is kept."""

import asyncio
import contextlib
import json
import socket
import sys
import tracemalloc
from unittest.mock import AsyncMock

import pytest

from cooee import Client, CooeeError
from cooee.cli import main, output
from cooee.core import limits
from cooee.core.model import Job, Turn
from cooee.daemon.api import rpc
from cooee.daemon.sessions import stopping
from cooee.system import processes

TURNS, LONG = 300, 20_000


@pytest.fixture
def talked(daemon, monkeypatch):
    """A session of many long turns, and a `Client` that reaches it."""
    daemon.add()
    with daemon.store.transaction():
        for number in range(1, TURNS + 1):
            turn = Turn(number=number, prompt=str(number), origin="person", started_at=number)
            turn.answer, turn.ended_at = "a" * LONG, number
            turn.outcome = "completed" if number % 100 else "failed"
            daemon.store.save_turn("s", turn)
    monkeypatch.setattr(Client, "call", lambda _, name, **params: daemon.call(name, **params))
    daemon.reset()
    return daemon


@contextlib.contextmanager
def within_memory(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("last", [None, 1, 7, 8, 150, TURNS + 1])
def test_pages_add_up_to_the_log(talked, last):
    whole = talked.call("session/log", session="s", last=last)
    assert [int(it["prompt"]) for it in whole] == [*range(1, TURNS + 1)][-(last or TURNS) :]
    assert Client().turns("s", last=last) == whole


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_log_command_holds_a_page_at_a_time(talked, tmp_path, monkeypatch, flags):
    parser, action = main.build("log")
    with (tmp_path / "out").open("w") as out, within_memory(TURNS * LONG / 4):
        monkeypatch.setattr(sys, "stdout", out)
        action(parser.parse_args(["s", *flags]))
    assert (tmp_path / "out").read_text().count("a" * LONG) >= TURNS


@pytest.mark.parametrize("at_terminal", [False, True])
@pytest.mark.parametrize("items", [[], [{"a": [1]}], [{"a": "\n"}, {}, 3]])
def test_a_list_that_is_printed_in_pieces_looks_the_same(capsys, monkeypatch, at_terminal, items):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: at_terminal)
    output.print_json(items)
    whole = capsys.readouterr().out
    output.print_json_list(iter(items))
    assert capsys.readouterr().out == whole


def test_session_log_is_sent_as_it_is_read_and_no_reply_cuts_into_it(talked, tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "peer_pid", lambda _: 0)
    calls = [("session/log", {"session": "s"}), ("ask/list", {})]

    async def exchange(out):
        ours, theirs = socket.socketpair()
        server = rpc.Server(talked.services, talked.dispatcher, talked.tasks)
        server.accept(*await asyncio.open_unix_connection(sock=theirs))
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        for name, params in calls:
            writer.write(
                json.dumps({"id": name, "method": name, "params": params}).encode() + b"\n"
            )
        writer.write_eof()
        while data := await reader.read(1 << 16):
            out.write(data)
        writer.close()

    with (tmp_path / "out").open("wb") as out, within_memory(TURNS * LONG / 3):
        asyncio.run(exchange(out))
    assert list(map(json.loads, (tmp_path / "out").read_text().splitlines())) == [
        {"jsonrpc": "2.0", "id": name, "result": talked.call(name, **params)}
        for name, params in calls
    ]


def test_the_recap_counts_turns_without_reading_them(talked):
    detail = talked.call("view/detail", session="s")
    assert detail["recap"] == ["297 turns finished", "3 turns failed"]
    assert talked.read < 3 * LONG
    plans = [talked.store._db.execute(f"EXPLAIN {it}").fetchall() for it in [*talked.statements]]
    assert plans and "Function" not in {step[1] for plan in plans for step in plan}  # json_extract
    talked.sessions.by_id["s"].session.seen_at = 298
    assert talked.call("view/detail", session="s")["recap"] == ["1 turn finished", "1 turn failed"]


def test_a_removal_deletes_a_long_history_a_turn_at_a_time(talked, monkeypatch):
    left, remove = [], talked.store.remove_session
    monkeypatch.setattr(
        talked.store,
        "remove_session",
        lambda it: [left.append(len(talked.store.turns(it))), remove(it)],
    )
    monkeypatch.setattr(stopping, "stop", AsyncMock())  # it has no process to end
    talked.call("session/remove", session="s")
    assert (left, talked.store.turns("s")) == ([1], [])


def test_the_view_gets_a_huge_turn_shortened_and_the_log_has_all_of_it(daemon):
    with (live := daemon.add()).change():
        live.ledger.start_turn("p" * limits.PROMPT)
        live.ledger.end_turn("completed", "a" * limits.PROMPT)
    [turn] = daemon.call("view/detail", session="s")["turns"]
    for field in ("prompt", "answer", "prose"):
        assert len(turn[field]) <= limits.SHOWN_TURN and turn[field].endswith("[shortened]")
    assert len(daemon.call("session/log", session="s")[0]["answer"]) == limits.PROMPT


def test_finding_a_job_reads_no_other(daemon):
    for name in "ab":
        daemon.add(name)
        for number in range(50):
            job = Job(
                id=f"{name}{number:02}x",
                command="c" * 1000,
                owner="cooee",
                origin="background",
                started_at=0,
            )
            job.state = "exited"
            daemon.store.save_job(name, job)
    daemon.reset()
    assert daemon.call("process/tail", job="b17")["state"] == "exited"
    assert daemon.store.forget_jobs("a", keep=48) == ["a00x", "a01x"]
    assert daemon.read < 2000
    for wanted, told in (("b1", "could be b10x, b11x"), ("c", "no job"), ("", "no job")):
        with pytest.raises(CooeeError, match=told):
            daemon.call("process/tail", job=wanted)
