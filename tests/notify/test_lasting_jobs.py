"""Jobs that do not hold back the news that work is done."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.phone import Phone

pytestmark = pytest.mark.slow
LISTENER = """
import socket, time
open("listen").read()
server = socket.create_server(("127.0.0.1", 0))
time.sleep(999)
"""


def test_a_job_that_listens_or_has_run_for_ten_minutes_holds_no_alert_back(cooee, inbox):
    Phone(cooee).call("device/subscribe", subscription=inbox.subscription)
    (cooee.project / "app.py").write_text(LISTENER)
    listen = cooee.gate("listen")
    for name, command in {"serves": f"{sys.executable} app.py; :", "builds": "sleep 999"}.items():
        finish, session = cooee.gate(name), cooee.sh(f"read _ < {name}", name=name)
        cooee("job", "start", "--session", session, "--", "sh", "-c", command)
        finish()
        cooee.wait(session, "done")
    cooee.sh("true", name="other")
    assert inbox.take()["title"] == "other is done"
    listen()
    assert inbox.take()["title"] == "serves is done"

    cooee("daemon", "stop")  # after a kill, a holder might start one before the store is changed
    with closing(sqlite3.connect(cooee.paths.store)) as store, store:
        earlier = "json_set(data, '$.started_at', json_extract(data, '$.started_at') - 595)"
        store.execute(f"UPDATE jobs SET data = {earlier}")
    cooee.start_daemon()
    assert inbox.take()["title"] == "builds is done"
    assert [job["state"] for job in cooee.json("job", "ls")] == ["running"] * 2
