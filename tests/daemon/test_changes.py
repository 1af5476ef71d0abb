"""What `view/changes` sends when no event says what has changed."""

import contextlib
import sqlite3

import pytest

from cooee.client import connection

DAY = 86400


@pytest.mark.slow
def test_a_restart_sends_all_and_a_row_that_grows_too_old_is_taken_back(cooee):
    old, running = cooee.sh("true"), cooee.sh("cat")
    terminal = cooee.wait(old, "done")["terminal"]
    before = cooee.client.call("view/changes")
    assert [row["key"] for row in before["rows"]] == [old, running]

    connection.stop_daemon(cooee.paths)
    with contextlib.closing(sqlite3.connect(cooee.paths.store)) as store, store:
        aged = "json_set(data, '$.changed_at', ?1, '$.ended_at', ?1)"
        then = before["cursor"]["time"] - 2 * DAY
        store.execute(f"UPDATE sessions SET data = {aged} WHERE id = ?2", (then, old))
    cooee.start_daemon()
    after = cooee.client.call("view/changes", cursor=before["cursor"])
    assert (after["sources"], [row["key"] for row in after["rows"]]) == (None, [running])

    assert str(terminal) not in cooee.client.call("view/changes", cursor=after["cursor"])["sources"]
    late = cooee.client.call("view/changes", cursor=after["cursor"] | {"time": then})
    assert str(terminal) in late["sources"]
    assert old not in [row["key"] for row in late["rows"]]
