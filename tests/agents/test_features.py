import json
from pathlib import Path

from cooee.agents import REAL
from cooee.agents.features import FEATURES
from tests.real import features, test_contract, test_contract_at_work  # noqa: F401 (they fill it)


def test_the_contract_checks_each_cell_of_the_table():
    assert set(FEATURES) == features.SHOWN
    for agent in REAL.values():
        assert set(agent.lacks) <= features.ABSENT
        assert set(agent.limits) <= set(FEATURES) - set(agent.lacks)


def test_each_agent_is_pinned_at_the_version_that_it_names():
    pins = json.loads(Path(features.__file__).with_name("package.json").read_text())
    for agent in REAL.values():
        assert pins["dependencies"][agent.package] == agent.tested
