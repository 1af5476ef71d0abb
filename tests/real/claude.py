import json
import time

from cooee.agents.claude.hooks import TOOL_PREFIX
from tests.real.agent import Agent
from tests.support.model import bash, call, say

DUMMY_KEY = "sk-dummy-" + "0" * 30


def delegate(model, *steps):
    """The prompt "hand it over" then starts a background subagent, which takes these steps."""
    task = call("Agent", description="sub", prompt="the sub task", subagent_type="general-purpose")
    model.on("hand it over", task, say("Started."))
    model.on("the sub task", *steps, say("Sub done."))


def once_it_has_tools(chat, model):
    """Claude does not wait for an MCP server, so its first requests may lack our tools."""
    chat.done()
    while TOOL_PREFIX + "bg_list" not in model.tools():
        chat.turn("warm up")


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

    def subscribe(self):
        del self._cooee.env["ANTHROPIC_API_KEY"]
        self._cooee.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}

    def choose(self, terminal, option, keys):
        terminal.shows(option)
        time.sleep(0.6)  # Claude ignores keys in a dialog's first 0.25 s, and no event ends that
        terminal.type(keys)

    def guarded(self, command):
        return bash(command)

    def edit(self, path, old, new):
        file = {"file_path": str(path)}
        return call("Read", **file), call("Edit", **file, old_string=old, new_string=new)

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
