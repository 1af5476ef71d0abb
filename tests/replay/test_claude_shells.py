"""Claude Code's slow commands and jobs: our own timers, and when `bg_start` is withheld."""

import json

import pytest

from cooee.agents import slow_shells
from cooee.agents.claude.shells import VARIABLE

CHORD = "\x18\x02"
HOUR = 3600


def moves(played):
    return [order for purpose, order in played.orders if purpose == "move"]


def test_without_claudes_variable_our_timer_moves_it_and_time_in_a_dialog_does_not_count(replay):
    played = replay("claude/slow_command_without_the_variable").play_to('"do": "answer"')
    assert played.launched.env[VARIABLE] == "1000"
    played.wait(HOUR + 1)
    played.play_through("state=working").wait(2.4)
    assert moves(played) == []
    played.wait(0.2)
    [move] = moves(played)
    assert (move.keys, move.guard.still) == (
        CHORD,
        True,
    )  # Ctrl-B alone could move a draft's cursor
    assert [job["origin"] for job in played.play().jobs] == ["auto_backgrounded"]
    assert played.state == "done"


def test_a_command_that_was_slow_is_moved_as_soon_as_its_dialog_has_closed(replay):
    played = replay("claude/slow_command_without_the_variable")
    command = played.find('"route": "/bash"')["json"]["tool_input"]["command"]
    slow_shells.note_run(played.live.ledger, command, "", 5)
    played.play_to('"do": "answer"').wait(HOUR)
    assert moves(played) == []
    played.play_through("state=working").wait(0.3)
    assert [move.keys for move in moves(played)] == [CHORD]


def test_a_listed_command_that_was_slow_starts_in_the_background_with_no_refusal(replay):
    played = replay("claude/known_slow_command")
    slow_shells.note_run(played.live.ledger, "cargo build", "", 60)
    played.play_through('"route": "/bash"')
    reply = json.loads(played.orders[-1][1].body)["hookSpecificOutput"]
    assert reply["updatedInput"]["run_in_background"] and "permissionDecision" not in reply


def test_the_next_process_waits_for_a_verdict_on_a_program_that_was_slow(replay):
    ledger = replay("claude/known_slow_command").live.ledger
    assert "rake" not in slow_shells.triggers(ledger)
    slow_shells.note_run(ledger, "cd api && rake all", "", 60)
    assert "rake" in slow_shells.triggers(ledger)


def test_turned_off_it_stays_until_the_person_moves_it(replay):
    env = {"ACPMUX_AUTO_BACKGROUND_SECS": "0"}
    played = replay("claude/slow_command_without_the_variable", env=env).play_to('"op": "move"')
    played.wait(HOUR)
    assert VARIABLE not in played.launched.env
    assert (moves(played), played.state) == ([], "working")
    played.background()
    assert [job["origin"] for job in played.play().jobs] == ["user_backgrounded"]


def test_a_subagents_command_is_not_moved(replay):
    played = replay("claude/subagents_command")
    command = played.find('"route": "/bash"')["json"]["tool_input"]["command"]
    slow_shells.note_run(played.live.ledger, command, "", HOUR)
    played.play_through('"route": "/bash"')
    assert played.live.adapter.memory.foreground.rewritten == []
    played.wait(HOUR)
    assert moves(played) == []
    assert (played.play().jobs, played.state) == ([], "done")


def test_a_notice_that_a_crash_left_untold_is_typed_once_into_the_next_process(replay):
    played = replay("claude/job_that_ends_after_a_crash")
    job_ends = played.drop('"do": "end_job"')
    played.play_to('"signal": "exit"').do(job_ends)
    played.play_through('"resumed": true').restart()
    played.play().wait(60)
    [notice] = [turn["prompt"] for turn in played.turns if turn["origin"] == "job"]
    assert "exited with code 7" in notice and notice.endswith("last words")
    assert (played.state, played.orders, played.live.ledger.owes_notice) == ("done", [], False)


BASH_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}


@pytest.mark.parametrize(
    ("settings", "env", "offered"),
    [
        ({}, {}, True),
        ({"permissions": {"deny": ["Bash(rm *)"]}}, {}, False),
        ({"hooks": {"PreToolUse": [BASH_HOOK]}}, {}, False),
        ({}, {"CLAUDE_CODE_SHELL_PREFIX": "/usr/bin/env"}, False),
    ],
)
def test_where_claudes_shell_is_guarded_bg_start_is_withheld(replay, settings, env, offered):
    played = replay("claude/known_slow_command", env=env)
    (played.home / ".claude/settings.json").write_text(json.dumps(settings))

    def reply():
        return json.loads(played.orders[-1][1].body)

    played.play_through("tools/list")
    tools = {tool["name"] for tool in reply()["result"]["tools"]}
    assert "bg_list" in tools and ("bg_start" in tools) == offered
    played.play_through('"route": "/bash"')
    refusal = reply()["hookSpecificOutput"]["permissionDecisionReason"]
    assert ("bg_start" in refusal, '"run_in_background": true' in refusal) == (offered, not offered)
