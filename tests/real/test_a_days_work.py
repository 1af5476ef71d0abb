"""Six tasks for the real agents, handed over in one go, while the daemon is killed twice."""

import threading

import pytest

from tests.real.claude import Claude
from tests.real.codex import Codex
from tests.real.pi import Pi, shell
from tests.support.groups import repository
from tests.support.model import Model, bash, call, say

SETTINGS = """
max_working = 2
worktree.check = "test -s a"
presets.claude = ["claude", "--permission-mode", "manual", "--allowedTools=Bash"]
presets.codex = ["codex", "--sandbox", "danger-full-access"]
"""
RUNS = {"claude": bash, "codex": lambda command: call("exec_command", cmd=command), "pi": shell}


@pytest.fixture
def models(cooee, model):
    """One for each agent, since a group gives all the same prompt, and their tools differ."""
    made = {"claude": model, "codex": Model(), "pi": Model()}
    Claude(cooee, model)
    Codex(cooee, made["codex"]).turn_off_animations()
    Pi(cooee, made["pi"])
    yield made
    for name in ("codex", "pi"):
        made[name].close()


def test_each_runs_once_in_a_lawful_order_and_the_winner_is_merged(cooee, models):
    git, ran, gates = repository(cooee), cooee.folder / "ran", {}
    cooee.configure(SETTINGS)

    def hand_over(task, work, *options):
        """Each turn stays open until its gate is set."""
        presets = [word for agent in work for word in ("--preset", agent)]
        opened = [threading.Event() for _ in work]
        for (agent, command), gate in zip(work.items(), opened, strict=True):
            script = f"echo $COOEE_SESSION >> {ran}; {command}"
            models[agent].on(task, RUNS[agent](script), say(f"{agent} has done it.", gate))
        ids = cooee("run", "--worktree", "--prompt", task, *presets, *options).split()
        gates.update(zip(ids, opened, strict=True))
        return ids

    [schema] = hand_over("Lay the schema", {"claude": "echo orders > schema"})
    [api] = hand_over("Serve it", {"codex": "cp schema api"}, "--after", schema, "--base", schema)
    tries = hand_over("Greet", {agent: f"echo hello from {agent} > a" for agent in models})
    [notes] = hand_over("Take notes", {"pi": "echo notes > notes"})
    assert [it["id"] for it in cooee.json("queue")] == [api, *tries[1:], notes]

    def at_work():
        began = ran.read_text().split() if ran.exists() else []
        return [each for each in began if not gates[each].is_set()]

    for left in range(6, 0, -1):
        cooee.until(lambda left=left: len(at_work()) >= min(left, 2))
        first = min(at_work(), key=list(gates).index)
        gates[first].set()
        if left in (6, 4):
            cooee.kill_daemon()
        cooee.client.wait(first, jobs=True, timeout=60)

    assert sorted(ran.read_text().split()) == sorted(gates)
    turns = {}
    for session in gates:
        [turns[session]] = cooee.client.turns(session)
    for turn in turns.values():
        at_once = (it["started_at"] <= turn["started_at"] < it["ended_at"] for it in turns.values())
        assert turn["outcome"] == "completed" and sum(at_once) <= 2
    assert turns[schema]["ended_at"] < turns[api]["started_at"]
    assert turns[tries[1]]["started_at"] < turns[notes]["started_at"]
    assert "> claude has done it." in str(models["codex"].requests)
    assert "+++ b/api\n@@ -0,0 +1 @@\n+orders" in cooee("diff", api)

    view = cooee.terminal(size=(80, 24))
    for shown, keys in (
        ("6 to review", "/greet\r"),
        ("c compare", "c"),
        ("tokens in", "K"),
        ("Keep ", "y"),
        ("discarded 2 sessions", "m"),
        ("into main?", "Greet\r"),
    ):
        view.shows(shown)
        view.type(keys)
    view.shows("Merged into main")
    [winner] = (it for it in cooee.client.sessions() if it["id"] in tries)
    assert git("show", "main:a") == f"hello from {winner['agent']}\n"
    assert git("log", "--format=%s", "main") == "Greet\nFirst\n"
