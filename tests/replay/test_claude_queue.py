"""Prompts and notices that Claude Code has been given, and has not begun."""

from pathlib import Path

import pytest

from cooee.agents.claude import resuming
from cooee.core.session.endings import NOT_STARTED
from cooee.core.signals import Status

INTERRUPT = '"hook_event_name": "Interrupt"'


def outcomes(played):
    return [turn["outcome"] for turn in played.turns]


@pytest.mark.parametrize("given_as", ["prompt", "argument"])
def test_a_task_outlasts_a_declined_trust_screen(replay, given_as):
    played = replay(f"claude/trust_declined_{given_as}").play_through('"signal": "exit"')
    played.restart()
    assert (played.state, played.session["queued"]) == ("failed", 1)
    assert played.session["note"] == NOT_STARTED and played.live.session.wake_at is None
    played.play()
    assert played.launched.argv.count("do the task") == 1
    assert [(it["prompt"], it["outcome"]) for it in played.turns] == [("do the task", "completed")]
    assert (played.session["queued"], played.session["note"]) == (0, None)


def test_a_stop_holds_such_a_task(replay):
    played = replay("claude/trust_declined_prompt").play_through('"signal": "exit"')
    played.stop()
    assert (played.session["held"], played.session["note"]) == (1, None)


def test_a_command_as_claudes_argument_is_not_waited_for(replay):
    played = replay("claude/typed_prompt", command=["claude", "/help"])
    assert played.session["queued"] == 1
    assert played.play_through("SessionStart").session["queued"] == 0


@pytest.mark.parametrize(
    ("arguments", "prompt"),
    [
        (["fix it", "--model", "opus"], "fix it"),
        (["-c", "fix"], "fix"),
        (["--add-dir", "a", "b", "--", "-x is wrong"], "-x is wrong"),
        (["--add-dir", "a", "b c"], None),
        (["--append-system-prompt", "be brief"], None),
        (["-p", "fix it"], None),
        (["ultrareview"], None),
    ],
)
def test_claudes_own_prompt_is_told_from_its_flags(arguments, prompt):
    assert resuming.own_prompt(["claude", *arguments]) == prompt


def test_an_interrupt_ends_the_turn_that_ran_and_the_follow_up_begins(replay):
    played = replay("claude/follow_up_and_interrupts").play_through(INTERRUPT)
    played.wait(60)
    assert (outcomes(played), played.state) == (["interrupted", "running"], "working")
    assert outcomes(played.play())[:2] == ["interrupted", "interrupted"]


def test_a_follow_up_that_had_joined_the_turn_is_interrupted_with_it(replay):
    played = replay("claude/follow_up_and_interrupts").play_to(INTERRUPT)
    played.signal(Status("state=idle"))
    played.play_through(INTERRUPT)
    assert (outcomes(played), played.state) == (["joined", "interrupted"], "idle")


def test_it_has_not_failed_if_the_report_of_that_comes_after_the_hook(replay):
    played = replay("claude/follow_up_and_interrupts").play_through(INTERRUPT)
    played.signal(Status("state=idle"))
    played.wait(1.1)
    assert (outcomes(played)[-1], played.state) == ("interrupted", "idle")


@pytest.mark.parametrize(
    ("output", "end"),
    [
        ("words\n[exited with code 3]\n", ("exited", 3)),
        ("\n[killed]\n", ("killed", None)),
        ("\n[exited with code 3]\nand more", ("running", None)),
    ],
)
@pytest.mark.parametrize("interrupted", [False, True])
def test_a_shell_that_ends_in_a_turn_is_not_listed_as_running(replay, output, end, interrupted):
    played = replay("claude/follow_up_and_interrupts").play_to(INTERRUPT)
    [job] = played.live.ledger.jobs.values()
    Path(job.output).parent.mkdir(parents=True)
    Path(job.output).write_text(output)
    played.play_through(INTERRUPT) if interrupted else played.wait(5)
    assert [(each["state"], each["exit_code"]) for each in played.jobs] == [end]


def for_the_hook(played):
    return list(Path(played.live.folder).glob("notices/*.txt"))


def test_a_notice_waits_out_a_turn_and_then_its_irreversible_question(replay):
    played = replay("claude/job_that_ends_before_a_question").play_through('"do": "end_job"')
    played.wait(60)
    assert (for_the_hook(played), played.orders) == ([], [])
    played.play_to('"do": "answer"').wait(60)
    assert (for_the_hook(played), played.orders, played.session["queued"]) == ([], [], 1)
    assert [turn["origin"] for turn in played.play().turns[-2:]] == ["person", "job"]
    assert played.asks[-1]["answer"] == "Keep it"


def test_after_any_other_answer_it_goes_to_the_hook_and_a_new_turn_takes_it_back(replay):
    played = replay("claude/job_that_ends_before_a_question").play_through('"do": "end_job"')
    played.find("Drop the table?", '"Stop"')["json"]["last_assistant_message"] = "Started."
    played.play_through("state=done")
    assert len(for_the_hook(played)) == 1
    played.do(played.drop("UserPromptSubmit"))
    assert for_the_hook(played) == [] and played.live.ledger.owes_notice
