"""Steps are capped, read by cursor, and kept out of the journal."""

import contextlib
import sqlite3

from cooee.core import limits
from cooee.core.session.step_ledger import Step
from cooee.daemon.state.step_table import StepTable
from cooee.wire import events, frames


def working(daemon):
    with (live := daemon.add()).change():
        live.ledger.start_turn("Go")
        live.ledger.report("working")
    return live


def take(live, number, output="ok"):
    with live.change():
        live.ledger.steps.begin(f"call {number}", f"run {number}")
        live.ledger.report_doing(f"run {number}")
    with live.change():
        live.ledger.steps.end(f"call {number}", result=output)


def test_a_step_costs_the_same_however_many_came_before(daemon):
    live, work = working(daemon), [0]

    def cost(number):
        cursor = daemon.store.steps.latest("s").version
        work[0] = 0
        take(live, number)
        [step] = daemon.call("session/steps", session="s", after=cursor)["steps"]
        assert (step["text"], step["state"]) == (f"run {number}", "done")
        return work[0]

    def count():
        work[0] += 1

    take(live, 0)
    daemon.store._db.set_progress_handler(count, 1)
    early = cost(1)
    daemon.store._db.set_progress_handler(None, 1)
    with live.change():
        for number in range(2, limits.KEPT_STEPS + 300):
            live.ledger.steps.say(f"text {number}", f"text {number}")
    daemon.store._db.set_progress_handler(count, 1)
    assert cost(5000) < 1.3 * early
    daemon.store._db.set_progress_handler(None, 1)

    page, texts = {"cursor": 0, "more": True}, []
    while page["more"]:
        page = daemon.call("session/steps", session="s", after=page["cursor"])
        texts += [each["text"] for each in page["steps"]]
    assert (len(texts), texts[0], texts[-1]) == (limits.KEPT_STEPS, "text 301", "run 5000")
    assert daemon.call("session/steps", session="s", after=10**9)["fresh"]


def test_steps_are_told_of_but_take_no_place_in_the_journal(daemon):
    live, heard = working(daemon), []
    daemon.services.event_log.listeners.add(lambda _, frame: heard.append(frame))
    before, known = daemon.store.last_event(), daemon.call("view/changes")["cursor"]
    take(live, 1, "first " + "x" * 10**6 + " last")
    told = [(it.event, it.seq) for it in frames.Decoder().feed(b"".join(heard))]
    assert told == [(events.Stepped("s"), None)] * 2 and daemon.store.last_event() == before
    cursor = {name: getattr(known, name) for name in known.__struct_fields__}
    assert [row["summary"] for row in daemon.call("view/changes", cursor=cursor)["rows"]] == [
        "run 1"
    ]
    [step] = daemon.call("session/steps", session="s")["steps"]
    assert len(step["result"]) <= limits.STEP_RESULT
    assert step["result"].startswith("first") and step["result"].endswith("last")


def test_a_change_that_fails_leaves_no_step(daemon):
    live = working(daemon)
    try:
        with live.change():
            live.ledger.steps.begin("lost", "lost")
            raise KeyError
    except KeyError:
        take(live, 1)
    assert [it["text"] for it in daemon.call("session/steps", session="s")["steps"]] == ["run 1"]


def test_with_no_room_for_their_table_steps_are_kept_in_memory(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "full.db", isolation_level=None)) as db:
        db.executescript("CREATE TABLE sessions (id); PRAGMA max_page_count=1")
        (table := StepTable(db)).create()
        step = Step(key="k", turn=1, kind="tool", text="ls", state="running", started_at=1)
        table.save("s", [step])
        assert table.running("s") == [step]
        assert db.execute("SELECT name FROM sqlite_master").fetchall() == [("sessions",)]
