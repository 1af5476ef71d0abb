"""The real agents, behind programs that run them."""

import json
import os
import shutil

import psutil

from tests.real.agent import AGENTS
from tests.support.model import say


def test_claude_from_the_composers_command_takes_no_shell_command(cooee, claude, model):
    task = f"env MINE=1 nice -n 3 claude {' '.join(claude.arguments)}"
    options = {"agent": "command", "folder": str(cooee.project), "env": cooee.env}
    session = cooee.client.call("view/start", task=task, **options)["id"]
    started = cooee.wait(session, "idle")
    program = psutil.Process(started["pid"])
    assert (started["agent"], program.environ()["MINE"]) == ("claude", "1")
    assert program.nice() == min(19, psutil.Process().nice() + 3)
    cooee.client.send(session, "!touch x")
    cooee.wait(session, "done")
    assert "!touch x" in json.dumps(model.requests[-1]) and not (cooee.project / "x").exists()


def test_codex_runs_through_npx(cooee, codex, model):
    (cooee.project / "node_modules").symlink_to(AGENTS / "node_modules")
    (cooee.folder / "bin/npx").symlink_to(
        shutil.which("npx", path=f"{AGENTS}/node/bin:{os.environ['PATH']}")
    )
    (cooee.folder / "bin/codex").unlink()
    model.on("hello there", say("Hello."))
    session = cooee.start("npx", "--offline", "@openai/codex", prompt="hello there")
    assert [cooee.wait(session, "done")[key] for key in ("agent", "summary", "note")] == [
        "codex",
        "Hello.",
        None,
    ]
