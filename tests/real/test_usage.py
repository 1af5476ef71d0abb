"""Each real agent's usage. The scripted model reports 10 tokens in and 1 out for each response."""

import json
import time
from threading import Event

import pytest

from cooee.agents.claude import mod
from tests.real.claude import delegate
from tests.real.test_steps import run
from tests.support.model import Reply, call, say

RESETS_AT = int(time.time()) + 7200
PLAN = {
    "anthropic-ratelimit-unified-status": "allowed",
    "anthropic-ratelimit-unified-5h-utilization": 0.92,
    "anthropic-ratelimit-unified-5h-reset": RESETS_AT,
}
CHATGPT_PLAN = {
    "x-codex-primary-used-percent": 92,
    "x-codex-primary-window-minutes": 300,
    "x-codex-primary-reset-at": RESETS_AT,
}


def has_counted(cooee, chat, model):
    """Each of the model's responses so far, once. Gives the cost of one."""
    responses = len(model.requests)
    cooee.until(lambda: (chat.record()["usage"]["output_tokens"] or 0) >= responses)
    usage = chat.record()["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (10 * responses, responses)
    return usage["cost_usd"] and usage["cost_usd"] / responses


def give_pi_prices(pi):
    config = json.loads((path := pi.folder / "models.json").read_text())
    prices = {"input": 100, "output": 1000, "cacheRead": 0, "cacheWrite": 0}
    config["providers"]["mock"]["models"][0]["cost"] = prices
    path.write_text(json.dumps(config))


@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_each_response_counts_once_whatever_the_session_goes_through(request, cooee, model, name):
    agent = request.getfixturevalue(name)
    agent.subscribe()
    model.headers = CHATGPT_PLAN if name == "codex" else PLAN
    if name == "pi":
        give_pi_prices(agent)
    first = Reply(text="Let me look.", calls=run(agent, "true").calls, gate=Event())
    last = say("Seen.", gate=Event())
    model.on("look", first, last)
    flags = {"claude": ["--allowedTools", "Bash"], "codex": ["--sandbox", "danger-full-access"]}
    chat = agent.chat("look", *flags.get(name, []))
    chat.reached_model("look")
    cooee.until(lambda: chat.turns("outcome") == ["running"] and chat.record()["model"])
    journal = cooee.client.call("daemon/status")["seq"]
    first.gate.set()
    cooee.until(lambda: chat.record()["usage"]["input_tokens"] == 10)  # while the turn runs
    assert cooee.client.call("daemon/status")["seq"] == journal

    cooee.kill_daemon()
    last.gate.set()
    chat.done()
    has_counted(cooee, chat, model)
    if name != "codex":
        cooee.until(lambda: chat.record()["usage"]["cost_usd"])
    price = has_counted(cooee, chat, model)
    assert (price is None) == (name == "codex")
    assert chat.record()["usage"]["context_percent"] == 0
    assert chat.record()["model"].startswith("claude-" if name == "claude" else "mock")
    [limit] = cooee.until(lambda: cooee.client.call("view/limits"))
    assert (limit["window"], limit["used_percent"], limit["resets_at"]) == ("5-hour", 92, RESETS_AT)

    def counts_one_more(prompt):
        chat.turn(prompt)
        has_counted(cooee, chat, model)
        cooee.until(lambda: has_counted(cooee, chat, model) == pytest.approx(price))

    cooee("stop", chat.id)
    cooee("resume", chat.id)
    cooee.wait(chat.id, "idle", "done")
    counts_one_more("after a resume")
    forks = {"claude": "/branch", "codex": "/fork", "pi": "/clone"}
    for command in (forks[name], "/clear" if name == "claude" else "/new"):
        before = chat.record()["conversation"]
        cooee("send", "--raw", chat.id, command)
        cooee.until(lambda before=before: chat.record()["conversation"] != before)
        counts_one_more(f"after {command[1:]}")
        if command == forks[name]:
            fork = chat.record()["conversation"]

    cooee("rm", chat.id)
    chat.id = cooee("adopt", fork).split()[0]
    cooee.wait(chat.id, "idle", "done")
    earlier, model.requests = len(model.requests), []
    counts_one_more("after an adoption")
    sums = cooee.client.call("usage/get")["sums"]
    assert sum(each["output_tokens"] for each in sums) == earlier + 1
    assert sum(each["cost_usd"] or 0 for each in sums) == pytest.approx(
        (price or 0) * (earlier + 1)
    )


def test_claude_without_its_mod_tells_all_but_the_cost(cooee, claude, model):
    cooee.env[mod.SWITCH] = "1"
    chat = claude.chat("hello")
    chat.done()
    assert has_counted(cooee, chat, model) is None
    assert chat.record()["usage"]["context_percent"] == 0
    assert chat.record()["model"].startswith("claude-")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_subagent_and_a_compaction_count_once(request, cooee, model, name):
    agent = request.getfixturevalue(name)
    if name == "claude":
        delegate(model)
        chat = agent.chat("hand it over")
        cooee.until(lambda: chat.turns("outcome") == ["completed"] * 2)
    else:
        chat = agent.chat()
        model.on("the errand", say("Errand done."))
        chat.turn("hand it over", call("multi_agent_v1.spawn_agent", message="the errand"))
        model.wait(lambda: len(model.requests) == 3)
    has_counted(cooee, chat, model)
    responses = len(model.requests)
    cooee("send", "--raw", chat.id, "/compact")
    cooee.until(lambda: chat.record()["usage"]["output_tokens"] > responses)
    model.on("one more", say("Here."))
    cooee("send", chat.id, "one more")
    cooee.until(lambda: chat.record()["usage"]["output_tokens"] >= responses + 2)
    cooee("stop", chat.id)
    assert chat.record()["usage"]["output_tokens"] == responses + 2
