"""Claude's steps from its hooks and its transcript, and what following that costs."""

import json
import os
from datetime import UTC, datetime

import pytest

from cooee.agents.claude import mod, steps
from cooee.core.signals import Post, Status
from tests.replay.recording import SESSION


class Turn:
    """A turn of the adapter's, in which the test stands in for Claude."""

    def __init__(self, replay, history=0):
        self.played = replay("claude/permission")
        self.path = self.played.folder / "transcript.jsonl"
        with self.path.open("wb") as file:
            file.truncate(history)  # which takes no room
        self.write("assistant", {"type": "text", "text": "From last week"}, age=9e5, calls=True)
        self.hook("SessionStart")
        self.hook("UserPromptSubmit", prompt="Go")

    def hook(self, event, **fields):
        body = {"hook_event_name": event, "transcript_path": str(self.path), **fields}
        self.played.signal(Post("/hook", json.dumps(body), held=False))

    def call(self, key, **response):
        self.played.wait(0.01)
        given = {"tool_name": "Bash", "tool_use_id": key, "tool_input": {"command": key}}
        self.hook("PreToolUse", **given)
        self.hook("PostToolUse", **given, tool_response=response, duration_ms=0)

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def line(self, kind, block, age=0, calls=False, message="m"):
        self.played.wait(0.01)
        at = datetime.fromtimestamp(self.played.clock.now - age, UTC).isoformat()
        said = {"id": message, "content": [block], "stop_reason": "tool_use" if calls else None}
        record = {"type": kind, "timestamp": at, "uuid": at, "message": said}
        return json.dumps(record).encode() + b"\n"

    def write(self, *arguments, **options):
        self.append(b"\n" + self.line(*arguments, **options))

    def steps(self, *fields):
        self.played.wait(5)
        found = self.played.store.steps.of_turn(SESSION, 1)
        return [tuple(getattr(each.step, name) for name in fields) for each in found]


def text(words):
    return {"type": "text", "text": words}


def use(key):
    return {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": key}}


def test_a_500_mb_transcript_costs_the_same_for_each_step_as_a_small_one(replay, monkeypatch):
    read, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *it: (read.append(it[1]), pread(*it))[1])
    costs = []
    for history in (0, 500 << 20):
        turn = Turn(replay, history)
        turn.call("first")
        turn.played.wait(5)
        assert sum(read) <= 256 << 10
        before, cost = turn.path.stat().st_size, []
        for number in range(5):
            read.clear()
            turn.write("assistant", text(f"Step {number}"), calls=True)
            turn.call(f"call {number}")
            assert (f"Step {number}",) in turn.steps("text")
            cost.append(sum(read))
        assert sum(cost) == turn.path.stat().st_size - before
        costs.append(cost)
        read.clear()
    assert costs[0] == costs[1]


def test_history_and_what_cannot_be_read_are_skipped(replay):
    turn = Turn(replay)
    for junk in (b"\xff\xfe", b"[1]", b'{"type": "new"}', b'{"type": "user", "message": 3}'):
        turn.append(junk + b"\n")
    turn.append(b'{"type": "user", "a": ' + b"[" * 100_000 + b"\n")
    turn.write("assistant", text("An image " + "x" * (3 << 20)), calls=True)
    line = turn.line("assistant", text("Cut in two"), calls=True)
    turn.append(line[:40])
    turn.call("one")
    assert turn.steps("text") == [("Bash one",)]
    turn.played.restart()
    turn.append(line[40:])
    turn.call("two")
    assert turn.steps("text") == [("Cut in two",), ("Bash one",), ("Bash two",)]


def test_text_is_a_step_only_once_a_call_follows_it(replay):
    turn = Turn(replay)
    turn.write("assistant", text("First this"))
    turn.write("assistant", use("one"))
    turn.call("one", stdout="out", stderr="err")
    turn.write("assistant", text("The answer"), message="last")
    turn.hook("Stop", last_assistant_message="The answer")
    assert turn.steps("text", "result") == [("First this", None), ("Bash one", "out\nerr")]


