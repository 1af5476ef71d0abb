"""No turn waits on a slow shell, with the real Claude Code and pi."""

import asyncio
import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from cooee.agents.claude.hooks import START_TOOL, TOOL_PREFIX
from cooee.core.model import ShellRules
from cooee.daemon.state.command_history import CommandHistory
from cooee.daemon.state.store import Store
from cooee.system import processes
from tests.real.claude import delegate, once_it_has_tools
from tests.real.pi import shell
from tests.support.home import kill, wait_for_exit
from tests.support.model import bash, call, say

SLOW = "echo ran >> runs; echo so far; cat gate; echo last words; exit 7"


class Shells:
    def __init__(self, cooee, agent):
        self.agent, self._cooee, self.is_pi = agent, cooee, agent.name == "pi"
        self.run = shell if self.is_pi else bash
        self.start_tool = "bg_start" if self.is_pi else START_TOOL
        (cargo := cooee.folder / "bin/cargo").write_text('#!/bin/sh\necho "$1" >> builds\n')
        cargo.chmod(0o755)

    def chat(self, prompt=None):
        return self.agent.chat(prompt, *(() if self.is_pi else ("--allowedTools", "Bash")))

    def tool(self, name, **arguments):
        return call(name if self.is_pi else TOOL_PREFIX + name, **arguments)

    def jobs(self):
        return self._cooee.client.call("process/list")

    def running_job(self):
        [job] = [each for each in self.jobs() if each["state"] == "running"]
        return job

    def job(self, job):
        """As it is now."""
        return next(each for each in self.jobs() if each["id"] == job["id"])


@pytest.fixture(params=["claude", "pi"])
def shells(request, cooee, model):
    return Shells(cooee, request.getfixturevalue(request.param))


def told(model, words):
    return sum(words in text for text in model.texts())


def test_a_slow_command_moves_and_its_exit_code_reaches_the_model_once(cooee, shells, model):
    cooee.configure("auto_background_secs = 1")
    finish = cooee.gate()
    model.on("run it slowly", shells.run(SLOW), say("Carrying on."))
    chat = shells.chat("run it slowly")
    assert chat.done()["summary"] == "Carrying on."
    [job] = shells.jobs()
    assert (job["origin"], job["state"], job["command"]) == ("auto_backgrounded", "running", SLOW)
    if shells.is_pi:
        assert "so far" in model.results()[0] and job["id"] in model.results()[0]
    else:
        assert "the agent may stop it in 29m" in cooee("job", "ls")
    finish()
    cooee("wait", chat.id, "--for", "done", "--jobs")
    assert told(model, "code 7") == 1 and (cooee.project / "runs").read_text() == "ran\n"
    assert [(each["state"], each["exit_code"]) for each in shells.jobs()] == [("exited", 7)]
    assert "so far\n\nlast words" in cooee("job", "log", job["id"])
    assert chat.turns("origin") == ["person", "job"]
    assert cooee.json("explain", "command", SLOW)["slow"]
    if shells.is_pi:
        pis_timeout_still_applies_once_a_command_has_moved(cooee, chat, model)
    else:
        claude_does_not_move_a_subagents_command(cooee, shells, chat, model)
    stopping_it_ends_what_it_detached_even_with_its_output_elsewhere(cooee, shells, chat)


def pis_timeout_still_applies_once_a_command_has_moved(cooee, chat, model):
    chat.send("sleep a while", shell("sleep 999", timeout=2))
    cooee("wait", chat.id, "--for", "done", "--jobs")
    assert "now in the background" in model.results()[-1] and told(model, "Command timed out") == 1


def claude_does_not_move_a_subagents_command(cooee, shells, chat, model):
    before = [job["id"] for job in shells.jobs()]
    delegate(model, bash(SLOW))
    cooee.client.send(chat.id, "hand it over")
    with open(cooee.project / "gate", "w"):  # which returns once the command reads it
        cooee.fails("wait", chat.id, "--for", "done", "--timeout", "3.5", status=3)
    chat.done()
    assert [job["id"] for job in shells.jobs()] == before


def stopping_it_ends_what_it_detached_even_with_its_output_elsewhere(cooee, shells, chat):
    command = "exec > log 2>&1; (env -i setsid sleep 999 & echo $! >> pids); echo $$ >> pids; tail -f /dev/null # fg-ok"
    chat.turn("detach something", shells.run(command))
    started = [processes.identify(int(pid)) for pid in (cooee.project / "pids").read_text().split()]
    assert cooee.json("job", "stop", shells.running_job()["id"])["state"] == "killed"
    for process in started:
        assert process
        wait_for_exit(process)


