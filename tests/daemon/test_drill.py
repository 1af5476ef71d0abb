from bench.drill import drill


def test_a_short_drill_finds_no_fault():
    faults, done = drill(kills=8, agents=6)
    assert faults == [] and all(done.values()), done
