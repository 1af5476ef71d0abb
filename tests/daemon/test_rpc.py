import json
import socket

import pytest

from cooee.client import connection


@pytest.fixture
def raw(cooee):
    with (
        connection.reach(cooee.paths, cooee.paths.api_socket) as server,
        server.makefile("rb") as replies,
    ):

        def exchange(message):
            line = message if isinstance(message, bytes) else json.dumps(message).encode()
            server.sendall(line + b"\n")
            return json.loads(replies.readline())

        yield exchange


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def test_each_bad_request_gets_its_error_and_the_connection_goes_on(raw):
    for message, code in [
        (b"{nope", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"42", -32600),
        (request("no/such"), -32601),
        (request("session/get"), -32602),
        (request("session/list", al=True), -32602),
        (request("session/get", session="\ud800"), -32602),
        ({**request("session/list"), "params": [1]}, -32602),
        (b'"' + b"x" * (5 << 20) + b'"', 5),
    ]:
        assert raw(message)["error"]["code"] == code, message[:50]
    assert raw(b"\xef\xbb\xbf" + json.dumps(request("session/list")).encode() + b"\r") == {
        "jsonrpc": "2.0",
        "id": 7,
        "result": [],
    }


def test_a_batch_and_a_notification(raw):
    assert [reply["id"] for reply in raw([request("ask/list"), {"method": "ask/list"}])] == [7]


def test_a_repeat_gives_the_first_result_and_does_nothing_even_after_a_kill(cooee):
    start = {"command": ["cat"], "request_id": "start-1"}
    session = cooee.client.call("session/start", **start)
    send = {"session": session["id"], "text": "once", "request_id": "send-1"}
    sent = cooee.client.call("session/send", **send)
    cooee.kill_daemon()
    assert cooee.client.call("session/start", **start) == session
    assert cooee.client.call("session/send", **send) == sent
    assert len(cooee.client.sessions()) == len(cooee.client.turns(session["id"])) == 1


def test_a_client_that_only_finishes_writing_still_gets_its_reply(cooee):
    go = cooee.gate()
    session = cooee.sh("read _ < gate")
    with connection.reach(cooee.paths, cooee.paths.api_socket) as server:
        server.sendall(
            json.dumps(request("session/wait", session=session, states=["done"])).encode()
        )
        server.shutdown(socket.SHUT_WR)
        go()
        assert json.loads(server.makefile("rb").readline())["result"]["state"] == "done"
