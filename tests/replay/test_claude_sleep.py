"""What keeps Claude Code awake, and what a wake gives it again."""

import json
from pathlib import Path

import pytest

from cooee.core.signals import Post, Typed

DAY = 86400
STOP = '"hook_event_name": "Stop"'


def sleeps(played):
    played.restart()
    played.wait(DAY)
    return "sleep" in dict(played.orders)


def hook(played, event, **fields):
    body = json.dumps({"hook_event_name": event, **fields})
    played.signal(Post(route="/hook", body=body, held=False))


def write_transcript(played, *records):
    path = Path(played.live.adapter.memory.process.transcript)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in records)


def resumed(played, *flags):
    return " ".join(played.live.adapter.resumed(["claude", *flags], "id"))


@pytest.fixture
def at_rest(replay):
    return replay("claude/typed_prompt").play()


def test_a_schedule_keeps_it_awake_until_it_is_deleted(replay):
    played = replay("claude/schedule").play_through(STOP).play_through("state=done")
    assert not sleeps(played) and played.session["note"] is None
    assert sleeps(played.play())


def test_a_scheduled_prompt_is_not_the_persons_answer(replay):
    played = replay("claude/schedule").play()
    assert [turn["origin"] for turn in played.turns] == ["person", "agent", "person"]
    assert [(ask["state"], ask["answer"]) for ask in played.asks] == [("withdrawn", None)]


@pytest.mark.parametrize(("keys", "origin"), [(False, "agent"), (True, "person")])
def test_a_wake_up_whose_text_is_not_known_is_told_by_the_lack_of_keys(at_rest, keys, origin):
    hook(at_rest, "Stop", session_crons=[{"prompt": "<<autonomous-loop-dynamic>>"}])
    if keys:
        at_rest.signal(Typed())
    hook(at_rest, "UserPromptSubmit", prompt="go on")
    assert at_rest.turns[-1]["origin"] == origin


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup", "Monitor"])
def test_what_an_interrupted_turn_started_keeps_it_awake(at_rest, tool):
    hook(at_rest, "UserPromptSubmit", prompt="keep watch")
    hook(at_rest, "PostToolUse", tool_name=tool, tool_input={"prompt": "look"})
    hook(at_rest, "Interrupt")
    assert not sleeps(at_rest)
    hook(at_rest, "Stop")
    assert sleeps(at_rest)


def test_a_schedule_in_the_projects_file_counts_too(replay):
    played = replay("claude/typed_prompt")
    (path := played.project / ".claude/scheduled_tasks.json").parent.mkdir()
    path.write_text(json.dumps({"tasks": [{"prompt": "look"}]}))
    assert not sleeps(played.play())
    path.write_text(json.dumps({"tasks": []}))  # one that fires once is taken out
    hook(played, "UserPromptSubmit", prompt="look")
    hook(played, "Stop")
    assert played.turns[-1]["origin"] == "agent" and sleeps(played)


@pytest.mark.parametrize("tool", ["CronCreate", "Read"])
def test_a_schedule_that_came_with_the_conversation_keeps_it_awake(replay, tool):
    played = replay("claude/typed_prompt").play_through("SessionStart")
    write_transcript(played, {"name": tool, "input": {}})
    assert sleeps(played) == (tool == "Read")


@pytest.mark.parametrize("name", ["allowed_for_the_session", "added_folder"])
def test_a_grant_for_the_session_keeps_it_awake(replay, name):
    assert not sleeps(replay(f"claude/{name}").play())


def test_allowing_once_does_not(replay):
    assert sleeps(replay("claude/permission").play())


@pytest.mark.parametrize("scope", ["once", "session"])
def test_a_grant_by_key_is_read_from_the_transcript(replay, scope):
    played = replay("claude/permission").play_to('"do": "answer"')
    write_transcript(played, {"grantScope": "session"})  # of an earlier process
    played.signal(Typed())
    write_transcript(played.play(), {"permissionDecision": {"grantScope": scope}})
    assert sleeps(played) == (scope == "once")


@pytest.mark.parametrize(
    ("source", "requested", "model"),
    [("command", "haiku", "haiku"), ("picker", None, "default"), ("auto", None, "sonnet")],
)
def test_the_model_last_chosen_is_kept_from_process_to_process(at_rest, source, requested, model):
    hook(at_rest, "PostModelSwitch", source=source, requested_model=requested, prompt_id="new")
    assert len(at_rest.turns) == 1
    for _ in range(2):
        command = resumed(at_rest, "--model", "sonnet")
        assert f"--model {model} " in command and command.count("--model") == 1
        at_rest.live.adapter.memory = at_rest.live.adapter.next_memory()


@pytest.mark.parametrize(
    ("said", "effort"),
    [
        ("Set effort level to max (this session only)", "max"),
        ("Set model to `Opus` and saved as your default with `low` effort", "low"),
        ("Set model to `Opus with 1M context`", "medium"),
        ("Effort level set to auto", None),
    ],
)
def test_an_effort_that_was_set_after_the_last_turn_is_kept(at_rest, said, effort):
    def output(text):
        return {"message": {"role": "user", "content": f"<local-command-stdout>{text}"}}

    answer = {"message": {"role": "assistant"}}
    write_transcript(at_rest, output("Set effort level to xhigh"), answer, output(said))
    words = resumed(at_rest, "--effort=high").split()
    given = [words[at + 1] for at, word in enumerate(words) if word.startswith("--effort")]
    assert given == ([effort] if effort else [])
