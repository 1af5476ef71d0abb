"""Jobs that cooee owns."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

import pytest

from cooee import CooeeError
from cooee.system import job_files, processes
from tests.support.home import kill, wait_for_exit

DETACHES = "(env -i setsid sleep 999 & echo $! >> pids); (setsid sleep 999 & echo $! >> pids); echo > ready; sleep 999"


def job(cooee, session, script):
    return cooee("job", "start", "--session", session, "--", "sh", "-c", script)


def ended(cooee, job_id):
    return cooee.until(
        lambda: next(
            (
                each
                for each in cooee.client.call("process/list")
                if each["id"] == job_id and each["state"] != "running"
            ),
            None,
        )
    )


def detached(cooee, start):
    os.mkfifo(ready := cooee.project / "ready")
    started = start()
    ready.read_text()
    return started, [
        processes.identify(int(pid)) for pid in (cooee.project / "pids").read_text().split()
    ]


def test_a_job_outlives_its_session_and_the_daemon_and_keeps_its_output(cooee):
    go, session = cooee.gate(), cooee.start("cat")
    started = job(
        cooee, session, r"printf '\033[31m10%%\r99%%\033[0m\n'; read _ < gate; echo end >&2; exit 7"
    )
    follower = cooee.background("job", "log", started, "--follow")
    assert follower.stdout.readline() == "99%\n"
    cooee("stop", session)
    cooee.kill_daemon()
    [running] = cooee.json("job", "ls", session)
    assert (running["state"], running["owner"], running["origin"]) == (
        "running",
        "cooee",
        "background",
    )
    assert "timed out" in cooee.fails(
        "wait", session, "--for", "stopped", "--jobs", "--timeout", "0", status=3
    )
    go()
    assert (ended(cooee, started)["exit_code"], follower.communicate()[0]) == (7, "end\n")
    assert "exited 7" in cooee("job", "ls")


def test_inside_a_session_it_is_that_sessions_and_nothing_is_typed_at_a_plain_program(cooee):
    session = cooee.sh("cooee job start -- echo hi > id; echo started; cat")
    cooee.shows(session, "started")
    assert ended(cooee, (cooee.project / "id").read_text().strip())["session"] == session
    assert (cooee.client.turns(session), cooee.client.session(session)["queued"]) == ([], 0)


def test_stop_ends_all_that_a_job_started_and_nothing_else(cooee):
    session = cooee.start("cat")
    other = job(cooee, session, "sleep 999")
    started, orphans = detached(cooee, lambda: job(cooee, session, DETACHES))
    assert cooee.json("job", "stop", started)["state"] == "killed"
    assert not any(map(processes.alive, orphans))
    assert [each["id"] for each in cooee.json("job", "ls") if each["state"] == "running"] == [other]
    assert cooee.client.session(session)["pid"]


def test_rm_ends_all_that_a_session_started_but_not_the_daemon_or_a_session_below_it(cooee):
    script = f"cooee daemon restart; cooee run --name other -- cat; cooee job start -- sh -c 'echo $$ >> pids; echo > job; sleep 999'; read _ < job; {DETACHES}"
    cooee.gate("job")
    session, orphans = detached(cooee, lambda: cooee.sh(script))
    daemon = cooee.daemon_pid()
    cooee("rm", session)
    assert len(orphans) == 3 and not any(map(processes.alive, orphans))
    assert cooee.daemon_pid() == daemon and cooee("send", "other", "still here") == "submitted"


def test_a_job_whose_keeper_dies_is_lost(cooee):
    session = cooee.start("cat")
    started, _ = detached(
        cooee, lambda: job(cooee, session, "echo $PPID > pids; echo > ready; sleep 999")
    )
    kill(int((cooee.project / "pids").read_text()))
    assert ended(cooee, started)["state"] == "lost"


@pytest.mark.slow
def test_the_log_keeps_the_newest_8_mib(cooee):
    session = cooee.start("cat")
    ended(cooee, started := job(cooee, session, "seq 3000000"))
    folder = Path(job_files.folder(cooee.paths.session(session), started))
    assert sum(path.stat().st_size for path in folder.glob("output.*")) <= 9 << 20
    text = cooee("job", "log", started)
    assert len(text) + 1 == 8 << 20
    lines = text.split("\n")[1:]
    assert lines == list(map(str, range(3_000_001 - len(lines), 3_000_001)))


def test_a_silent_job_is_listed_as_quiet(cooee):
    session = cooee.start("cat")
    started, _ = detached(cooee, lambda: job(cooee, session, "touch pids; echo > ready; sleep 999"))
    cooee("daemon", "stop")
    with contextlib.closing(sqlite3.connect(cooee.paths.store)) as store, store:
        store.execute(
            "UPDATE jobs SET data = json_set(data, '$.started_at', ?)", (time.time() - 900,)
        )
    os.utime(
        job_files.newest_piece(job_files.folder(cooee.paths.session(session), started)),
        (0, time.time() - 600),
    )
    assert "running for 15m · quiet for 10m" in cooee("job", "ls")


@pytest.mark.slow
def test_bad_input_and_the_limit(cooee):
    session = cooee.start("cat")
    assert "--session" in cooee.fails("job", "start", "--", "true")
    assert "no command" in cooee.fails("job", "start", "--session", session, "--", "no-such")
    assert "no job" in cooee.fails("job", "log", "zz")
    assert "no shell commands" in cooee.fails("job", "background", session)
    cooee.fails("job", status=2)
    with pytest.raises(CooeeError, match="limit of 32 running jobs"):
        for _ in range(33):
            cooee.client.call("process/start", session=session, command=["sleep", "999"])
    assert len(cooee.json("job", "ls")) == 32


def test_rm_finds_what_a_session_left_behind_after_it_has_ended(cooee):
    script = "env -i setsid sh -c 'echo $$ > pids; echo > ready; exec sleep 999' & read _ < gate"
    end = cooee.gate()
    session, [orphan] = detached(cooee, lambda: cooee.sh(script))
    holder = processes.identify(cooee.client.session(session)["holder_pid"])
    end()
    wait_for_exit(holder)
    assert processes.alive(orphan)
    cooee("rm", session)
    assert not processes.alive(orphan)
