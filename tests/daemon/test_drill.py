import pytest

from bench.drill import drill


@pytest.mark.slow
def test_a_short_drill_finds_no_fault():
    faults, done = drill(kills=8, agents=4, relays=False)
    kinds = "answers", "prompts", "jobs", "start", "queued starts"
    assert faults == [] and all(done[each] for each in kinds), done
