"""One real agent starts the others, and a script gets each answer."""

import shlex
import threading

from tests.support.model import bash, say
from tests.support.waiting import WAIT


def test_an_agent_starts_others_and_hears_of_each_once(cooee, model, claude, codex, pi):
    def start(agent, flags=""):
        model.on(f"task for {agent.name}", say(f"Answer of {agent.name}."))
        command = shlex.join([agent.name, *agent.arguments])
        return f"cooee run {flags} --prompt 'task for {agent.name}' -- {command}"

    claude.settings(permissions={"allow": ["Bash"]})
    model.on("Answer of pi.", say("Noted."))
    model.on("hand it over", bash(f"{start(codex, '--wait')} && {start(pi)}"), say("Handed over."))
    command = "--name", "lead", "--", "claude", *claude.arguments, "hand it over"
    assert cooee("run", "--wait", *command) == "Handed over."
    assert "Answer of codex." in model.results()[-1]
    cooee.until(lambda: cooee.client.turns("lead")[-1]["answer"] == "Noted.")
    assert [it["origin"] for it in cooee.client.turns("lead")][1:] == ["job"]
    lead = cooee.client.session("lead")["id"]
    children = [it for it in cooee.client.sessions() if it["parent"] == lead]
    assert sorted(it["agent"] for it in children) == ["codex", "pi"]
    for session in (lead, *(it["id"] for it in children)):
        a_prompt_sent_into_a_running_turn_gets_its_own_answer(cooee, model, session)


def a_prompt_sent_into_a_running_turn_gets_its_own_answer(cooee, model, session):
    model.on(first := f"first for {session}", say("First.", gate := threading.Event()))
    model.on(second := f"second for {session}", say("Second."))
    sender = cooee.background("send", "--wait", session, first)
    model.wait(lambda: any(first in text for text in model.texts()))
    sent = cooee.client.call("prompt/send", session=session, text=second)
    gate.set()
    answered = cooee.client.call(
        "prompt/wait", session=session, prompt=sent["prompt"], timeout=WAIT
    )
    assert (sender.communicate(timeout=WAIT)[0], answered["answer"]) == ("First.\n", "Second.")
