"""The flags that a composer gives are those that the real agents take."""

import subprocess

from cooee import agents
from tests.real.chat import Chat


def test_each_agent_gets_its_model_and_mode(cooee, claude, codex, pi, model):
    chosen = {
        claude: {"model": "claude-mine", "mode": "plan"},
        codex: {"model": "codex-mine", "mode": "read-only"},
        pi: {"model": "mock-thinker"},
    }
    cooee.start_daemon()
    for agent, tuning in chosen.items():
        where = {"folder": str(cooee.project), "env": cooee.env, "tuning": {agent.name: tuning}}
        started = cooee.client.call("view/start", agent=agent.name, task="Hello", **where)
        Chat(cooee, model, started["id"]).done()
        assert cooee.client.session(started["id"])["model"] == tuning["model"]
        if modes := agents.REAL[agent.name].modes:
            usage = subprocess.check_output([agent.name, "--help"], env=cooee.env, text=True)
            assert all(each in usage for each in modes)
    cooee.shows("Hello", "plan mode on")
    assert codex.turn_contexts()[-1]["sandbox_policy"]["type"] == "read-only"
