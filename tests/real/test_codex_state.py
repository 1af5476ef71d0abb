"""Codex's turns, threads and background terminals, and the life of its app-server."""

import json
import os
import signal
import threading
import time

import psutil

from cooee.agents.codex import rollouts
from cooee.system import processes
from tests.support.home import kill, wait_for_exit
from tests.support.model import call, say
from tests.support.tmux import in_tmux


def turns(cooee, session):
    return [(each["prompt"], each["answer"]) for each in cooee.client.turns(session)]


def app_server(cooee, session):
    family = psutil.Process(cooee.client.session(session)["pid"]).children(recursive=True)
    return [each for each in family if "app-server" in each.cmdline()][-1]


def test_a_mid_turn_prompt_gets_its_own_turn(cooee, codex, model):
    gate = threading.Event()
    model.on("ramble on", say("First.", gate))
    model.on("meanwhile", say("Second."))
    session = codex.start("ramble on")
    cooee.until(lambda: cooee.client.turns(session))
    assert cooee("send", session, "meanwhile") == "queued"
    gate.set()
    cooee.wait(session, "done")
    assert turns(cooee, session) == [("ramble on", "First."), ("meanwhile", "Second.")]


def test_raw_commands_are_typed_and_change_the_conversation(cooee, codex, model):
    codex.configure()
    session = codex.start("in the first")
    first = cooee.wait(session, "done")["conversation"]
    cooee("send", "--raw", session, "!touch ran")
    cooee("send", "--raw", session, "/new")
    cooee("send", session, "in the second")
    assert cooee.wait(session, "done")["conversation"] != first
    assert (cooee.project / "ran").exists() and "in the first" not in model.texts()
    cooee("send", "--raw", session, f"/resume {first}")
    cooee.until(lambda: cooee.client.session(session)["conversation"] == first)
    cooee("send", session, "back again")
    cooee.wait(session, "done")
    assert {"in the first", "back again"} <= set(model.texts())
    prompts = [prompt for prompt, _ in turns(cooee, session)]
    assert prompts == ["in the first", "in the second", "back again"]


def test_the_users_own_instructions_stay(cooee, codex, model):
    codex.configure('developer_instructions = "Say \\"ahoy\\" 🦜\\u007f"')
    cooee.wait(codex.start("hello there"), "done")
    system = model.requests[0]["system"]
    assert 'Say "ahoy" 🦜\x7f\n\n' in system and "[irreversible]" in system


def test_commands_get_the_sessions_environment_and_no_token(cooee, codex, model):
    cooee.env["FAVOURITE"] = "teal"
    model.on("show it all", call("exec_command", cmd="env > seen"))
    session = codex.start("show it all", "--sandbox", "danger-full-access")
    cooee.wait(session, "done")
    with open(f"{cooee.paths.session(session)}/codex/plan.json") as plan:
        token = json.load(plan)["token"]
    seen = (cooee.project / "seen").read_text()
    assert "FAVOURITE=teal" in seen and f"COOEE_SESSION={session}" in seen and token not in seen


def test_a_whole_first_turn_passes_unseen_by_the_daemon(cooee, codex, model):
    model.on("all alone", say("Managed."))
    session = codex.start()
    terminal = cooee.terminal("attach", session)
    terminal.shows("›")
    terminal.type("all alone")
    terminal.shows("all alone")
    os.kill(daemon := cooee.daemon_pid(), signal.SIGSTOP)
    try:
        terminal.type("\r")
        terminal.shows("Managed.")
    finally:
        kill(daemon)
    cooee.wait(session, "done", "idle")
    cooee.until(lambda: turns(cooee, session) == [("all alone", "Managed.")])


def test_a_turn_counts_though_the_news_of_its_thread_is_late(cooee, codex, model):
    model.on("in the new one", say("Noted."))
    session = codex.start("in the first")
    [relay] = (
        each
        for each in psutil.Process(cooee.wait(session, "done")["pid"]).children()
        if any(word.endswith("launcher.py") for word in each.cmdline())
    )
    terminal = cooee.terminal("attach", session)
    terminal.shows("in the first")
    relay.suspend()
    try:
        for text in ("/new", "in the new one"):
            terminal.type(text)
            terminal.shows(f"› {text}")
            terminal.type("\r")
            terminal.until(lambda: "› in the first" not in terminal.text())
        # It drops an Enter that comes while it makes the thread.
        terminal.until(lambda: "Noted." in terminal.text() or terminal.type("\r"))
        second = int(time.time())  # Codex's times are whole seconds
        terminal.until(lambda: int(time.time()) > second)
    finally:
        relay.resume()
    cooee.until(lambda: turns(cooee, session)[1:] == [("in the new one", "Noted.")])


