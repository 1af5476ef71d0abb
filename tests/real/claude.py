import json
import time

from tests.real.agent import Agent
from tests.support.model import bash, call

DUMMY_KEY = "sk-dummy-" + "0" * 30


class Claude(Agent):
    name = "claude"
    arguments = ("--permission-mode", "manual")
    prompt_mark = "❯"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        cooee.env |= {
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

    def guarded(self, command):
        return bash(command)

    def question(self, text, options):
        options = [{"label": label, "description": label} for label in options]
        return call(
            "AskUserQuestion",
            questions=[
                {"question": text, "header": "Pick", "multiSelect": False, "options": options}
            ],
        )

    def allow_at(self, terminal):
        self.choose(terminal, "1. Yes", "1")
