import json

import pytest

from tests.real.agent import Agent
from tests.support.model import call

_CONSENT = {"kind": "extension-permission-access", "extensionName": "plugin:cooee:cooee"}


class Copilot(Agent):
    name = "copilot"
    prompt_mark = "❯"

    def __init__(self, cooee, model):
        super().__init__(cooee, model)
        cooee.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
            # It unpacks 235 MB at its first start, so one test after another uses the same copy.
            "COPILOT_PKG_CACHE_HOME": str(cooee.folder.parent / "copilot-cache"),
        }
        del cooee.env["SSL_CERT_FILE"]  # with no authority at all, it makes no request
        cooee.write_profile()  # which its commands read
        self.folder = self.home / ".copilot"
        self.folder.mkdir()
        self._write("settings.json", banner="never", showTipsOnStartup=False)
        self._write("config.json", trustedFolders=[str(cooee.project)], appTipShown=True)
        approvals = {str(cooee.project): {"tool_approvals": [_CONSENT]}}
        self._write("permissions-config.json", locations=approvals)

    def _write(self, name, **content):
        (self.folder / name).write_text(json.dumps(content))

    def meet_for_the_first_time(self):
        """It has neither trust in the project, nor consent to cooee's extension."""
        self._write("config.json", appTipShown=True)
        (self.folder / "permissions-config.json").unlink()

    def subscribe(self):
        self._model.retry_headers = {"retry-after-ms": 1, "x-should-retry": "false"}

    def edit(self, path, old, new):
        return [call("edit", path=str(path), old_str=old, new_str=new)]

    def guarded(self, command):
        return call("bash", command=command, description="A command")

    def question(self, text, options):
        form = {"properties": {"pick": {"type": "string", "enum": options}}}
        return call("ask_user", message=text, requestedSchema=form)

    def allow_at(self, terminal):
        terminal.shows("Do you want to run this command?")
        terminal.type("\r")


@pytest.fixture
def copilot(model, cooee):
    return Copilot(cooee, model)
