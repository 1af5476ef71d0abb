"""A session in a turn, whose hooks the test itself posts in Claude Code's place."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener


class Teller:
    def __init__(self, home, name="work"):
        (program := home.folder / "idler").write_text("#!/bin/sh\nexec cat\n")
        program.chmod(0o755)
        self.id = home.start(str(program), name=name, agent="claude")
        plugin = Path(home.paths.session(self.id), "plugin/hooks/hooks.json")
        [self._hook] = json.loads(plugin.read_text())["hooks"]["Stop"][0]["hooks"]
        self._running = None
        self.post("UserPromptSubmit", prompt="Go")
        home.wait(self.id, "working")

    def post(self, event, **fields):
        self._send("/hook", {"hook_event_name": event, **fields})

    def use(self, tokens=1200, cost=0.25, percent=None, resets_in=3600, model="opus"):
        """As the mod tells of a turn."""
        at = datetime.fromtimestamp(time.time() + resets_in, UTC).isoformat()
        limits = [{"kind": "five_hour", "percentUsed": percent, "resetsAt": at}] if percent else []
        main, context = {"input_tokens": tokens, "output_tokens": 30}, {"tokens": 42, "window": 100}
        told = {"model": model, "main": main, "context": context, "cost": cost, "limits": limits}
        self._send("/usage", told)

    def _send(self, route, body):
        url = self._hook["url"].removesuffix("/hook") + route
        request = Request(url, json.dumps(body).encode(), self._hook["headers"])
        build_opener(ProxyHandler({})).open(request).close()

    def _end_call(self):
        if self._running:
            self.post("PostToolUse", **self._running, tool_response="fine")

    def read(self, path):
        """The call runs until the next one, or the answer."""
        self._end_call()
        self._running = {"tool_name": "Read", "tool_use_id": path, "tool_input": {"path": path}}
        self.post("PreToolUse", **self._running)

    def answer(self, text):
        self._end_call()
        self.post("Stop", last_assistant_message=text)
