import pytest

from bench.drill import drill


@pytest.mark.slow
def test_a_short_drill_finds_no_fault():
    faults, done = drill(kills=8, agents=4, relays=False)
    assert faults == [] and all(done[each] for each in ("answers", "prompts", "jobs", "start")), (
        done
    )
