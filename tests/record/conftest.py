"""`make record`: `record_NAME` in `AGENT_scenarios.py` writes `recordings/AGENT/NAME.jsonl`."""

import contextlib
import json
import math
import re
from pathlib import Path

import pytest

from cooee import agents
from cooee.agents.claude import mod
from tests.real.conftest import claude, codex, gemini, model, pi  # noqa: F401
from tests.record import tap
from tests.replay import recording
from tests.replay.player import Replay

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def tapped(request, cooee):
    """The agent's name. It is set up first, since pi's set-up has to precede the daemon."""
    agent = request.getfixturevalue(request.path.stem.removesuffix("_scenarios"))
    cooee.env[mod.SWITCH] = "1"  # so that each hook has a line of its own, for a test to edit
    path = f"{Path(__file__).parent / 'site'}:{CHECKOUT}"
    cooee("daemon", "start", env={"PYTHONPATH": path, tap.VARIABLE: str(cooee.folder / "tap")})
    return agent.name


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """A scenario that fails writes nothing, and nor does one whose replay ends otherwise."""
    result = yield
    cooee, agent = pyfuncitem.funcargs["cooee"], pyfuncitem.funcargs["tapped"]
    name = re.sub(r"\W+", "_", pyfuncitem.name.removeprefix("record_")).strip("_")
    path = recording.FOLDER / agent / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_bytes() if path.exists() else None
    cooee.client.sessions()  # after which the step that the scenario waited for is written
    path.write_text(_normalised(agent, cooee), encoding="utf-8")
    try:
        played = Replay(f"{agent}/{name}", cooee.folder / "replay").play()
        with contextlib.closing(played.store):
            assert played.outcome == played.recorded_outcome
    except BaseException:
        print(path.read_text(encoding="utf-8"))
        path.write_bytes(before) if before else path.unlink()
        raise
    return result


def _normalised(agent, cooee):
    lines = [json.loads(line) for line in (cooee.folder / "tap").read_text().split("\n")[:-1]]
    last = [line for line in lines if "outcome" in line][-1]
    steps = [*(line for line in lines if "outcome" not in line), last]
    began, latest, ids = math.floor(steps[0]["t"]), 0, last.pop("ids")
    for step in steps:
        step["t"] = latest = max(latest, round(step["t"] - began, 4))
    head = {"agent": agent, "version": agents.REAL[agent].tested, "began": began}
    text = "".join(recording.text(line) + "\n" for line in (head, *steps))
    for name, real in sorted(ids.items(), key=lambda pair: -len(pair[1])):
        text = text.replace(real, name)
    folder = str(cooee.folder)
    for pattern, replacement in [
        (re.escape(folder), recording.ROOT),
        (re.sub(r"[\W_]", "[-_]", folder), "-scratch"),  # as agents name a project's folder
        (re.escape(str(cooee.folder.parent)), recording.ROOT),
        (re.escape(str(CHECKOUT)), "/checkout"),
        (rf"(?<!{recording.ROOT})(?<!\.gemini)/tmp/", f"{recording.ROOT}/tmp/"),
        (r"127\.0\.0\.1:\d+", "127.0.0.1:1"),
        (r'"serverName": "[^"]*"', '"serverName": "machine"'),  # Codex gives the host's name
    ]:
        text = re.sub(pattern, replacement, text)
    return text