def test_turned_off_it_stays_until_the_person_moves_it_and_then_it_can_be_stopped(
    cooee, shells, model
):
    cooee.configure("auto_background_secs = 0.2")
    cooee.env["ACPMUX_AUTO_BACKGROUND_SECS"] = "0"
    cooee.gate()
    chat = shells.chat()
    terminal = cooee.terminal("attach", chat.id)

    def run_slowly(prompt):
        chat.send(prompt, shells.run(SLOW))
        cooee.until(lambda: "cat gate" in chat.record()["summary"])

    def has_moved_and_can_be_stopped():
        chat.done()
        assert (job := shells.running_job())["origin"] == "user_backgrounded"
        assert cooee.json("job", "stop", job["id"])["state"] == "killed"
        with pytest.raises(OSError, match="No such device"):  # nobody reads the gate any more
            os.open(cooee.project / "gate", os.O_WRONLY | os.O_NONBLOCK)

    run_slowly("run it slowly")
    # Claude takes some seconds to move a call, however short its wait.
    patience = "1" if shells.is_pi else "3.5"
    assert "working" in cooee.fails(
        "wait", chat.id, "--for", "done", "--timeout", patience, status=3
    )
    terminal.shows("cat gate")
    terminal.type("\x02")
    has_moved_and_can_be_stopped()
    cooee.until(lambda: chat.turns("origin", "outcome")[-1] == ("job", "completed"))
    chat.done()

    run_slowly("run it once more")
    terminal.type("dra")
    cooee("job", "background", chat.id)
    has_moved_and_can_be_stopped()
    assert shells.is_pi or "manually" in model.results()[-1]  # Claude took it for the person's key
    terminal.type("ft")
    terminal.shows("draft")


def test_a_command_that_was_slow_moves_at_once_until_it_is_quick_again(cooee, shells, model):
    """It is learned after the agent has started, and only the second holds a listed word."""
    (work := cooee.project / "work").write_text("cat gate")
    cooee.configure("auto_background_secs = 99")
    finish, chat = cooee.gate(), shells.chat()
    with closing(Store(cooee.paths.store)) as store:
        for command in ("sh work", "sh work; cargo build"):
            CommandHistory(store).note(ShellRules(), command, str(cooee.project), 100, True)
    for command in ("sh work", "sh work; cargo build"):
        chat.turn(f"run {command} now", shells.run(command))
        assert (job := shells.running_job())["origin"] == "auto_backgrounded"
        assert job["command"] == command and "Not started" not in model.results()[-1]
        finish()
        cooee("wait", chat.id, "--for", "done", "--jobs")
    assert not cooee.json("explain", "command", "sh work")["slow"]
    work.write_text("sleep 0.5; echo in the foreground")
    chat.turn("once more", shells.run("sh work; cargo build"))
    assert model.results()[-1].strip() == "in the foreground"


def with_tools(shells, model):
    if shells.is_pi:
        return shells.chat()
    once_it_has_tools(chat := shells.chat("warm up"), model)
    return chat


def test_known_slow_commands_and_the_job_tools(cooee, shells, model):
    if not shells.is_pi:
        shells.agent.settings(permissions={"allow": [START_TOOL]})  # it must ask all the same
    finish, chat = cooee.gate(), with_tools(shells, model)
    if not shells.is_pi:
        the_official_mcp_client_can_use_them_but_not_start_a_job_unasked(cooee, chat.id)
    a_known_slow_command_is_turned_away_once(cooee, shells, chat, model)
    a_start_that_is_denied_makes_no_job(cooee, shells, chat, model)
    the_agent_lists_reads_and_stops_its_job_and_is_not_told_of_that(cooee, shells, chat, model)
    its_end_is_told_once_with_the_last_lines_and_not_into_a_draft(
        cooee, shells, chat, model, finish
    )
    a_job_survives_killing_the_agent_and_the_daemon(cooee, shells, chat, model, finish)
    a_setting_moves_a_known_slow_command_at_once_unless_it_was_quick(cooee, shells, model)


def a_known_slow_command_is_turned_away_once(cooee, shells, chat, model):
    chat.turn("build it twice", shells.run("cargo build"), shells.run("cargo build"))
    assert f'Call {shells.start_tool} with {{"command": "cargo build"}}' in model.results()[0]
    assert (cooee.project / "builds").read_text() == "build\n"


