import http.client
import json
import socket
from pathlib import Path

import pytest


@pytest.fixture
def mailbox(cooee):
    session = cooee.start("cat", agent="demo")
    env = json.loads(Path(cooee.paths.session(session), "launch.json").read_text())["env"]
    return session, int(env["COOEE_MAILBOX"].rpartition(":")[2]), env["COOEE_MAILBOX_TOKEN"]


def post(port, token, body, route="/news"):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", route, body, {"Authorization": f"Bearer {token}"})
    with connection.getresponse() as response:
        return response.status


def test_only_the_token_opens_it_and_junk_harms_nothing(cooee, mailbox):
    session, port, token = mailbox
    ready = '{"event": "ready"}'
    assert post(port, token[:-1] + "x", ready) == 401
    assert post(port, token, ready, "/other") == 404
    head = f"POST /news HTTP/1.1\r\nAuthorization: Bearer {token}\r\n"
    for junk, status in (
        ("x" * 20_000, 431),
        (head + "\r\n", 411),
        (head + "Content-Length: 999999999\r\n\r\n", 413),
    ):
        with socket.create_connection(("127.0.0.1", port)) as raw:
            raw.sendall(junk.encode())
            assert raw.recv(12) == b"HTTP/1.1 %d" % status
    assert cooee.client.session(session)["state"] == "unknown"
    assert post(port, token, ready) == 200
    cooee.wait(session, "idle")


def test_a_post_is_answered_and_kept_while_the_daemon_is_stopped(cooee, mailbox):
    session, port, token = mailbox
    cooee("daemon", "stop")
    assert post(port, token, '{"event": "prompt", "text": "meanwhile"}') == 200
    assert cooee.json("log", session)[0]["prompt"] == "meanwhile"


def test_junk_on_the_holders_socket_ends_only_that_connection(cooee, mailbox):
    session = mailbox[0]
    for junk in (b"nonsense\n", b"[]\n", b'{"op": "attach"}\n', b'{"op": "order"}\n'):
        with socket.socket(socket.AF_UNIX) as raw:
            raw.connect(cooee.paths.holder_socket(session))
            raw.sendall(junk)
            assert b'"error"' in raw.makefile("rb").read()
    assert cooee.client.peek(session) == ""


def test_an_order_that_is_sent_twice_is_typed_once(cooee):
    session = cooee.sh("stty -echo; echo ready; cat")
    cooee.shows(session, "ready")
    cooee("daemon", "stop")
    with socket.socket(socket.AF_UNIX) as raw:
        raw.connect(cooee.paths.holder_socket(session))
        for op, keys in (("a#1", "once\r"), ("a#1", "once\r"), ("a#2", "end\r")):
            raw.sendall(
                json.dumps({"op": "order", "id": op, "order": {"keys": keys}}).encode() + b"\n"
            )
        raw.recv(1000)
    assert cooee.shows(session, "end") == "ready\nonce\nend"
