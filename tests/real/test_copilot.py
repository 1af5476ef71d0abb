"""What only the real Copilot can show, beyond the contract."""

import json

from cooee.agents.copilot.adapter import CONSENT, REFUSED
from tests.real.chat import Chat
from tests.real.copilot import Copilot
from tests.support.model import say
from tests.support.proxy import HOST, Proxy


def screen_ask(cooee, words):
    def found():
        return [it for it in cooee.client.asks() if words in it["question"]]

    [ask] = cooee.until(found)
    assert ask["kind"] == "screen"
    return ask


def test_a_refused_consent_leaves_a_session_that_works_and_says_what_is_missing(cooee, model):
    (copilot := Copilot(cooee, model)).meet_for_the_first_time()
    settings = (copilot.folder / "settings.json").read_text()
    model.on("make the file", copilot.guarded("touch made"), say("Made."))
    chat = Chat(cooee, model, copilot.start("make the file"))
    screen_ask(cooee, "trust this folder")
    terminal = cooee.terminal("attach", chat.id)
    terminal.shows("Do you trust")
    terminal.type("\r")
    screen_ask(cooee, CONSENT)
    terminal.shows("wants elevated permissions")
    terminal.type("\x1b")
    ask = screen_ask(cooee, "a permission for touch made")
    assert chat.record()["note"] == REFUSED
    copilot.allow_at(terminal)
    assert cooee.settled(ask)["state"] == "withdrawn"
    cooee.until(lambda: chat.turns("prompt", "answer") == [("make the file", "Made.")])
    question = chat.ask("ask me now", copilot.question("Which colour?", ["Red", "Blue"]))
    assert cooee("answer", question["id"], "--choice", "2") == "answered: Blue"
    assert (copilot.folder / "settings.json").read_text() == settings


def test_behind_a_proxy_with_the_users_own_hook_and_instructions_and_a_nested_run(cooee, model):
    proxy = Proxy(model)
    try:
        copilot = Copilot(cooee, model)
        cooee.env |= proxy.variables() | {"NODE_USE_ENV_PROXY": "1"}
        add_users_own(cooee, copilot)
        # Copilot keeps these from its commands.
        provider = f"COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL={model.url}/v1"
        nested = f"{provider} copilot -p 'from inside' > nested 2>&1"
        model.on("from inside", say("Inner."))
        chat = copilot.chat()
        ask = chat.ask("run another", copilot.guarded(nested), say("Outer."))
        assert all(it in model.requests[0]["system"] for it in ("Speak Latin", "[irreversible]"))
        cooee("answer", ask["id"], "yes")
        cooee.until(lambda: chat.turns("prompt", "answer") == [("run another", "Outer.")])
        assert "Inner." in (cooee.project / "nested").read_text()
        assert (cooee.project / "hooked").exists()
        assert HOST in proxy.asked_for and "127.0.0.1" not in proxy.asked_for
    finally:
        proxy.close()


def add_users_own(cooee, copilot):
    hook = {"type": "command", "bash": f"touch {cooee.project}/hooked"}
    (copilot.folder / "hooks").mkdir()
    hooks = {"version": 1, "hooks": {"userPromptSubmitted": [hook]}}
    (copilot.folder / "hooks/own.json").write_text(json.dumps(hooks))
    (own := copilot.home / "own/.github/instructions").mkdir(parents=True)
    (own / "own.instructions.md").write_text('---\napplyTo: "**"\n---\nSpeak Latin.\n')
    cooee.env["COPILOT_CUSTOM_INSTRUCTIONS_DIRS"] = str(copilot.home / "own")
