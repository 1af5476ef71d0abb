"""`cooee ask`."""

import json
import signal

import pytest

from cooee.client import connection


@pytest.mark.parametrize("mishap", ["none", "kill", "stop"])
def test_it_blocks_until_answered_through_a_daemon_restart(cooee, mishap):
    asker = cooee.background("ask", "Ship it?", "--option", "Now", "--option", "Later")
    [ask] = cooee.open_asks()
    assert (ask["session"], ask["kind"], ask["options"]) == (None, "question", ["Now", "Later"])
    assert cooee("status") == "1 waiting"
    if mishap == "kill":
        cooee.kill_daemon()
    elif mishap == "stop":
        cooee("daemon", "stop")
    assert "choose from 1 to 2" in cooee.fails("answer", ask["id"], "--choice", "3")
    assert cooee("answer", ask["id"][:4], "--choice", "2") == "answered: Later"
    assert (asker.communicate()[0], asker.returncode) == ("Later\n", 0)


def test_inside_a_session_it_makes_that_session_wait(cooee):
    session = cooee.sh('echo "got $(cooee ask "Which name?")"')
    cooee.wait(session, "waiting")
    [ask] = cooee.json("asks")
    assert ask["session"] == session
    cooee("answer", ask["id"], "$(free) text")
    cooee.wait(session, "done")
    assert cooee("peek", session) == "got $(free) text"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_it_is_withdrawn_when_the_asker_is_killed(cooee, number):
    asker = cooee.background("ask", "Anyone?")
    [ask] = cooee.open_asks()
    asker.send_signal(number)
    assert cooee.settled(ask)["state"] == "withdrawn"
    assert "withdrawn" in cooee.fails("answer", ask["id"], "me")


def test_it_is_withdrawn_when_the_asker_dies_while_the_daemon_is_away(cooee):
    asker = cooee.background("ask", "Anyone?")
    [ask] = cooee.open_asks()
    cooee("daemon", "stop")
    asker.kill()
    asker.wait()
    assert cooee.settled(ask)["state"] == "withdrawn"


def test_it_times_out(cooee):
    assert "nobody answered" in cooee.fails("ask", "Quick?", "--timeout", "0.1", status=3)
    assert [ask["state"] for ask in cooee.json("asks", "--all")] == ["withdrawn"]


def test_a_retry_after_a_dropped_connection_counts_once(cooee):
    asker = cooee.background("ask", "Once?")
    [ask] = cooee.open_asks()
    params = {"ask": ask["id"], "text": "yes", "request_id": "r1"}
    with connection.dial(cooee.paths.api_socket) as server:
        server.sendall(
            json.dumps({"id": 1, "method": "ask/answer", "params": params}).encode() + b"\n"
        )
    assert asker.communicate()[0] == "yes\n"
    assert cooee.client.call("ask/answer", **params)["state"] == "answered"


def test_limits_are_named(cooee):
    assert "4 KiB" in cooee.fails("ask", "x" * 4097)
    assert "512 bytes" in cooee.fails("ask", "Which?", "--option", "x" * 513)
    assert "16 options" in cooee.fails("ask", "Which?", *(f"--option={each}" for each in range(17)))


def test_what_is_asked_stays_text(cooee):
    cooee.background("ask", "--option", "\x1b]0;x\x07", "--", "-\x1b[2J\u202e<b>界")
    cooee.open_asks()
    shown = cooee("asks")
    assert "-\\x1b[2J\\u202e<b>界" in shown and "\x1b" not in shown
