"""Totals that agents repeat or carry on, figures that make no sense, and the sums by day."""

import json
from datetime import UTC, datetime

import pytest

from cooee.core.display import usage as words
from cooee.core.signals import Post
from cooee.daemon.state import usage_sums
from tests.replay.test_claude_steps import Turn


def post(played, route, body):
    played.signal(Post(route=route, body=json.dumps(body)))


def tokens(played):
    return played.session["usage"]["input_tokens"], played.session["usage"]["output_tokens"]


def respond(turn, key, output, age=0):
    at = datetime.fromtimestamp(turn.played.clock.now - age, UTC).isoformat()
    used = {"input_tokens": 1, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 9}
    message = {"id": key, "content": [], "usage": {**used, "output_tokens": output}}
    with turn.path.open("a") as file:
        print(json.dumps({"type": "assistant", "timestamp": at, "message": message}), file=file)
    turn.hook("PostToolUse", tool_name="Read", context_window={"context_window_size": 1000})
    turn.played.wait(1)


def test_claudes_response_counts_once_though_its_blocks_its_copy_and_the_mod_all_tell(replay):
    played = (turn := Turn(replay)).played
    played.wait(1)
    respond(turn, "history", 7, age=9000)
    assert tokens(played) == (None, None)
    respond(turn, "one", 1)
    played.restart()
    respond(turn, "one", 5)
    respond(turn, "two", 5)
    respond(turn, "one", 5, age=2)
    assert tokens(played) == (200, 10) and played.session["usage"]["context_percent"] == 10
    post(played, "/usage", {"main": {"input_tokens": 300, "output_tokens": 15}})
    assert tokens(played) == (300, 15)
    respond(turn, "three", 5)  # whose record was late
    assert tokens(played) == (300, 15)
    turn.hook("PostCompact")
    assert played.session["usage"]["context_percent"] is None


def test_figures_that_make_no_sense_are_left_out(replay):
    played = Turn(replay).played
    limit = {"kind": "five_hour", "percentUsed": -3}
    for told in (
        {"cost": -1, "main": {"input_tokens": -5}, "limits": [limit]},
        {"cost": 1e300, "aside": {"output_tokens": 10**18}, "context": {"tokens": 1, "window": 0}},
        {"cost": "much"},
    ):
        post(played, "/usage", told)
    assert set(played.session["usage"].values()) == {None} and not played.session["limits"]


def test_each_day_has_its_own_sum(replay):
    played, days = Turn(replay).played, []
    for cost in (0.5, 0.25):
        days.append(words.day_of(played.clock.now))
        post(played, "/usage", {"cost": cost})
        played.restart()
        played.clock.now += 26 * 3600
    found = [[it["cost_usd"] for it in usage_sums.of_day(played.store, day)] for day in days]
    assert found == [[0.5], [0.25]] and played.session["usage"]["cost_usd"] == 0.75


def test_codexs_total_counts_only_from_where_the_session_took_a_thread_up(replay):
    played = replay("codex/permission").play()

    def notify(method, **params):
        post(played, "/news", {"method": method, "params": params})

    def total(thread, number):
        counts = {"total": {"inputTokens": number}, "last": {"inputTokens": 10}}
        notify("thread/tokenUsage/updated", threadId=thread, tokenUsage=counts)
        return (tokens(played)[0] or 0) - before

    before = tokens(played)[0] or 0
    assert total("adopted", 500) == 0  # after a refused request, it repeats what it had
    assert [total("adopted", each) for each in (510, 510, 540)] == [10, 10, 40]
    notify("item/completed", threadId="inheriting", item={"type": "reasoning"})
    assert total("inheriting", 550) == 50
    notify("thread/started", thread={"id": "fork", "forkedFromId": "adopted"})
    notify("item/completed", threadId="fork", item={"type": "reasoning"})
    assert total("fork", 540) == 50  # its first response was interrupted
    notify("thread/started", thread={"id": "new"})
    assert total("new", 30) == 80  # two responses came before cooee could subscribe


@pytest.mark.parametrize(
    ("number", "shown"),
    [(999, "999"), (1000, "1.0k"), (99_960, "100k"), (999_600, "1.0M"), (2_500_000_000, "2.5B")],
)
def test_tokens_in_words(number, shown):
    assert words.tokens(number) == shown
