import pytest

from bench.drill import drill


@pytest.mark.slow
def test_a_short_drill_finds_no_fault():
    faults, done = drill(kills=8, agents=6)
    assert faults == [] and all(done.values()), done
