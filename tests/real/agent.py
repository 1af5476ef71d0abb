"""What the contract tests need to know of each pinned agent."""

import json
import os
from importlib import import_module
from pathlib import Path

from cooee.agents import REAL
from tests.real.chat import Chat

AGENTS = Path(__file__).parents[2] / os.environ.get("COOEE_TEST_AGENTS", ".agents")


def named(name):
    """The subclass in `tests/real/NAME.py`."""
    import_module(f"tests.real.{name}")
    return next(each for each in Agent.__subclasses__() if each.name == name)


class Agent:
    """Gives the throwaway home all that the agent needs to run on the scripted model."""

    name: str
    arguments: tuple = ()
    prompt_mark: str  # on the screen once its prompt box is drawn

    def __init__(self, cooee, model):
        self._cooee, self._model = cooee, model
        self.home = Path(cooee.env["HOME"])
        (programs := cooee.folder / "bin").mkdir(exist_ok=True)
        (programs / self.name).symlink_to(AGENTS / "node_modules/.bin" / self.name)
        if (node := AGENTS / "node/bin/node").exists() and not (programs / "node").exists():
            (programs / "node").symlink_to(node)
        cooee.env["PATH"] = f"{programs}:{cooee.env['PATH']}"

    @property
    def description(self):
        return REAL[self.name]

    def lacks(self, feature):
        return feature in self.description.lacks

    def version(self):
        installed = AGENTS / "node_modules" / self.description.package / "package.json"
        return json.loads(installed.read_text())["version"]

    def start(self, prompt=None, *arguments):
        session = self._cooee.start(self.name, *self.arguments, *arguments, prompt=prompt)
        if prompt is None:
            self._cooee.wait(session, "idle", "waiting")
        return session

    def chat(self, prompt=None, *arguments):
        return Chat(self._cooee, self._model, self.start(prompt, *arguments))

    def subscribe(self):
        """As on a plan with a usage limit, and with no retries of its own. Call before `start`."""
        raise NotImplementedError

    def ask_before_everything(self):
        """Edits too, and `guarded` then adds nothing to its command. Call before `start`."""

    def edit(self, path, old, new):
        """The replies that replace the line `old` once the person has allowed it."""
        raise NotImplementedError

    def slow(self, command):
        """As `guarded`, for a command that is to outlast `auto_background_secs`."""
        return self.guarded(command)

    def guarded(self, command):
        """A reply that runs `command` once the person has allowed it."""
        raise NotImplementedError

    def question(self, text, options):
        """A reply that asks the person to choose. Call before `start`."""
        raise NotImplementedError

    def type_in_a_burst(self, terminal, text, keys):
        """As fast as its prompt box can take them."""
        terminal.type(text + keys)

    def press(self, terminal, shown, keys):
        """Once that shows, and the agent would act on it."""
        terminal.shows(shown)
        terminal.type(keys)

    def allow_at(self, terminal):
        """Allow the open permission in the agent's own dialog."""
        raise NotImplementedError
