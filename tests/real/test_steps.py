"""Each real agent's steps, as they happen."""

import re
from operator import itemgetter
from threading import Event

import pytest

from cooee.agents.claude import mod
from tests.real.claude import delegate
from tests.real.pi import shell
from tests.support.model import Reply, bash, call, say


def run(agent, command):
    if agent.name == "codex":
        return call("exec_command", cmd=command)
    return (bash if agent.name == "claude" else shell)(command)


def steps(cooee, chat, *fields):
    [turn] = cooee.client.turns(chat.id, last=1, steps=True)
    return list(map(itemgetter(*fields), turn["steps"]))


def tool_hooks(cooee, chat):
    """Claude's transcript names each hook that it has run."""
    [transcript] = cooee.folder.glob(
        f"user/.claude/projects/*/{chat.record()['conversation']}.jsonl"
    )
    return transcript.read_text().count('"hookEvent":"PostToolUse"')


def trips_to_mod(log):
    """The events for which Claude went to the mod's thread, even just to test a matcher."""
    return re.findall(r"hooks module cooee-calls@inline (\S+) settled", log.read_text())


@pytest.mark.parametrize("name", ["claude", "claude without its mod", "codex", "pi"])
def test_a_turn_shows_as_it_runs_and_takes_no_place_in_the_journal(request, cooee, model, name):
    agent = request.getfixturevalue(name.split()[0])
    if name.endswith("mod"):
        cooee.env[mod.SWITCH] = "1"
    finish, go_on = cooee.gate(), say("All done.", gate=Event())
    first = Reply(text="Let me look.", calls=run(agent, "echo found it").calls, gate=Event())
    model.on("look", first, run(agent, "echo broke; exit 3"), run(agent, "cat gate"), go_on)
    log = cooee.folder / "debug.log"
    flags = {
        "claude": ["--allowedTools", "Bash", f"--debug-file={log}"],
        "codex": ["--sandbox", "danger-full-access"],
    }
    chat = agent.chat("look", *flags.get(agent.name, []))
    cooee.until(lambda: cooee.client.call("session/steps", session=chat.id)["thinking_since"])
    chat.reached_model("look")
    journal = cooee.client.call("daemon/status")["seq"]

    first.gate.set()
    running = [("text", "done"), ("tool", "done"), ("tool", "failed"), ("tool", "running")]
    cooee.until(lambda: steps(cooee, chat, "kind", "state") == running)
    said, found, broke, _ = steps(cooee, chat, "text", "result")
    assert said == ("Let me look.", None)
    assert found[0].endswith("echo found it") and found[1] == "found it"
    assert "broke" in broke[1]
    cooee.until(lambda: chat.record()["summary"].endswith("cat gate"))
    page = cooee.client.call("session/steps", session=chat.id)
    assert page["thinking_since"] is None

    finish()
    cooee.until(lambda: steps(cooee, chat, "state")[-1] == "done")
    news = cooee.client.call("session/steps", session=chat.id, after=page["cursor"])
    [ended] = news["steps"]
    assert ended["text"].endswith("cat gate") and news["thinking_since"] >= ended["started_at"]
    assert cooee.client.call("daemon/status")["seq"] == journal

    go_on.gate.set()
    chat.done()
    printed = cooee("log", chat.id, "--steps")
    assert "  Let me look.\n  ✓ " in printed and "      found it\n  ✗ " in printed
    assert printed.count("All done.") == 1
    if agent.name == "claude":
        assert bool(tool_hooks(cooee, chat)) == name.endswith("mod")
    if name == "claude":
        cooee.until(lambda: "classic.Stop" in trips_to_mod(log))
        of_calls = [event for event in trips_to_mod(log) if "tool" in event.lower()]
        assert sorted(of_calls) == ["classic.PostToolUseFailure", *["tool.call"] * 3]


def test_claudes_subagent_refusal_and_compaction(cooee, claude, model):
    claude.settings(permissions={"allow": ["Bash"], "deny": ["Bash(rm *)"]})
    finish = cooee.gate()
    delegate(model, bash("cat gate"))
    chat = claude.chat("hand it over")
    running = [("subagent", "sub", "running", False), ("tool", "Bash cat gate", "running", True)]
    cooee.until(lambda: chat.turns("outcome") == ["completed"])
    cooee.until(lambda: steps(cooee, chat, "kind", "text", "state", "nested") == running)
    finish()
    cooee.until(lambda: chat.turns("outcome") == ["completed"] * 2)
    first = cooee.client.turns(chat.id, steps=True)[0]["steps"]
    assert (first[0]["state"], first[0]["result"]) == ("done", "Sub done.")

    chat.turn("tidy", bash("rm old"), say("It may not."))
    cooee.until(lambda: steps(cooee, chat, "state") == ["failed"])
    assert "denied" in steps(cooee, chat, "result")[0]
    cooee("send", "--raw", chat.id, "/compact")
    compacted = ("notice", "Compacting the conversation", "done")
    cooee.until(lambda: steps(cooee, chat, "kind", "text", "state")[1:] == [compacted])
    assert len(chat.turns("prompt")) == 3


def test_codexs_subagent_and_compaction(cooee, codex, model):
    go_on = call("exec_command", cmd="echo errand")
    go_on.gate = Event()
    model.on("hand it over", call("multi_agent_v1.spawn_agent", message="the errand"), say("Sent."))
    model.on("the errand", go_on, say("Errand done."))
    chat = codex.chat("hand it over", "--sandbox", "danger-full-access")
    chat.done()
    assert steps(cooee, chat, "kind", "text", "state") == [("subagent", "the errand", "running")]
    go_on.gate.set()
    ended = [("done", "Errand done.", False), ("done", "errand", True)]
    cooee.until(lambda: steps(cooee, chat, "state", "result", "nested") == ended)
    cooee("send", "--raw", chat.id, "/compact")
    cooee.until(lambda: steps(cooee, chat, "kind", "state")[2:] == [("notice", "done")])
