import pytest

from bench.merge_drill import drill

pytestmark = pytest.mark.slow


def test_no_merge_is_lost_or_doubled_while_the_daemon_is_killed():
    faults, done = drill(merges=3)
    assert not faults
    assert done["merges"] == 3 and done["kills as the move was prepared"]
