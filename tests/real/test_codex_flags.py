"""The user's flags reach Codex, by the app-server or without it."""

import json
import shlex
import threading

from tests.support.model import say


def test_flags_for_a_new_thread(cooee, codex, model):
    for name in ("sub", "own", "more"):
        (cooee.project / name).mkdir()
    codex.configure(f'sandbox_workspace_write.writable_roots = ["{cooee.project}/own"]', ["sub"])
    flags = "-m other -s workspace-write -C sub --add-dir ../more --search --no-daemon"
    session = cooee.start(
        "codex", *flags.split(), "-c", "developer_instructions=Be brief.", "Go on"
    )
    record = cooee.wait(session, "done")
    request = model.requests[0]
    assert (record["note"], request["model"]) == (None, "other")
    assert "Be brief.\n\n" in request["system"] and "web_search" in json.dumps(request["tools"])
    told = json.dumps(request["input"])
    assert all(f"{cooee.project}/{name}" in told for name in ("sub", "own", "more"))
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["Go on"]


def test_resume_takes_new_permissions(cooee, codex, model):
    first = cooee.wait(codex.start("remember this", "-s", "danger-full-access"), "done")
    cooee("rm", first["id"])
    flags = "-s", "read-only", "-a", "never", "-m", "other"
    session = codex.start("and now", "resume", first["conversation"], *flags)
    record = cooee.wait(session, "done")
    assert (record["note"], record["conversation"]) == (None, first["conversation"])
    [rollout] = codex.home.glob(".codex/sessions/*/*/*/*.jsonl")
    lines = map(json.loads, rollout.read_text().splitlines())
    used = [line["payload"] for line in lines if line["type"] == "turn_context"][-1]
    assert (used["sandbox_policy"]["type"], used["approval_policy"]) == ("read-only", "never")
    assert model.requests[-1]["model"] == "other"
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["and now"]


def test_a_fork_has_the_history_but_not_its_turns(cooee, codex, model):
    bypass = "--dangerously-bypass-approvals-and-sandbox"
    first = cooee.wait(codex.start("remember this", bypass), "done")
    assert "danger-full-access" in model.requests[0]["system"]
    session = codex.start("and now", "fork", first["conversation"])
    record = cooee.wait(session, "done")
    assert record["note"] is None and record["conversation"] != first["conversation"]
    assert {"remember this", "and now"} <= set(model.texts())
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["and now"]


def test_resume_last_keeps_to_this_folder(cooee, codex, model):
    codex.configure(trusted=["", "other"])
    here = cooee.wait(codex.start("over here"), "done")
    (other := cooee.project / "other").mkdir()
    there = cooee.wait(codex.start("over there", "--cd", other), "done")
    for each in (here, there):
        cooee("rm", each["id"])
    session = codex.start("and now", "resume", "--last")
    assert cooee.wait(session, "done")["conversation"] == here["conversation"]


def test_a_profile_runs_plain_codex_on_its_reports(cooee, codex, model):
    codex.configure()
    (codex.home / ".codex/work.config.toml").write_text('developer_instructions = "Be formal."')
    model.on("make the file", codex.guarded("touch made"))
    model.on("ramble on", say("Well.\n\n", gate=threading.Event()))
    session = codex.start("make the file", "--profile", "work", "--no-daemon")
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["source"]) == ("screen", "osc7501")
    assert "`--profile`" in cooee.client.session(session)["note"]
    assert "Be formal." in model.requests[0]["system"]
    assert "--raw" in cooee.fails("send", session, "!touch ran")
    codex.allow_at(terminal := cooee.terminal("attach", session))
    cooee.wait(session, "done", "idle")
    terminal.close()
    cooee("send", session, "ramble on @")
    model.wait(lambda: "ramble on @" in map(str.strip, model.texts()))
    cooee("interrupt", session)
    cooee.wait(session, "idle")
    outcomes = [turn["outcome"] for turn in cooee.client.turns(session)]
    assert outcomes == ["completed", "interrupted"] and not cooee.client.asks()


def test_an_app_server_that_does_not_start(cooee, codex, model):
    program = cooee.folder / "bin/codex"
    real = shlex.quote(str(program.readlink()))
    program.unlink()
    program.write_text(
        f'#!/bin/sh\n[ "$1" = app-server ] && exit 9\necho "$@" > argv\nexec {real} "$@"\n'
    )
    program.chmod(0o755)
    record = cooee.wait(codex.start("hello there", "-mother", "--no-daemon"), "done")
    assert "did not start (it exited with status 9)" in record["note"]
    assert (cooee.project / "argv").read_text() == "-mother --no-daemon\n"
    assert model.requests[0]["model"] == "other"
