"""What holds for every adapter, on a recording of each agent."""

import pytest

from cooee import CooeeError, agents
from cooee.core.actor import AGENT


@pytest.fixture(params=agents.REAL)
def agent(request):
    return request.param


def test_only_the_person_answers_a_permission_and_only_once(replay, agent):
    played = replay(f"{agent}/permission").play_to('"do": "answer"')
    [ask] = played.open_asks
    assert (played.state, ask["kind"]) == ("waiting", "permission")
    with pytest.raises(CooeeError, match="inside a session cannot answer a permission"):
        played.answer(ask["id"], "yes", by=AGENT)
    played.wait(3600)
    assert played.ask(ask["id"])["state"] == "open"
    played.play()
    with pytest.raises(CooeeError, match="already answered by api"):
        played.answer(ask["id"], "no")
    assert [(turn["prompt"], turn["answer"]) for turn in played.turns] == [
        ("make the file", "Made.")
    ]


def test_pi_is_working_from_the_moment_that_it_has_a_prompt(replay):
    """For a job's notice these come in this order, and a wait for "done" must not end between."""
    played = replay("pi/permission")
    played.drop('"event": "working"')
    assert played.play_through('"event": "prompt"').state == "working"
