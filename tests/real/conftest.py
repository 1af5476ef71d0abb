"""The pinned agents, each with an empty environment, a dummy key and the scripted model."""

import os

import pytest

from cooee.agents import REAL
from tests.real.agent import AGENTS, named
from tests.real.claude import Claude
from tests.real.codex import Codex
from tests.real.gemini import Gemini
from tests.real.pi import Pi
from tests.support.model import Model


@pytest.fixture
def model():
    if not os.environ.get("COOEE_TEST_ISOLATED"):
        pytest.skip("real agents run only under scripts/isolate, which needs Linux namespaces")
    if not (AGENTS / "installed").exists():
        pytest.skip("the pinned agents are not installed; scripts/install-agents needs npm")
    scripted = Model()
    yield scripted
    scripted.close()


@pytest.fixture(params=list(REAL))
def each_agent(request, model, cooee):
    return named(request.param)(cooee, model)


@pytest.fixture
def all_agents(model, cooee):
    return [named(name)(cooee, model) for name in REAL]


@pytest.fixture
def claude(model, cooee):
    return Claude(cooee, model)


@pytest.fixture
def codex(model, cooee):
    return Codex(cooee, model)


@pytest.fixture
def gemini(model, cooee):
    return Gemini(cooee, model)


@pytest.fixture
def pi(model, cooee):
    return Pi(cooee, model)
