"""Alerts through a real ntfy server, and of a real agent's work."""

import json
import socket
import subprocess
import urllib.request

import pytest

from tests.real.agent import AGENTS
from tests.support.model import bash, call, say
from tests.support.phone import request
from tests.support.waiting import WAIT


@pytest.fixture
def ntfy(tmp_path):
    if not (program := AGENTS / "ntfy/bin/ntfy").exists():
        pytest.skip("ntfy is not installed; scripts/install-agents needs micromamba for it")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    (config := tmp_path / "ntfy.yml").write_text(f"listen-http: {address}\n")
    with subprocess.Popen(
        [program, "serve", "-c", config], stderr=subprocess.PIPE, env={}
    ) as server:
        assert b"Listening" in server.stderr.readline()
        yield address
        server.kill()


def subscribe(address):
    while True:  # it says that it listens just before it does
        try:
            return urllib.request.urlopen(f"http://{address}/topic/json", timeout=WAIT)
        except urllib.error.URLError as error:
            assert isinstance(error.reason, ConnectionRefusedError)


def test_ntfy_gets_a_permission_and_its_button_answers_it(cooee, claude, model, ntfy):
    page = cooee.json("web", "start", "--port", "0")["page"]
    cooee.configure(settings := f'notify.urls = ["ntfy://{ntfy}/topic"]\n')
    with subscribe(ntfy) as stream:
        messages = (each for each in map(json.loads, stream) if each["event"] == "message")
        cooee.background("ask", "Ship it?", "-o", "Yes")
        assert "actions" not in next(messages)

        cooee.configure(settings + "notify.ntfy_buttons = true")
        cooee.background("ask", "Which?", "-o", label := '100%41, "é"; a=b&c+')
        assert next(messages)["actions"][0]["label"] == label

        model.on("Create", bash("touch made"), say("Made."))
        claude.start("Create a file")
        message, ask = next(messages), cooee.open_asks(3)[-1]
        assert "touch made" in message["message"] and message["click"] == f"{page}#ask={ask['id']}"
        allow, deny = message["actions"]
        assert request(allow["url"], body=allow["body"].encode())[1]["state"] == "answered"
        assert next(messages)["message"] == "Made."
    assert (cooee.project / "made").exists() and cooee.settled(ask)["answered_by"] == "ntfy"
    cooee.configure(settings)
    assert request(deny["url"], body=deny["body"].encode())[0] == 403


def test_a_turn_a_subagent_and_a_job_make_one_done_alert(cooee, claude, model, inbox):
    cooee.configure(f'notify.urls = ["{inbox.url}"]')
    end_job, end_subagent = cooee.gate("job"), cooee.gate("subagent")
    subagent = call("Agent", description="Look", prompt="Look around", run_in_background=True)
    model.on("Begin", bash("cat job", run_in_background=True), subagent, say("Both run."))
    model.on("Look around", bash("cat subagent"), say("Looked."))
    model.on("Looked.", say("The subagent is back."))
    model.on("exit code", say("All done."))
    claude.settings(permissions={"allow": ["Bash"]})
    session = claude.start("Begin")

    def answered(text):
        cooee.until(lambda: text in [each["answer"] for each in cooee.client.turns(session)])

    answered("Both run.")
    end_subagent()
    answered("The subagent is back.")
    cooee.sh("true", name="other")
    assert inbox.take()["title"] == "other is done"
    end_job()
    assert inbox.take()["message"] == "All done."
    cooee.sh("true", name="last")
    assert inbox.take()["title"] == "last is done"
