"""A commit, and undoing one, cost what has changed. The copy for salvage is whole all the same."""

import errno
import json
import os
import shutil
from pathlib import Path

import msgspec
import pytest

from cooee import CooeeError
from cooee.core import limits
from cooee.core.model import Ask, Prompt, Question
from cooee.daemon.state import salvage

LONG = 20_000


def ask(live, detail=""):
    questions = [Question("Go?")]
    return live.asks.open(Ask(kind="question", source="x", questions=questions, detail=detail))


def enqueue(live, key, text="p"):
    live.ledger.enqueue(Prompt(id=key, text=text, origin="person"))


def fill(live, count, size):
    for number in range(count):
        with live.change():
            ask(live, "a" * size)
            enqueue(live, f"prompt/{count - number}", "p" * size)
            if number < 10:
                live.ledger.own_job("j" * size)
    with live.change():
        live.ledger.start_turn("t" * size)


def pending(live):
    ledger = live.ledger
    records = ledger.turn, [*live.asks.live.values()], ledger.prompts, [*ledger.jobs.values()]
    return msgspec.to_builtins(records)


def test_a_commit_writes_what_it_changes_and_a_refusal_reads_none_of_it(daemon):
    fill(live := daemon.add(), limits.QUEUED_PROMPTS, LONG)
    assert daemon.written < 4 * (2 * limits.QUEUED_PROMPTS + 11) * LONG
    before = pending(live)
    daemon.reset()
    with live.change():
        live.ledger.report("working")
    with pytest.raises(CooeeError), live.change():
        live.asks.withdraw(next(iter(live.asks.live)))
        live.ledger.end_job(next(iter(live.ledger.jobs.values())), "lost")
        live.ledger.end_turn("failed")
        live.ledger.prompts[0].text = "edited"
        enqueue(live, "one too many")
    assert pending(live) == before
    assert daemon.written < LONG and daemon.read < LONG


def test_a_change_that_the_store_refuses_is_undone_too(daemon, monkeypatch):
    fill(live := daemon.add(), 2, 10)
    before = pending(live)
    monkeypatch.setattr(daemon.store, "add_event", lambda *_: 1 / 0)  # the last step of a commit
    with pytest.raises(ZeroDivisionError), live.change():
        live.asks.withdraw(next(iter(live.asks.live)))
        enqueue(live, "new")
    assert pending(live) == before


def test_a_new_reason_to_wait_and_a_failure_write_no_queued_text(daemon):
    live = daemon.add()
    with live.change():
        live.session.obstacle = "typing"
        for number in range(20):
            enqueue(live, str(number), text := "p" * 5 * LONG)  # far more than the session's record
    daemon.reset()
    with live.change():
        dialog = ask(live)
    assert live.prompt("7").note == "it is waiting for an answer"
    with live.change():
        live.asks.withdraw(dialog.id)
    assert live.prompt("7").note is None
    with live.change():
        for prompt in list(live.ledger.prompts):
            live.ledger.mark(prompt, "failed", "stopped")
    assert (live.prompt("7").state, live.prompt("7").note) == ("failed", "stopped")
    assert daemon.written < len(text)


def test_salvage_finds_all_that_is_pending_in_its_order_and_nothing_else(daemon):
    fill(live := daemon.add(), 12, 10)
    with live.change():
        live.asks.withdraw(list(live.asks.live)[3])
        live.ledger.mark(live.ledger.prompts[4], "failed")
        live.ledger.end_job(list(live.ledger.jobs.values())[5], "lost")
        live.ledger.end_turn("failed", "No.")
    assert len(os.listdir(f"{live.folder}/state")) == 1 + 11 + 11 + 9
    assert [pending(each) for each in daemon.lose_store()] == [pending(live)]


def test_the_first_releases_copy_is_salvaged_whole_and_then_kept_in_parts(daemon):
    fill(live := daemon.add(), 3, 10)
    before = pending(live)
    for part in Path(live.folder, "state").iterdir():
        part.write_text("left by a daemon that has since been downgraded")
    copy = dict(zip(("turn", "asks", "prompts", "jobs"), before, strict=True))
    copy |= {"session": msgspec.to_builtins(live.session), "memory": {}}
    Path(live.folder, "state.json").write_text(json.dumps(copy))
    [found] = daemon.lose_store()
    assert pending(found) == before
    found.insist()
    assert json.loads(Path(live.folder, "state.json").read_text())["asks"] == []
    assert [pending(each) for each in daemon.lose_store()] == [before]


def test_a_damaged_part_costs_only_itself(daemon):
    fill(live := daemon.add(), 2, 10)
    next(Path(live.folder, "state").glob("job-*")).write_bytes(b'{"id": "\xff')
    [found] = daemon.lose_store()
    assert pending(found)[:3] == pending(live)[:3] and len(found.ledger.jobs) == 1


def test_parts_whose_folder_was_deleted_are_written_again(daemon):
    fill(live := daemon.add(), 2, 10)
    shutil.rmtree(f"{live.folder}/state")
    with live.change():
        ask(live)
    assert [pending(each) for each in daemon.lose_store()] == [pending(live)]


def test_a_part_that_met_a_full_disk_is_written_with_the_next_commit(daemon, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    live = daemon.add()
    with monkeypatch.context() as patch:
        patch.setattr(salvage, "private", full)
        fill(live, 2, 10)
    live.insist()
    assert [pending(each) for each in daemon.lose_store()] == [pending(live)]


def test_the_log_is_moved_into_the_store_by_another_thread(daemon):
    live, store = daemon.add(), daemon.paths.store
    for number in range(3):
        assert os.path.getsize(store) < 1 << 20
        with live.change(deliver=False):
            live.ledger.enqueue(Prompt(id=str(number), text="x" * 800_000, origin="person"))
    daemon.store._checkpoints.finish()
    assert os.path.getsize(store) > 2 << 20
    with live.change():
        live.session.pinned = True
    assert os.path.getsize(f"{store}-wal") == 2 << 20
