"""What a push service is sent beside the message, and what is made of its reply."""

import base64
import json
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from cooee.daemon.alerts import targets
from cooee.notify import push
from cooee.notify.message import Batch, Message
from tests.support.phone import Phone

PRIVATE = "/QGuQyavXutnMH1Xy"


def send(inbox, reply=200, tag="#session=abc"):
    inbox.statuses = [reply]
    endpoint, keys = inbox.subscription["endpoint"] + PRIVATE, inbox.subscription["keys"]
    batch = Batch(messages=[], endpoint=endpoint, keys=keys, secret=b"secret")
    outcome = push.send(batch, Message(title="t", body="b", tag=tag))
    inbox.take()
    return outcome


def test_the_topic_is_one_for_each_tag_and_is_whole_base64(inbox):
    topics = [send(inbox, tag=tag) and inbox.headers["Topic"] for tag in ("#a", "#b", "#a")]
    assert topics[0] == topics[2] != topics[1]
    assert len(topics[0]) == 32 and len(base64.urlsafe_b64decode(topics[0])) == 24


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ('{"reason": "BadJwtToken"}', " (BadJwtToken)"),
        ('{"errno": 109, "error": "Unauthorized", "message": "Bad token"}', " (Bad token)"),
        ("wrong key\n\x1b[2J", r" (wrong key \x1b[2J)"),
        (f"no such {PRIVATE}", " (no such /…)"),
        ("long " * 1000, f" ({'long ' * 32})"),
        ("<html>Forbidden</html>", ""),
    ],
    ids=range(6),
)
def test_the_services_reason_is_shown(inbox, body, shown):
    outcome = send(inbox, (403, {}, body))
    assert outcome.error == f"127.0.0.1 refused it with status 403{shown}"
    assert outcome.authorization == ""  # so that the next try has a new token


def test_retry_after_is_seconds_or_a_date(inbox, monkeypatch):
    monkeypatch.setattr(push, "time", SimpleNamespace(time=lambda: 1_000_000))
    waits = {"90": 90, formatdate(1_000_600, usegmt=True): 600, formatdate(5): 0}
    for header, wait in (waits | {"9" * 400: 86400, "soon": 0, "-1": 0}).items():
        assert send(inbox, (429, {"Retry-After": header}, "")).retry_after == wait


def test_a_token_is_kept_for_an_hour_and_for_one_service(monkeypatch):
    kept = targets.Targets(None, SimpleNamespace(secret=b"", entries=lambda _: []), None, None)
    first, same, other = (
        Batch(messages=[], endpoint=f"https://{place}") for place in ("a/1", "a/2", "b/1")
    )

    def at(now):
        monkeypatch.setattr(targets, "time", SimpleNamespace(time=lambda: now))

    at(0)
    kept._keep_token(first, "one")
    at(3599)
    assert (kept._token(same), kept._token(other)) == ("one", "")
    same.authorization = "one"
    kept._keep_token(same, "one")
    at(3600)
    assert kept._token(first) == ""


@pytest.mark.slow
def test_a_service_is_left_alone_as_long_as_it_asks_and_gets_one_token(cooee, inbox):
    Phone(cooee).call("device/subscribe", subscription=inbox.subscription)
    inbox.statuses = [(429, {"Retry-After": "4"}, json.dumps({"reason": "TooManyRequests"}))]
    began = time.monotonic()
    assert "(TooManyRequests), and asks to wait 4s" in cooee.run("notify", "test").stdout
    inbox.take()
    cooee.kill_daemon()
    cooee.sh("exit 1", name="one")
    assert inbox.take()["title"] == "one failed" and time.monotonic() - began >= 4
    token = inbox.headers["Authorization"]
    cooee.until(lambda: not cooee.client.call("notify/targets")[0]["error"])
    cooee.sh("exit 1", name="two")
    assert inbox.take()["title"] == "two failed" and inbox.headers["Authorization"] == token