def a_setting_moves_a_known_slow_command_at_once_unless_it_was_quick(cooee, shells, model):
    """In a new session, which knows of `cargo build` only how long it took in the first."""
    (cooee.project / ".cooee.toml").write_text('slow_commands.action = "background"')
    model.on("build and test", shells.run("cargo build"), shells.run("cargo test"))
    cooee("wait", shells.chat("build and test").id, "--for", "done", "--jobs")
    assert (cooee.project / "builds").read_text() == "build\nbuild\ntest\n"
    jobs = [(it["command"], it["origin"], it["exit_code"]) for it in shells.jobs()]
    assert [it for it in jobs if it[0] != SLOW] == [("cargo test", "auto_backgrounded", 0)]


def a_start_that_is_denied_makes_no_job(cooee, shells, chat, model):
    """In pi it is another extension that asks, which has to see the real command."""
    ask = chat.ask("try a job", shells.tool("bg_start", command="touch started # guarded"))
    assert ask["detail"] == "touch started # guarded"
    cooee.client.answer(ask["id"], "no")
    chat.done()
    assert shells.jobs() == []
    assert ("The user said no" if shells.is_pi else "The user declined") in model.results()[-1]


def started_by_tool(cooee, shells, chat, model):
    chat.send("start the job", shells.tool("bg_start", command=SLOW))
    if not shells.is_pi:
        [ask] = cooee.open_asks()
        assert (ask["detail"], ask["options"]) == (SLOW, ["Allow once", "Deny"])
        assert cooee.client.answer(ask["id"], "yes")["state"] == "answered"
    chat.done()
    job = shells.running_job()
    assert (job["owner"], job["origin"]) == ("cooee", "background")
    assert job["id"] in model.results()[-1]
    return job


def the_agent_lists_reads_and_stops_its_job_and_is_not_told_of_that(cooee, shells, chat, model):
    job = started_by_tool(cooee, shells, chat, model)
    chat.send(
        "look after it",
        shells.tool("bg_list"),
        shells.tool("bg_output", job=job["id"]),
        shells.tool("bg_stop", job=job["id"]),
    )
    cooee("wait", chat.id, "--for", "done", "--jobs")
    listed, output, _ = model.results()[-3:]
    assert "is running" in listed and "so far" in output and shells.job(job)["state"] == "killed"
    assert chat.turns("prompt")[-2:] == ["start the job", "look after it"]


def its_end_is_told_once_with_the_last_lines_and_not_into_a_draft(
    cooee, shells, chat, model, finish
):
    job = started_by_tool(cooee, shells, chat, model)
    terminal = cooee.terminal("attach", chat.id)
    terminal.shows(shells.agent.prompt_mark)
    terminal.type("my dra")
    terminal.shows("my dra")
    finish()
    cooee("wait", chat.id, "--for", "done", "--jobs", "--timeout", "8")
    [notice] = [text for text in model.texts() if f"job {job['id']}" in text]
    assert "exited with code 7" in notice and "last words" in notice and "my dra" not in notice
    assert chat.turns("origin")[-1] == "job"
    terminal.type("ft")
    terminal.shows("my draft")
    terminal.type("\r")
    cooee.until(lambda: chat.turns("prompt", "outcome")[-1] == ("my draft", "completed"))
    chat.done()
    terminal.close()


def a_job_survives_killing_the_agent_and_the_daemon(cooee, shells, chat, model, finish):
    job = started_by_tool(cooee, shells, chat, model)
    kill(chat.record()["pid"])
    cooee.kill_daemon()
    finish()
    if shells.is_pi:  # Claude may be told only after a timer of ours, which a replay covers
        model.wait(lambda: told(model, "exited with code 7") == 2)
        cooee("wait", chat.id, "--for", "done", "--jobs")
    cooee.until(lambda: shells.job(job)["state"] != "running")
    assert shells.job(job)["exit_code"] == 7 and "last words" in cooee("job", "log", job["id"])


def the_official_mcp_client_can_use_them_but_not_start_a_job_unasked(cooee, session):
    import httpx2 as httpx
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    server = json.loads(Path(cooee.paths.session(session), "plugin/.mcp.json").read_text())[
        "mcpServers"
    ]["jobs"]

    async def use():
        async with (
            httpx.AsyncClient(headers=server["headers"], trust_env=False) as http,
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


def test_where_claudes_shell_is_guarded_bg_start_is_withheld(cooee, claude, model):
    claude.settings(permissions={"deny": ["Bash(rm *)"]})
    once_it_has_tools(chat := claude.chat("warm up"), model)
    chat.turn("build it now", bash("cargo build"))
    assert START_TOOL not in model.tools()
    assert '"run_in_background": true' in model.results()[0]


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
