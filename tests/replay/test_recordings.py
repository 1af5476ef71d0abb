"""What holds for every recording."""

import re

import pytest

from cooee import agents
from tests.replay import recording

every_recording = pytest.mark.parametrize("name", recording.names())


def test_each_agent_has_recordings():
    assert {name.partition("/")[0] for name in recording.names()} == set(agents.REAL)


@every_recording
def test_it_is_of_the_pinned_version_and_of_no_machine(name):
    head, steps = recording.load(name)
    assert head["version"] == agents.REAL[head["agent"]].tested, "run `make record`"
    local = r"pytest-|(?<!\w)/(tmp|home|root|Users|var)/|127\.0\.0\.1:\d\d|Bearer|\b[0-9a-f]{48}\b"
    assert not re.search(local, recording.text(steps))


@every_recording
def test_it_ends_as_it_did_for_real_even_if_the_daemon_restarts_after_every_step(replay, name):
    steady, restarted = replay(name).play(), replay(name)
    assert steady.outcome == steady.recorded_outcome

    def restart():
        restarted.restart()
        return not restarted.steps

    restarted.play_until(restart)
    assert (restarted.outcome, restarted.states) == (steady.outcome, steady.states)
