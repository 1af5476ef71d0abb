"""A stand-in agent for the demo's adapter. Each turn fails as the file `failure` in its folder says,
for as long as that is there."""

import json
import sys
from pathlib import Path

from cooee.agents.demo import program


def start(cooee, name, kind="outage", **more):
    fail(cooee, kind, **more)
    return cooee.start(sys.executable, __file__, agent="demo", name=name, prompt="Do the task")


def fail(cooee, kind, resets_at=None, text="The provider said no"):
    """With None, turns complete again."""
    told = {"failure": kind, "resets_at": resets_at, "text": text}
    (fresh := cooee.project / "fresh").write_text(json.dumps(kind and told))
    fresh.replace(cooee.project / "failure")


if __name__ == "__main__":
    tell = program._tell

    def tell_or_fail(event, **news):
        if event == "answer" and (failure := json.loads(Path("failure").read_text())):
            event, news = "failed", failure
        tell(event, **news)

    program._tell = tell_or_fail
    program.main("", "0")
