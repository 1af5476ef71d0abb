"""No turn waits on a slow shell, with the real Claude Code and pi."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from cooee.agents.claude.hooks import START_TOOL, TOOL_PREFIX
from cooee.agents.claude.shells import VARIABLE
from cooee.system import processes
from tests.real.pi import shell
from tests.support.home import kill, wait_for_exit
from tests.support.model import bash, call, say

SLOW = "echo ran >> runs; echo so far; cat gate; echo last words; exit 7"


class Shells:
    def __init__(self, cooee, agent, model):
        self.agent, self._cooee, self.is_pi = agent, cooee, agent.name == "pi"
        self._model = model
        self.run = shell if self.is_pi else bash
        self.start_tool = "bg_start" if self.is_pi else START_TOOL
        (cargo := cooee.folder / "bin/cargo").write_text('#!/bin/sh\necho "$1" >> builds\n')
        cargo.chmod(0o755)

    def start(self, prompt):
        return self.agent.start(prompt, *(() if self.is_pi else ("--allowedTools", "Bash")))

    def start_with_tools(self, prompt):
        if self.is_pi:
            return self.start(prompt)
        return once_it_has_tools(self._cooee, self._model, self.start("warm up"), prompt)

    def tool(self, name, **arguments):
        return call(name if self.is_pi else TOOL_PREFIX + name, **arguments)

    def jobs(self):
        return self._cooee.client.call("process/list")

    def running(self, session):
        self._cooee.until(lambda: "cat gate" in self._cooee.client.session(session)["summary"])


@pytest.fixture(params=["claude", "pi"])
def shells(request, cooee, model):
    return Shells(cooee, request.getfixturevalue(request.param), model)


def offered(model):
    return {tool["name"] for tool in model.requests[-1]["tools"]}


def once_it_has_tools(cooee, model, session, prompt):
    """Claude does not wait for an MCP server, so its first requests may lack our tools."""

    def has_them():
        cooee.wait(session, "done")
        if not (found := TOOL_PREFIX + "bg_list" in offered(model)):
            cooee("send", session, "warm up")
        return found

    cooee.until(has_them)
    assert cooee("send", session, prompt) == "submitted"
    return session


def told(model, words):
    return sum(words in text for text in model.texts())


def test_a_slow_command_moves_and_its_exit_code_reaches_the_model_once(cooee, shells, model):
    cooee.configure("auto_background_secs = 2")
    finish = cooee.gate()
    model.on("run it slowly", shells.run(SLOW), say("Carrying on."))
    session = shells.start("run it slowly")
    assert cooee.wait(session, "done")["summary"] == "Carrying on."
    [job] = shells.jobs()
    assert (job["origin"], job["state"], job["command"]) == ("auto_backgrounded", "running", SLOW)
    if shells.is_pi:
        assert "so far" in model.results()[0] and job["id"] in model.results()[0]
    else:
        assert "the agent may stop it in 29m" in cooee("job", "ls")
    finish()
    cooee("wait", session, "--for", "done", "--jobs")
    assert told(model, "code 7") == 1 and (cooee.project / "runs").read_text() == "ran\n"
    assert [(each["state"], each["exit_code"]) for each in shells.jobs()] == [("exited", 7)]
    assert "so far\n\nlast words" in cooee("job", "log", job["id"])
    assert [turn["origin"] for turn in cooee.client.turns(session)] == ["person", "job"]


@pytest.mark.parametrize("how", ["key", "command"])
def test_turned_off_it_stays_until_the_person_moves_it_and_then_it_can_be_stopped(
    cooee, shells, model, how
):
    cooee.configure("auto_background_secs = 1")
    cooee.env["ACPMUX_AUTO_BACKGROUND_SECS"] = "0"
    cooee.gate()
    model.on("run it slowly", shells.run(SLOW))
    shells.running(session := shells.start("run it slowly"))
    assert "working" in cooee.fails("wait", session, "--for", "done", "--timeout", "3.5", status=3)
    if how == "key":
        terminal = cooee.terminal("attach", session)
        terminal.shows("cat gate")
        terminal.type("\x02")
    else:
        cooee("job", "background", session)
    cooee.wait(session, "done")
    [job] = shells.jobs()
    assert job["origin"] == "user_backgrounded"
    assert cooee.json("job", "stop", job["id"])["state"] == "killed"
    with pytest.raises(OSError, match="No such device"):  # nobody reads the gate any more
        os.open(cooee.project / "gate", os.O_WRONLY | os.O_NONBLOCK)


def test_without_claudes_variable_our_timer_moves_it_after_the_dialog_and_spares_the_draft(
    cooee, claude, model
):
    cooee.configure("auto_background_secs = 1")
    claude.settings(env={VARIABLE: "999999999"})
    finish = cooee.gate()
    model.on("run it slowly", bash(SLOW))
    session = claude.start("run it slowly")
    [ask] = cooee.open_asks()
    cooee.fails("wait", session, "--for", "done", "--timeout", "3", status=3)
    cooee.client.answer(ask["id"], "yes")
    terminal = cooee.terminal("attach", session)
    terminal.shows("esc to interrupt")
    terminal.type("dra")
    cooee.wait(session, "done")
    assert cooee.json("job", "ls")[0]["origin"] == "auto_backgrounded"
    assert "manually" in model.results()[0]  # Claude took it for the person's key
    terminal.type("ft")
    terminal.shows("draft")
    finish()


def test_a_subagents_command_is_not_moved(cooee, claude, model):
    cooee.configure("auto_background_secs = 1")
    finish = cooee.gate()
    model.on(
        "hand it over",
        call("Agent", description="sub", prompt="the sub task", subagent_type="general-purpose"),
    )
    model.on("the sub task", bash(SLOW))
    session = claude.start("hand it over", "--allowedTools", "Bash")
    cooee.fails("wait", session, "--for", "done", "--timeout", "6", status=3)
    finish()
    cooee.wait(session, "done")
    assert cooee.json("job", "ls") == []


def test_a_known_slow_command_is_turned_away_once_and_not_at_all_where_it_was_quick(
    cooee, shells, model
):
    model.on("build it twice", shells.run("cargo build"), shells.run("cargo build"))
    model.on("build it again", shells.run("cargo build"))
    cooee.wait(shells.start_with_tools("build it twice"), "done")
    assert f'Call {shells.start_tool} with {{"command": "cargo build"}}' in model.results()[0]
    assert (cooee.project / "builds").read_text() == "build\n"
    cooee.wait(shells.start("build it again"), "done")
    assert (cooee.project / "builds").read_text() == "build\nbuild\n"


def test_a_setting_sends_it_to_the_background_with_no_refusal(cooee, shells, model):
    (cooee.project / ".cooee.toml").write_text('slow_commands.action = "background"')
    model.on("build it now", shells.run("cargo build"))
    cooee("wait", shells.start("build it now"), "--for", "done", "--jobs")
    assert [(each["origin"], each["exit_code"]) for each in shells.jobs()] == [
        ("auto_backgrounded", 0)
    ]


def started_by_tool(cooee, shells, model):
    model.on("start the job", shells.tool("bg_start", command=SLOW))
    session = shells.start_with_tools("start the job")
    if not shells.is_pi:
        [ask] = cooee.open_asks()
        assert (ask["detail"], ask["options"]) == (SLOW, ["Allow once", "Deny"])
        assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    record = cooee.wait(session, "done")
    [job] = shells.jobs()
    assert (job["owner"], job["origin"]) == ("cooee", "background") and job[
        "id"
    ] in model.results()[0]
    return record, job


def test_a_bg_start_job_survives_killing_the_agent_and_the_daemon(cooee, shells, model):
    finish = cooee.gate()
    session, job = started_by_tool(cooee, shells, model)
    kill(session["pid"])
    cooee.kill_daemon()
    finish()
    model.wait(lambda: any("exited with code 7" in text for text in model.texts()))
    cooee("wait", session["id"], "--for", "done", "--jobs")
    assert shells.jobs()[0]["exit_code"] == 7 and "last words" in cooee("job", "log", job["id"])


def test_its_end_is_told_once_with_the_last_lines_and_not_into_a_draft(cooee, shells, model):
    finish = cooee.gate()
    session, job = started_by_tool(cooee, shells, model)
    terminal = cooee.terminal("attach", session["id"])
    terminal.shows(shells.agent.prompt_mark)
    terminal.type("my dra")
    terminal.shows("my dra")
    finish()
    cooee("wait", session["id"], "--for", "done", "--jobs", "--timeout", "8")
    [notice] = [text for text in model.texts() if f"job {job['id']}" in text]
    assert "exited with code 7" in notice and "last words" in notice and "my dra" not in notice
    assert cooee.client.turns(session["id"])[-1]["origin"] == "job"
    terminal.type("ft")
    terminal.shows("my draft")


def test_the_agent_lists_reads_and_stops_its_job_and_is_not_told_of_that(cooee, shells, model):
    cooee.gate()
    session, job = started_by_tool(cooee, shells, model)
    model.on(
        "look after it",
        shells.tool("bg_list"),
        shells.tool("bg_output", job=job["id"]),
        shells.tool("bg_stop", job=job["id"]),
    )
    cooee("send", session["id"], "look after it")
    cooee("wait", session["id"], "--for", "done", "--jobs")
    _, listed, output, _ = model.results()
    assert "is running" in listed and "so far" in output and shells.jobs()[0]["state"] == "killed"
    prompts = [turn["prompt"] for turn in cooee.client.turns(session["id"])]
    assert [each for each in prompts if each != "warm up"] == ["start the job", "look after it"]


def test_claude_asks_for_bg_start_even_with_a_rule_that_allows_it(cooee, claude, model):
    claude.settings(permissions={"allow": [START_TOOL]})
    model.on("start the job", call(START_TOOL, command="touch started"))
    session = once_it_has_tools(cooee, model, claude.start("warm up"), "start the job")
    cooee.client.answer(cooee.open_asks()[0]["id"], "no")
    cooee.wait(session, "done")
    assert cooee.json("job", "ls") == []


@pytest.mark.parametrize(
    "guard",
    [
        {"permissions": {"deny": ["Bash(rm *)"]}},
        {
            "hooks": {
                "PreToolUse": [
                    {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}
                ]
            }
        },
    ],
)
def test_where_claudes_shell_is_guarded_bg_start_is_withheld(cooee, claude, model, guard):
    claude.settings(**guard)
    model.on("build it now", bash("cargo build"))
    cooee.wait(once_it_has_tools(cooee, model, claude.start("warm up"), "build it now"), "done")
    assert START_TOOL not in offered(model)
    assert '"run_in_background": true' in model.results()[0]


def test_the_official_mcp_client_can_use_the_tools_but_not_start_a_job_unasked(cooee, claude):
    import httpx2 as httpx
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    session = claude.start()
    server = json.loads(Path(cooee.paths.session(session), "plugin/.mcp.json").read_text())[
        "mcpServers"
    ]["jobs"]

    async def use():
        async with (
            httpx.AsyncClient(headers=server["headers"]) as http,
            streamable_http_client(server["url"], http_client=http) as (read, write),
            ClientSession(read, write) as client,
        ):
            await client.initialize()
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "bg_start",
                "bg_list",
                "bg_output",
                "bg_stop",
            ]
            assert (await client.call_tool("bg_list")).content[0].text == "No jobs."
            assert (await client.call_tool("bg_start", {"command": "true"})).is_error

    asyncio.run(use())


def test_pis_guards_see_the_real_command_of_bg_start(cooee, pi, model):
    model.on("start the job", call("bg_start", command="touch started # guarded"))
    session = pi.start("start the job")
    [ask] = cooee.open_asks()
    assert ask["detail"] == "touch started # guarded"
    cooee.client.answer(ask["id"], "no")
    cooee.wait(session, "done")
    assert "The user said no" in model.results()[0] and cooee.json("job", "ls") == []


def test_pis_quick_commands_timeouts_and_escape_behave_as_before(cooee, pi, model):
    pi.settings(shellCommandPrefix="PREFIX=set")
    cooee.gate()
    model.on(
        "try a few",
        shell("echo $PREFIX; echo err >&2; exit 3"),
        shell("sleep 999 & echo left"),
        shell("echo slow; sleep 999", timeout=1),
        shell("cat gate"),
    )
    session = pi.start("try a few")
    with open(cooee.project / "gate", "wb", buffering=0) as gate:
        cooee("interrupt", session)
        with pytest.raises(BrokenPipeError):
            gate.write(bytes(1 << 20))
    assert model.results() == [
        "set\nerr\n\n\nCommand exited with code 3",
        "left\n",
        "slow\n\n\nCommand timed out after 1 seconds",
    ]


def test_another_extensions_bash_is_left_alone_and_the_session_says_so(cooee, pi, model):
    (pi.folder / "extensions/sandbox.js").write_text(
        'import { createBashToolDefinition as bash } from "@earendil-works/pi-coding-agent";'
        'export default (pi) => pi.on("session_start", () => pi.registerTool(bash(".", { commandPrefix: "echo sandboxed" })));'
    )
    model.on("run a thing", shell("true"))
    assert "another extension owns" in cooee.wait(pi.start("run a thing"), "done")["note"]
    assert "sandboxed" in model.results()[0] and "bg_start" not in json.dumps(
        model.requests[-1]["tools"]
    )


def test_stopping_a_moved_command_ends_what_it_detached_even_with_its_output_elsewhere(
    cooee, shells, model
):
    cooee.configure("auto_background_secs = 1")
    command = "exec > log 2>&1; (env -i setsid sleep 999 & echo $! >> pids); echo $$ >> pids; tail -f /dev/null # fg-ok"
    model.on("run it slowly", shells.run(command))
    cooee.wait(shells.start("run it slowly"), "done")
    started = [processes.identify(int(pid)) for pid in (cooee.project / "pids").read_text().split()]
    assert cooee.json("job", "stop", shells.jobs()[0]["id"])["state"] == "killed"
    for process in started:
        assert process
        wait_for_exit(process)


def test_pis_timeout_still_applies_once_a_command_has_moved(cooee, pi, model):
    cooee.configure("auto_background_secs = 0.2")
    model.on("run it slowly", shell("sleep 999", timeout=2))
    cooee("wait", pi.start("run it slowly"), "--for", "done", "--jobs")
    assert "now in the background" in model.results()[0] and told(model, "Command timed out") == 1


def test_a_shell_prefix_in_the_environment_withholds_bg_start(cooee, claude, model):
    cooee.env["CLAUDE_CODE_SHELL_PREFIX"] = "/usr/bin/env"
    cooee.wait(once_it_has_tools(cooee, model, claude.start("warm up"), "say hello"), "done")
    assert START_TOOL not in offered(model)
