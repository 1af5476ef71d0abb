import json
import time

from cooee.agents.gemini import setup
from tests.real.agent import Agent
from tests.support.model import call


class Gemini(Agent):
    name = "gemini"
    prompt_mark = "Type your message"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        cooee.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "NODE_COMPILE_CACHE": "/tmp/gemini-compile-cache",  # shared, to start faster
        }
        self.extension = self.home / ".gemini/extensions/cooee"
        for name, text in setup.files().items():
            (self.extension / name).parent.mkdir(parents=True, exist_ok=True)
            (self.extension / name).write_text(text)
        self.settings()

    def settings(self, trusted=True, **more):
        settings = {
            # It retries a model that it knows ten times, whatever `maxAttempts` says.
            "model": {"name": "gemini-scripted"},
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": not trusted},
            },
            "privacy": {"usageStatisticsEnabled": False},
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
                "maxAttempts": 1,
            },
            "ui": {"errorVerbosity": "full"},  # else it retries an outage for ever
        }
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings | more))

    def subscribe(self):
        """A key has a quota too."""

    def guarded(self, command):
        return call("run_shell_command", command=command)

    def edit(self, path, old, new):
        texts = {"instruction": "Change it", "old_string": old, "new_string": new}
        return [call("replace", file_path=str(path), **texts)]

    def question(self, text, options):
        options = [{"label": label, "description": label} for label in options]
        question = {"question": text, "header": "Pick", "type": "choice", "options": options}
        return call("ask_user", questions=[question])

    def type_in_a_burst(self, terminal, text, keys):
        """Gemini ignores ← until it has drawn the text before it."""
        terminal.type(text)
        self.press(terminal, f" > {text}", keys)

    def allow_at(self, terminal):
        self.press(terminal, "1. Allow once", "1")

    def press(self, terminal, shown, keys):
        terminal.shows(shown)
        time.sleep(0.5)  # it draws before its key handlers are up to date, and no event ends that
        terminal.type(keys)
