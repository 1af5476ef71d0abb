"""The pinned agents, each with an empty environment, a dummy key and the scripted model."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.support.model import Model

AGENTS = Path(__file__).parents[2] / ".agents"
DUMMY_KEY = "sk-dummy-" + "0" * 30


@pytest.fixture
def model():
    if not os.environ.get("COOEE_TEST_ISOLATED"):
        pytest.skip("real agents run only under scripts/isolate, which needs Linux namespaces")
    if not (AGENTS / "installed").exists():
        pytest.skip("the pinned agents are not installed; scripts/install-agents needs npm")
    scripted = Model()
    yield scripted
    scripted.close()


class Claude:
    def __init__(self, cooee, model):
        self._cooee = cooee
        self.home = Path(cooee.env["HOME"])
        (programs := cooee.folder / "bin").mkdir()
        (programs / "claude").symlink_to(AGENTS / "node_modules/.bin/claude")
        cooee.env |= {
            "PATH": f"{programs}:{cooee.env['PATH']}",
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.trust(True)
        self.settings()

    def trust(self, trusted):
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(self._cooee.project): {"hasTrustDialogAccepted": trusted}},
        }
        (self.home / ".claude.json").write_text(json.dumps(state))

    def settings(self, **settings):
        (self.home / ".claude").mkdir(exist_ok=True)
        (self.home / ".claude/settings.json").write_text(json.dumps(settings))

    def choose(self, terminal, option, keys):
        terminal.shows(option)
        time.sleep(0.6)  # Claude ignores keys in a dialog's first 0.25 s, and no event ends that
        terminal.type(keys)

    def start(self, prompt=None, *arguments):
        session = self._cooee.start(
            "claude", "--permission-mode", "manual", *arguments, prompt=prompt
        )
        if prompt is None:
            self._cooee.wait(session, "idle", "waiting")
        return session


@pytest.fixture
def claude(model, cooee):
    return Claude(cooee, model)
