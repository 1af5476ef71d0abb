import json

from tests.real.agent import Agent
from tests.support.model import call

# Stands for the user's own plugins. OpenCode would retry for minutes.
_NO_RETRIES = """
export default {
  id: "no-retries",
  setup: ({ session }) => void session.hook("retry", (it) => { it.decision = { retry: false }; }),
};
"""


def shell(command, **more):
    return call("shell", command=command, **more)


class OpenCode(Agent):
    name = "opencode"
    prompt_mark = "Build"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        for switch in ("MODELS_FETCH", "AUTOUPDATE", "FREE_MODELS", "FILEWATCHER", "FFF"):
            cooee.env[f"OPENCODE_DISABLE_{switch}"] = "1"
        self.folder = self.home / ".config/opencode"
        self.folder.mkdir(parents=True)
        (self.folder / "cli.json").write_text(json.dumps({"animations": False}))
        self.settings()

    def settings(self, **more):
        sees = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"mock": sees, "other": {}},
            "options": {"baseURL": f"{self._model.url}/v1", "apiKey": "dummy"},
        }
        settings = {
            "model": "mock/mock",
            "permission": {"bash": "ask", "edit": "ask"},
            "provider": {"mock": provider},
        }
        (self.folder / "opencode.json").write_text(json.dumps(settings | more))

    def subscribe(self):
        (plugin := self.home / "no-retries").mkdir()
        (plugin / "server.js").write_text(_NO_RETRIES)
        self.settings(plugins=[str(plugin)])

    def edit(self, path, old, new):
        return [call("edit", path=str(path), oldString=old, newString=new)]

    def guarded(self, command):
        return shell(command)

    def question(self, text, options):
        choices = [{"label": each, "description": ""} for each in options]
        return call(
            "question", questions=[{"question": text, "header": "Pick", "options": choices}]
        )

    def allow_at(self, terminal):
        terminal.shows("Allow once")
        terminal.type("\r")
