"""Behind a proxy, and under a company's settings."""

import json
import re
import subprocess

import pytest

from cooee.agents.claude.hooks import TOOL_PREFIX
from tests.real.claude import once_it_has_tools
from tests.support.model import bash, call, say
from tests.support.proxy import HOST, Proxy

# Claude reads them only from /etc. This lays a folder over that, read-only, for one daemon and its
# sessions.
_WITH_ETC = 'mount -t overlay overlay -o "lowerdir=$1:/etc" /etc && exec cooee daemon start'


@pytest.fixture
def proxy(model):
    """Ask for it before the agent, which is then given the model's name behind it."""
    yield (made := Proxy(model))
    made.close()


def manage(cooee, **settings):
    (folder := cooee.folder / "etc/claude-code").mkdir(parents=True)
    (folder / "managed-settings.json").write_text(json.dumps(settings))
    argv = ["unshare", "--mount", "sh", "-c", _WITH_ETC, "sh", folder.parent]
    done = subprocess.run(argv, env=cooee.env, capture_output=True, text=True)
    if "mount" in done.stderr:
        pytest.skip(f"managed settings need an overlay mount: {done.stderr}")
    assert done.returncode == 0, done.stderr


def lists_its_jobs(chat, model):
    once_it_has_tools(chat, model)
    chat.turn("list the jobs", call(TOOL_PREFIX + "bg_list"))
    assert "no " in model.results()[-1].lower() and "jobs" in model.results()[-1]


@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_a_proxy_gets_the_models_requests_and_none_of_ours(request, cooee, model, proxy, name):
    agent = request.getfixturevalue(name)
    cooee.env |= proxy.variables() | {"NO_PROXY": "intranet.test"}
    chat = agent.chat("warm up")
    chat.done()
    if name == "claude":
        lists_its_jobs(chat, model)
    ask = chat.ask("show them", agent.guarded("echo $NO_PROXY > seen"), say("Shown."))
    cooee("answer", ask["id"], "--choice", "1")
    chat.done()
    assert chat.turns("answer")[-1] == "Shown."
    assert (cooee.project / "seen").read_text().startswith("intranet.test")
    assert HOST in proxy.asked_for and "127.0.0.1" not in proxy.asked_for


def test_a_company_that_sets_the_proxy_and_limits_http_hooks_loses_nothing(
    cooee, model, proxy, claude
):
    variables = proxy.variables() | {"NO_PROXY": "intranet.test", "no_proxy": "intranet.test"}
    manage(cooee, allowedHttpHookUrls=["https://hooks.example.com/*"], env=variables)
    lists_its_jobs(chat := claude.chat("warm up"), model)
    ask = chat.ask("touch it", bash("touch x"), say("Touched."))
    assert ask["kind"] == "permission"
    cooee("answer", ask["id"], "--choice", "1")
    assert chat.done()["note"] is None and (cooee.project / "x").exists()
    assert chat.turns("answer")[-1] == "Touched."
    ask = chat.ask("touch another", bash("touch y"))
    claude.choose(cooee.terminal("attach", chat.id), "1. Yes", "\x1b")
    assert cooee.settled(ask)["state"] != "open"
    cooee.until(lambda: chat.turns("outcome")[-1] == "interrupted")
    assert not re.search("allowedHttpHookUrls|hook (error|failed)", cooee.client.peek(chat.id))
    assert "127.0.0.1" not in proxy.asked_for


def test_where_plugins_are_forbidden_a_typed_claude_starts_without_ours_and_says_so(
    cooee, model, claude
):
    manage(cooee, disableSideloadFlags=True)
    terminal = cooee.terminal("wrap", "claude", *claude.arguments)
    terminal.shows(claude.prompt_mark)
    assert b"disableSideloadFlags" in terminal.received
    [session] = cooee.client.sessions()
    model.on("say hello", say("Hello there."))
    assert cooee.client.send(session["id"], "say hello")["status"] in ("submitted", "queued")
    terminal.shows("Hello there.")
    assert "disableSideloadFlags" in cooee.wait(session["id"], "done", "idle")["note"]
    cooee.until(lambda: cooee.client.session(session["id"])["conversation"])
    cooee("stop", session["id"])
    cooee("resume", session["id"])
    cooee.shows(session["id"], "Hello there.")
    assert "disableSideloadFlags" in cooee.client.session(session["id"])["note"]


def test_codex_tells_the_service_what_plain_codex_does(cooee, model, proxy, codex):
    def identity():
        headers = set(re.findall(rb"(?im)^(?:originator|user-agent): [^\r]*", proxy.sent))
        proxy.sent.clear()
        with max(codex.home.glob(".codex/sessions/*/*/*/*.jsonl")).open() as rollout:
            return headers, json.loads(rollout.readline())["payload"]["originator"]

    cooee.env |= proxy.variables()
    model.on("say hello", say("Hello there."))
    (plain := cooee.terminal("--no-daemon", "say hello", program="codex")).shows("Hello there.")
    plain.close()
    assert len((wanted := identity())[0]) == 2
    (chat := codex.chat("say hello")).done()
    assert identity() == wanted
    cooee("stop", chat.id)
    cooee("resume", chat.id)  # which loads the thread before the terminal UI starts
    cooee.wait(chat.id, "idle", "done")
    chat.turn("once more", say("Again."))
    assert identity() == wanted


def test_a_command_in_codexs_sandbox_names_the_sandbox(cooee, model, codex):
    commands = "cooee run -- true; cooee daemon status"
    codex.chat(None, "--sandbox", "read-only").turn("try it", call("exec_command", cmd=commands))
    model.wait(model.results)
    assert model.results()[0].count("cooee: Codex's sandbox keeps this command from") == 2
