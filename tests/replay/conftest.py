import pytest

from cooee.agents.claude import policy
from tests.replay.player import Replay


@pytest.fixture
def replay(tmp_path, monkeypatch, caplog):
    """`replay("claude/permission")` launches that recording's session, and plays no more yet."""
    # This machine's settings are no part of a test.
    monkeypatch.setattr(policy, "MANAGED_FOLDERS", ())
    made = []

    def start(name, **changes):
        made.append(Replay(name, tmp_path / str(len(made)), **changes))
        return made[-1]

    yield start
    for each in made:
        each.store.close()
    # The daemon logs an adapter's exception, and goes on.
    assert not [it.getMessage() for it in caplog.get_records("call") if it.levelname == "ERROR"]