def test_a_killed_terminal_ui_takes_the_rest_along(cooee, codex, model):
    waiting = call("exec_command", cmd="sleep 600", yield_time_ms=250)
    model.on("keep busy", waiting, say("Busy.", threading.Event()))
    session = codex.start("keep busy", "--sandbox", "danger-full-access")
    record = cooee.until(lambda: (now := cooee.client.session(session))["jobs"] and now)
    path = app_server(cooee, session).cmdline()[-1].removeprefix("unix://")
    real, started = os.path.realpath(path), processes.descendants(record["pid"])
    kill(record["pid"])
    for process in started:
        wait_for_exit(process)
    assert len(started) >= 3 and not os.path.exists(real)
    assert not os.path.exists(os.path.dirname(path))


def test_a_lost_app_server_is_a_crash(cooee, codex, model):
    model.on("make the file", codex.guarded("touch made"))
    session = codex.start("make the file")
    [ask] = cooee.open_asks()
    kill(app_server(cooee, session).pid)
    assert cooee.settled(ask)["state"] == "withdrawn"
    assert cooee.wait(session, "done")["note"] is None
    assert model.texts()[-1] == "Continue where you left off."


def test_a_background_terminal_is_a_job(cooee, codex, model):
    finish = cooee.gate()
    model.on(
        "leave it", call("exec_command", cmd="read _ < gate; echo words; exit 3", yield_time_ms=250)
    )
    session = codex.start("leave it", "--sandbox", "danger-full-access")
    cooee.wait(session, "done")
    cooee.until(lambda: cooee.client.session(session)["jobs"] == 1)
    finish()
    cooee.until(lambda: cooee.client.session(session)["jobs"] == 0)
    [job] = cooee.json("job", "ls")
    assert (job["command"], job["origin"]) == (
        "read _ < gate; echo words; exit 3",
        "auto_backgrounded",
    )
    assert cooee("job", "log", job["id"]) == "words"
    assert (job["owner"], job["state"], job["exit_code"]) == ("agent", "exited", 3)
    assert cooee.client.session(session)["state"] == "done"


def test_stopping_a_job(cooee, codex, model):
    model.on("leave it", call("exec_command", cmd="echo $$ > pid; sleep 600", yield_time_ms=1000))
    session = codex.start("leave it", "--sandbox", "danger-full-access")
    cooee.until(lambda: cooee.client.session(session)["jobs"] == 1)
    command = processes.identify(int((cooee.project / "pid").read_text()))
    assert "by itself" in cooee.fails("job", "background", session)
    cooee("job", "stop", cooee.json("job", "ls")[0]["id"])
    wait_for_exit(command)
    assert command and [job["state"] for job in cooee.json("job", "ls")] == ["killed"]


def test_saved_threads_and_their_writer(cooee, codex, model):
    record = cooee.wait(codex.start("remember this"), "done")
    thread, env, cwd = record["conversation"], cooee.env, str(cooee.project)
    [path] = codex.home.glob(".codex/sessions/*/*/*/*.jsonl")
    assert rollouts.find(str(path), env).id == thread and rollouts.find(thread[-12:], env) is None
    assert rollouts.writer(thread, env) == app_server(cooee, record["id"]).pid
    assert rollouts.resumed_by(["codex", "-m", "x", "resume", thread.upper()], cwd, env) == thread
    assert rollouts.resumed_by(["codex", "resume", "--last"], cwd, env) == thread
    assert rollouts.resumed_by(["codex", "resume", "--last"], "/", env) is None
    assert rollouts.resumed_by(["codex", "fork", thread], cwd, env) is None
    cooee("stop", record["id"])
    assert rollouts.writer(thread, env) is None


def test_left_stays_in_a_draft_whose_first_line_is_empty(cooee, codex, model):
    session = codex.start()
    terminal = cooee.terminal("attach", session)
    terminal.shows("›")
    terminal.type("\x1b[200~\nbelow\x1b[201~")
    terminal.shows("below")
    row = terminal.screen.cursor[1]
    terminal.type("\x1b[A")
    terminal.until(lambda: terminal.screen.cursor == (2, row - 1))
    cooee.until(lambda: not cooee.client.call("view/screen", session=session)["changing"])
    terminal.type("\x1b[Dabove")
    terminal.shows("› above")
    assert cooee.client.session(session)["state"] == "idle" and terminal.process.poll() is None


def test_left_leaves_in_a_terminal_that_tells_no_colours(cooee, codex, model):
    terminal = in_tmux(
        cooee,
        "tmux -S inner new -d cooee codex; until tmux -S inner capture-pane -p | grep -q ›; do sleep .2; done; TMUX= exec tmux -S inner attach",
    )
    [session] = cooee.until(cooee.client.sessions)
    cooee.wait(session["id"], "idle")
    terminal.shows("───")
    cooee.until(lambda: not cooee.client.call("view/screen", session=session["id"])["changing"])
    terminal.type("\x1b[D")
    terminal.shows("Your conversation moved to the background")
    terminal.type("q")
    assert terminal.exit_status() == 0