@pytest.mark.parametrize("fault", ["missing", "a pipe", "another format"])
def test_a_silent_transcript_leaves_the_hooks_and_is_told_of(replay, fault):
    turn = Turn(replay)
    turn.path.unlink()
    if fault == "a pipe":
        os.mkfifo(turn.path)
    elif fault == "another format":
        turn.append(b'{"kind": "assistant"}\n')
    turn.call("one")
    turn.hook("Stop", last_assistant_message="Done")
    assert turn.steps("text", "state") == [("Bash one", "done"), (steps.SILENT, "done")]
    assert turn.played.state == "done"


def test_a_mod_that_falls_silent_is_told_of_and_left_out_of_the_next_start(replay):
    turn = Turn(replay)
    assert f"/{mod.FOLDER}" in turn.played.launched.argv[1]
    turn.write("assistant", use("one"))
    turn.write("user", {"type": "tool_result", "tool_use_id": "one"})
    turn.hook("Stop", last_assistant_message="Done")
    assert turn.steps("text", "state") == [("Bash one", "done"), (steps.UNTOLD, "done")]
    with turn.played.live.change():
        turn.played.live.adapter.memory = turn.played.live.adapter.next_memory()
    turn.played.launch(["claude"], {})
    assert not any(word.endswith(f"/{mod.FOLDER}") for word in turn.played.launched.argv)


def test_the_mods_batch_keeps_its_times_and_survives_a_bad_part(replay):
    turn = Turn(replay)
    now, given = turn.played.clock.now, {"tool_name": "Bash", "tool_use_id": "one"}
    batch = [
        {"hook_event_name": "PreToolUse", **given, "tool_input": {"command": "a\ud83d"}, "at": now},
        {"hook_event_name": 3},
        {"hook_event_name": "PostToolUse", **given, "at": now + 2, "duration_ms": 500},
    ]
    turn.played.signal(Post(mod.ROUTE, json.dumps(batch), held=False))
    assert turn.steps("text", "started_at", "ended_at") == [("Bash a?", now + 1.5, now + 2)]


@pytest.mark.parametrize(("end", "state"), [("Interrupt", "stopped"), ("Stop", "unknown")])
def test_a_call_with_no_end_is_not_said_to_have_succeeded(replay, end, state):
    turn = Turn(replay)
    turn.hook("PreToolUse", tool_name="Bash", tool_use_id="one")
    turn.hook(end)
    assert turn.steps("state")[0] == (state,)


def test_text_and_a_refusal_that_are_written_late_show_with_no_further_hook(replay):
    turn = Turn(replay)
    said = turn.line("assistant", text("Slow disk"), calls=True) + turn.line(
        "assistant", use("one")
    )
    turn.hook("PreToolUse", tool_name="Bash", tool_use_id="one", tool_input={"command": "one"})
    turn.played.signal(Status("state=blocked:kind=permission"))
    turn.played.wait(1)
    turn.append(said)
    assert turn.steps("text", "state") == [("Slow disk", "done"), ("Bash one", "running")]
    assert not turn.played.live.ledger.timers_named("transcript")
    turn.write("user", {"type": "tool_result", "tool_use_id": "one", "is_error": True})
    turn.played.signal(Status("state=working"))
    assert turn.steps("state")[1] == ("failed",)


def test_the_wait_for_a_permission_is_no_part_of_a_calls_time(replay):
    turn, given = Turn(replay), {"tool_name": "Bash", "tool_use_id": "one"}
    turn.hook("PreToolUse", **given)
    turn.played.signal(Status("state=blocked:kind=permission"))
    turn.played.wait(600)
    turn.played.signal(Status("state=working"))
    turn.played.wait(2)
    ended = {"at": turn.played.clock.now, "duration_ms": 602_000, "asked": True, **given}
    body = json.dumps([{"hook_event_name": "PostToolUse", **ended}])
    turn.played.signal(Post(mod.ROUTE, body, held=False))
    [(began, end)] = turn.steps("started_at", "ended_at")
    assert end - began == pytest.approx(2)
