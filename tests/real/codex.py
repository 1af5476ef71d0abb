import time

from tests.real.agent import Agent
from tests.support.model import call

_CONFIG = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
{settings}
[analytics]
enabled = false
[features]
plugins = false
apps = false
daemon_updates = false
default_mode_request_user_input = true
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""


class Codex(Agent):
    name = "codex"
    prompt_mark = "›"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        cooee.env["MOCK_KEY"] = "dummy"
        self._url = model.url
        (self.home / ".codex").mkdir()
        # Codex takes keys that come as fast as a test's for a paste, and their Enter for a newline.
        self.configure("disable_paste_burst = true")

    def configure(self, settings="", trusted=("",)):
        """`trusted` names folders of the project."""
        text = _CONFIG.format(settings=settings, url=self._url)
        for folder in trusted:
            text += f'[projects."{self._cooee.project / folder}"]\ntrust_level = "trusted"\n'
        (self.home / ".codex/config.toml").write_text(text)

    def guarded(self, command, **more):
        more |= {"sandbox_permissions": "require_escalated", "justification": "It has to."}
        return call("exec_command", cmd=command, **more)

    def question(self, text, options):
        options = [{"label": label, "description": f"Pick {label}"} for label in options]
        question = {"id": "pick", "header": "Pick", "question": text, "options": options}
        return call("request_user_input", questions=[question])

    def allow_at(self, terminal):
        terminal.shows("1. Yes")
        time.sleep(0.6)  # Codex ignores keys in a dialog's first moment, and no event ends that
        terminal.type("y")
