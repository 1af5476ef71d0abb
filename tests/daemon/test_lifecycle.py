"""Starting, stopping, killing and upgrading the daemon."""

import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cooee import CooeeError
from cooee.client import connection
from cooee.daemon.state.store import Store
from cooee.system import processes
from tests.support.home import Home, wait_for_exit
from tests.support.waiting import until

pytestmark = [pytest.mark.cold_start, pytest.mark.also_on_darwin]


def test_status_starts_nothing(cooee):
    assert cooee("status") == ""
    assert "not running" in cooee.fails("daemon", "status")
    assert not os.path.exists(cooee.paths.home)
    cooee.wait(cooee.start("true"), "done")
    assert cooee("status") == "1 done"
    assert cooee.json("daemon", "status").keys() >= {"pid", "version", "api_socket", "wire_socket"}


def test_racing_clients_start_one_daemon_even_over_a_stale_socket(cooee):
    cooee.kill_daemon()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: cooee("api", "daemon/status"), range(8)))
    assert len({json.loads(reply)["pid"] for reply in replies}) == 1


def test_an_exit_status_outlasts_a_stopped_daemon_which_stays_stopped(cooee):
    go = cooee.gate()
    session = cooee.sh("read _ < gate; echo last words; exit 9")
    holder = processes.identify(cooee.client.session(session)["holder_pid"])
    cooee("daemon", "stop")
    go()
    wait_for_exit(holder)
    assert os.path.exists(cooee.paths.stopped) and not connection.dial(cooee.paths.api_socket)
    assert cooee.json("ls")[0]["exit_code"] == 9
    assert cooee("peek", session) == "last words"


def test_a_holder_with_news_starts_a_daemon_that_died(cooee):
    go = cooee.gate()
    cooee.sh(r"read _ < gate; printf '\033]7501;state=working\007'; cat")
    cooee.kill_daemon()
    go()
    # Every way of waiting for an event would start the daemon itself.
    counts = until(lambda: connection.call_if_running(cooee.paths, "session/counts"), time.sleep)
    assert counts["working"] == 1


def test_a_newer_client_restarts_an_older_daemon_and_sessions_run_on(cooee):
    session = cooee.client.session(cooee.start("cat"))
    old = cooee.daemon_pid()
    Path(cooee.paths.info).write_text(json.dumps({"pid": old, "version": "0.0.1"}))
    assert cooee.json("ls")[0]["pid"] == session["pid"]
    assert cooee.daemon_pid() != old


def test_a_daemon_started_inside_a_session_is_not_part_of_it(cooee):
    go = cooee.gate()
    session = cooee.sh("read _ < gate; cooee daemon restart > /dev/null; echo > back; cat")
    os.mkfifo(back := cooee.project / "back")
    go()
    back.read_text()
    daemon = cooee.daemon_pid()
    assert "COOEE_SESSION" not in processes.environment(daemon)
    cooee("rm", session)
    assert cooee.daemon_pid() == daemon


def test_a_home_too_deep_for_a_socket_works(tmp_path):
    (deep := tmp_path / ("deep " * 30)).mkdir()
    home = Home(deep)
    try:
        assert home("send", home.start("cat"), "hello") == "submitted"
    finally:
        home.close()


def test_a_store_from_a_newer_version_is_refused_untouched(tmp_path):
    with sqlite3.connect(path := tmp_path / "cooee.db") as database:
        database.execute("PRAGMA user_version=999")
    database.close()
    before = path.read_bytes()
    with pytest.raises(CooeeError, match="store version 999"):
        Store(str(path))
    assert path.read_bytes() == before
