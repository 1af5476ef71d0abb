"""What only the real OpenCode can show, beyond the contract."""

import json

import pytest

from tests.real.agent import AGENTS
from tests.real.chat import Chat
from tests.real.opencode import OpenCode, shell
from tests.support.model import say

USERS_PLUGIN = """
import fs from "node:fs";
export default { id: "users", setup: () => fs.writeFileSync(`${process.env.HOME}/loaded`, "") };
"""
# As an MCP server might, it passes on the environment that OpenCode itself was given.
NESTED = (
    "echo $OPENCODE_CONFIG_CONTENT; "
    "OPENCODE_CONFIG_CONTENT=$(cat content) opencode run --standalone 'from inside' </dev/null"
)


@pytest.fixture
def opencode(model, cooee):
    return OpenCode(cooee, model)


def test_beside_the_users_own_things(cooee, opencode, model):
    (plugin := opencode.home / "plugin").mkdir()
    (plugin / "tui.js").write_text(USERS_PLUGIN)
    (opencode.folder / "cli.json").write_text(json.dumps({"plugins": [str(plugin)]}))
    (cooee.project / "AGENTS.md").write_text("Mind the gap.")
    cooee.env["OPENCODE_CONFIG_CONTENT"] = '{"username": "ada"}'
    terminal = cooee.terminal("opencode", "--auto", "--model", "mock/other", size=(80, 24))
    [session] = cooee.until(cooee.client.sessions)
    chat = Chat(cooee, model, cooee.wait(session["id"], "idle")["id"])
    a_draft_on_the_home_screen_holds_a_prompt(cooee, chat, terminal)
    assert (opencode.home / "loaded").exists() and model.requests[-1]["model"] == "other"
    assert all(it in model.requests[-1]["system"] for it in ("Mind the gap.", "[irreversible]"))
    a_nested_run_is_not_the_session(cooee, chat, model)
    a_stopped_job_keeps_its_output(cooee, chat)
    conversation = chat.record()["conversation"]
    a_new_conversation_is_followed(cooee, chat, terminal)
    adopting_elsewhere_brings_its_turns_and_its_model(cooee, chat, model, conversation)


def a_draft_on_the_home_screen_holds_a_prompt(cooee, chat, terminal):
    terminal.type("a draft")
    terminal.shows("a draft")
    assert cooee("send", chat.id, "from afar") == "queued"
    terminal.type("\r")
    both = [("a draft", "completed"), ("from afar", "completed")]
    cooee.until(lambda: chat.turns("prompt", "outcome") == both)


def a_nested_run_is_not_the_session(cooee, chat, model):
    plugin = f"{cooee.paths.session(chat.id)}/opencode/plugin"
    (cooee.project / "content").write_text(json.dumps({"plugins": [plugin]}))
    model.on("from inside", say("Inner."))
    assert chat.turn("nest it", shell(NESTED), say("Outer."))["summary"] == "Outer."
    assert '{"username": "ada"}' in model.results()[-1] and "Inner." in model.results()[-1]
    [inner] = [it for it in model.requests if "from inside" in json.dumps(it["messages"][-1])]
    assert "[irreversible]" not in inner["system"]
    assert chat.turns("prompt")[2:] == ["nest it"]


def a_stopped_job_keeps_its_output(cooee, chat):
    chat.turn("serve it", shell("echo listening; sleep 1000", background=True), say("Serving."))
    [job] = cooee.client.call("process/list")
    cooee.until(lambda: "listening" in cooee("job", "log", job["id"]))
    cooee("job", "stop", job["id"])
    cooee.until(lambda: chat.turns("origin", "outcome")[-1] == ("job", "completed"))
    assert cooee.client.call("process/list")[0]["state"] == "killed"
    assert "listening" in cooee("job", "log", job["id"])


def a_new_conversation_is_followed(cooee, chat, terminal):
    terminal.type("\x18n")
    cooee.until(lambda: chat.record()["conversation"] is None)
    terminal.shows("Ask anything")
    cooee.until(lambda: not cooee.client.call("view/screen", session=chat.id)["changing"])
    terminal.type("\x1b[D")
    terminal.shows("Your conversation moved to the background")


def adopting_elsewhere_brings_its_turns_and_its_model(cooee, chat, model, conversation):
    before = chat.turns("prompt", "origin", "answer")
    cooee.client.remove(chat.id)
    (elsewhere := cooee.project / "elsewhere").mkdir()
    chat = Chat(cooee, model, cooee("adopt", conversation, "--cwd", str(elsewhere)))
    assert chat.turns("prompt", "origin", "answer") == before
    cooee.wait(chat.id, "idle", "done")
    ask = chat.ask("where are you", shell("touch here"))
    cooee.client.answer(ask["id"], choices=[1])
    chat.done()
    assert (elsewhere / "here").exists() and model.requests[-1]["model"] == "other"


def test_version_1_is_a_plain_program_and_says_why(cooee, opencode):
    (program := cooee.folder / "bin/opencode").unlink()
    program.symlink_to(AGENTS / "node_modules/opencode-ai/bin/opencode.exe")
    started = cooee.run("run", "--", "opencode")
    record = cooee.client.session(started.stdout.strip())
    assert (record["agent"], record["command"]) == ("plain", ["opencode"])
    assert "runs as a plain program" in record["note"] and record["note"] in started.stderr
    findings = json.loads(cooee.run("doctor", "--json").stdout)
    assert {"check": "agents", "verdict": "warning", "message": record["note"]} in findings
