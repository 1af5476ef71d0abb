import json
import shlex
import time

import psutil

from tests.real.agent import AGENTS, Agent
from tests.support.model import call

_CONFIG = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
skills.bundled.enabled = false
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
        self._url, self._screen = model.url, ""
        # A session runs `codex` three times, and npm's script would start Node before each.
        self._link(next(AGENTS.glob("node_modules/@openai/codex-*/vendor/*/bin/codex")))
        (self.home / ".codex").mkdir()
        # Codex takes keys that come as fast as a test's for a paste, and their Enter for a newline.
        self.configure("disable_paste_burst = true")

    def _link(self, target):
        (program := self._cooee.folder / "bin/codex").unlink()
        program.symlink_to(target)

    def run_through_npms_script(self):
        self._link(AGENTS / "node_modules/.bin/codex")

    def turn_off_animations(self):
        """They are a third of its CPU time. Not for a test of how cooee reads its screen."""
        self._screen = "tui.animations = false\n"
        self.configure("disable_paste_burst = true")

    def configure(self, settings="", trusted=("",)):
        """`trusted` names folders of the project."""
        text = _CONFIG.format(settings=self._screen + settings, url=self._url)
        for folder in trusted:
            text += f'[projects."{self._cooee.project / folder}"]\ntrust_level = "trusted"\n'
        (self.home / ".codex/config.toml").write_text(text)

    def subscribe(self):
        config, provider = self.home / ".codex/config.toml", "[model_providers.mock]\n"
        retries = "request_max_retries = 0\nstream_max_retries = 1\n"
        config.write_text(config.read_text().replace(provider, provider + retries))

    def distrust(self):
        """It asks for trust only in a repository."""
        self.configure("disable_paste_burst = true", trusted=())
        (self._cooee.project / ".git").mkdir()
        (self._cooee.project / ".git/HEAD").write_text("ref: refs/heads/main\n")

    def break_app_server(self, otherwise=None):
        """`otherwise` is a line of shell to run in place of the terminal UI."""
        program = self._cooee.folder / "bin/codex"
        otherwise = otherwise or f'exec {shlex.quote(str(program.readlink()))} "$@"'
        program.unlink()
        program.write_text(f'#!/bin/sh\n[ "$1" = app-server ] && exit 9\n{otherwise}\n')
        program.chmod(0o755)

    def app_server(self, session):
        family = psutil.Process(self._cooee.client.session(session)["pid"]).children(recursive=True)
        return [each for each in family if "app-server" in each.cmdline()][-1]

    def relay(self, session):
        children = psutil.Process(self._cooee.client.session(session)["pid"]).children()
        [relay] = (it for it in children if any(w.endswith("launcher.py") for w in it.cmdline()))
        return relay

    def turn_contexts(self, thread=""):
        """The settings that each turn so far has run with."""
        rollouts = sorted(self.home.glob(f".codex/sessions/*/*/*/*{thread}.jsonl"))
        entries = (json.loads(line) for path in rollouts for line in path.read_text().splitlines())
        return [each["payload"] for each in entries if each["type"] == "turn_context"]

    def guarded(self, command, **more):
        more |= {"sandbox_permissions": "require_escalated", "justification": "It has to."}
        return call("exec_command", cmd=command, **more)

    def ask_before_everything(self):
        self.arguments = "--sandbox", "read-only"

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return [call("exec_command", cmd=f"apply_patch <<'EOF'\n{patch}\nEOF")]

    def slow(self, command):
        return self.guarded(command, yield_time_ms=250)

    def question(self, text, options):
        options = [{"label": label, "description": f"Pick {label}"} for label in options]
        question = {"id": "pick", "header": "Pick", "question": text, "options": options}
        return call("request_user_input", questions=[question])

    def allow_at(self, terminal):
        self.choose(terminal, "1. Yes", "y")

    def pick_permissions(self, terminal, number):
        terminal.shows(self.prompt_mark)
        terminal.type("/permissions")
        terminal.shows("› /permissions")
        terminal.type("\r")
        self.choose(terminal, "4. Read Only", number)
        terminal.shows("Permission selection requested")

    def choose(self, terminal, option, keys):
        terminal.shows(option)
        time.sleep(0.6)  # Codex ignores keys in a dialog's first moment, and no event ends that
        terminal.type(keys)
