"""The table of phases, against the fields that are stored and the page that draws it."""

import re
import typing
from pathlib import Path

import msgspec
import pytest

from cooee.core.model import Deferral, Process, Session
from cooee.core.session import lifecycle
from cooee.core.session.lifecycle import TRANSITIONS, phase
from tests.support import records


def exit_with(code, busy=False):
    return lambda it: lifecycle.lose_process(it, code, 100, busy, shutdown=False)


def fire(it, event):
    """Through the module's public functions, as the daemon does."""
    if it.ended and event in ("kill", "sleep"):
        it.pause = "hibernated" if event == "sleep" else it.pause  # where it was woken from
        lifecycle.shut_down(it, 100)
        return
    {
        "defer": lambda it: lifecycle.defer(it, Deferral(order=1)),
        "recall": lambda it: lifecycle.recall(it, 100),
        "launch": lifecycle.launch,
        "connect": lambda it: lifecycle.connect(it, Process(1, 0), None),
        "quit": exit_with(0),
        "crash": exit_with(1, busy=True),
        "kill": exit_with(137),
        "sleep": lifecycle.sleep,
        "stay_awake": lifecycle.stay_awake,
        "abort": lifecycle.abort,
        "stop": lifecycle.stop,
        "wake": lambda it: lifecycle.wake(it, 100),
        "fail_to_wake": lambda it: lifecycle.fail_to_wake(it, "no folder"),
        "remove": lambda it: lifecycle.stop(it, to_remove=True),
        "keep": lifecycle.keep,
    }[event](it)


def routes():
    """The shortest list of events that leads to each phase."""
    found, pending = {"starting": []}, ["starting"]
    for source in pending:
        for event, target in TRANSITIONS[source].items():
            if target not in found:
                found[target] = [*found[source], event]
                pending.append(target)
    return found


def session_in(wanted):
    it = records.session(agent="demo", resumable=True)
    for event in routes()[wanted]:
        fire(it, event)
    return it


def test_every_phase_can_be_reached_and_every_event_is_used():
    assert set(routes()) == set(TRANSITIONS) == set(typing.get_args(lifecycle.Phase))
    assert {event for row in TRANSITIONS.values() for event in row} == set(
        typing.get_args(lifecycle.Event)
    )


@pytest.mark.parametrize("source", TRANSITIONS)
def test_the_stored_fields_follow_the_table(source):
    for event, target in TRANSITIONS[source].items():
        assert phase(it := session_in(source)) == source
        fire(it, event)
        stored = msgspec.json.decode(msgspec.json.encode(it), type=Session)
        assert phase(stored) == target, event


@pytest.mark.parametrize("source", TRANSITIONS)
def test_a_request_that_is_not_in_a_phases_row_changes_nothing(source):
    requests = {"launch", "stay_awake", "abort", "stop", "wake", "fail_to_wake", "remove", "keep"}
    for event in (requests | {"defer", "recall"}) - set(TRANSITIONS[source]):
        fire(it := session_in(source), event)
        assert it == session_in(source), event


def test_the_third_crash_in_a_row_is_the_last_to_be_resumed():
    it, waits = session_in("running"), []
    while fire(it, "crash") or phase(it) == "crashed":
        waits.append(it.wake_at - 100)
        fire(it, "launch")
    assert (waits, phase(it)) == ([1, 3, 9], "exited")


def test_a_shutdown_leaves_an_older_crash_to_the_next_daemon():
    assert not lifecycle.ended_by_shutdown(session_in("crashed"), 100)


def test_the_design_page_draws_only_what_the_table_has_and_every_phase():
    page = (Path(__file__).parents[2] / "docs/design.md").read_text()
    drawn = re.findall(r"(?m)^ +(\w+) --> (\w+): ([\w, ]+)$", page)
    for source, target, events in drawn:
        assert {TRANSITIONS[source][event] for event in events.split(", ")} == {target}
    assert {name for arrow in drawn for name in arrow[:2]} == set(TRANSITIONS)
