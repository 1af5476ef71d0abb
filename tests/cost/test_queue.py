"""A full queue of long prompts is held, listed and reordered without its texts."""

import asyncio
import json

import pytest

from cooee import CooeeError
from cooee.core import limits
from cooee.core.actor import PERSON
from cooee.core.session import endings, queueing
from cooee.daemon.sessions import sending, stopping
from tests.cost.test_commits import enqueue

LONG = 50_000


def fill(live):
    with live.change():
        live.session.obstacle = "typing"
        for number in range(limits.QUEUED_PROMPTS):
            enqueue(live, str(number), "p" * LONG)


@pytest.mark.parametrize("resumable", [False, True])
def test_an_end_writes_no_text_and_the_hold_lasts(daemon, resumable):
    fill(live := daemon.add())
    daemon.reset()
    with live.change():
        live.session.resumable = resumable
        endings.exited(live.ledger, 1)
    with live.change():
        endings.stop(live.ledger)
    assert daemon.written < LONG
    assert len(daemon.lose_store()[0].ledger.held_prompts) == limits.QUEUED_PROMPTS


def test_a_list_is_short_and_a_new_order_writes_one_prompt_and_lasts(daemon):
    fill(live := daemon.add())
    listed = daemon.call("queue/list", session="s")
    assert len(json.dumps(listed)) < 2 * limits.LISTED_PROMPT * len(listed)
    assert listed[7]["shortened"]
    assert daemon.call("queue/get", session="s", prompt="7")["text"] == "p" * LONG
    daemon.reset()
    seq = daemon.store.last_event()
    with live.change():
        queueing.move_to_front(live.ledger, live.ledger.prompt("7"))
    assert daemon.written < 4 * LONG and daemon.store.last_event() == seq + 1
    assert [each.id for each in daemon.lose_store()[0].ledger.prompts[:3]] == ["7", "0", "1"]


def test_a_removal_drops_one_prompt_in_each_commit(daemon, monkeypatch):
    monkeypatch.setattr(daemon.sessions.membership, "leftovers", lambda _: asyncio.sleep(0, []))
    fill(live := daemon.add())
    with live.change():
        endings.exited(live.ledger, 0)
    left = []
    live.after_change.append(lambda: left.append(len(live.ledger.prompts)))
    asyncio.run(stopping.remove(daemon.sessions, PERSON, live))
    assert set(left) == set(range(limits.QUEUED_PROMPTS + 1))


def test_a_sender_that_still_waits_at_the_end_is_told_that_it_failed(daemon):
    async def send_and_exit():
        sent = asyncio.create_task(sending.send(PERSON, live, "late", False, "key"))
        await live.watch.until(lambda: live.ledger.prompts)
        with live.change():
            endings.exited(live.ledger, 0)
        await sent

    live = daemon.add()
    with pytest.raises(CooeeError, match="ended before it took the prompt"):
        asyncio.run(send_and_exit())
    assert live.ledger.prompts == []
