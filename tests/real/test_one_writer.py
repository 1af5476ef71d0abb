import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cooee as package
from cooee import CooeeError
from cooee.system import processes
from tests.real.agent import AGENTS
from tests.support.home import kill

LOCK = Path(package.__file__).parent / "agents/pi/extension/lock.ts"


def test_a_file_that_a_hosted_pi_holds(cooee, pi):
    (pi.folder / "roost.json").write_text('{"envAllowList": ["KEPT"]}')
    cooee.env |= {"KEPT": "1", "DROPPED": "1"}
    session = cooee.wait(pi.start("the first words"), "done")
    file = Path(session["conversation"])
    assert processes.environment(session["pid"]).keys() & {"KEPT", "DROPPED"} == {"KEPT"}
    a_plain_pi_adds_nothing_and_offers_to_attach(cooee, session, file)
    of_twenty_racing_adoptions_one_starts_a_process(cooee, session, file)


def a_plain_pi_adds_nothing_and_offers_to_attach(cooee, session, file):
    def take_the_offer():
        terminal.shows("Attach to it?")
        assert f"in use by pid {session['pid']}" in terminal.text()
        terminal.type("\r")
        terminal.shows("detaches")
        assert file.read_bytes() == before
        terminal.type("\x1c")
        terminal.until(
            lambda: "for agents" in terminal.text() and "detaches" not in terminal.text()
        )

    cooee("setup", "pi")
    before = file.read_bytes()
    (scribble := cooee.project / "scribble").touch()
    terminal = cooee.terminal("--session", file, "a stray prompt", program="pi", size=(120, 36))
    take_the_offer()

    terminal.type("\x1b[200~/new \x1b[201~\r")
    terminal.shows("New session started")
    assert "in use by pid" not in terminal.text()
    terminal.type("\x1b[200~/resume \x1b[201~\r")
    terminal.shows("the first words")
    terminal.type("first words")
    terminal.until(lambda: "first words" in terminal.text().split("the first words")[0])
    terminal.type("\r")
    take_the_offer()
    terminal.close()
    scribble.unlink()


def of_twenty_racing_adoptions_one_starts_a_process(cooee, first, file):
    kill(first["pid"])
    cooee.until(lambda: cooee.client.session(first["id"])["hibernated"])
    assert Path(f"{file}.lock").exists()
    cooee.kill_daemon()

    def adopt(_):
        try:
            return cooee.client.call("session/adopt", conversation=str(file), env=cooee.env)
        except CooeeError as error:
            return str(error)

    with ThreadPoolExecutor(20) as pool:
        winner, *losers = sorted(pool.map(adopt, range(20)), key=lambda each: isinstance(each, str))
    assert all(f"session is in use by pid {winner['pid']}" in each for each in losers)
    cooee.wait(winner["id"], "idle")
    assert [(each["id"], each["name"]) for each in cooee.client.sessions(all=True)] == [
        (winner["id"], "the first words")
    ]
    assert cooee.client.turns(winner["id"])[0]["prompt"] == "the first words"
    lock = json.loads(Path(f"{file}.lock").read_text())
    started = subprocess.check_output(
        ["ps", "-o", "lstart=", "-p", str(winner["pid"])], env={"LC_ALL": "C"}, text=True
    )
    assert (list(lock), lock["pid"], lock["token"]) == (
        ["pid", "token", "at"],
        winner["pid"],
        started.strip(),
    )


def test_a_plain_pis_file_is_refused_to_all_others_but_not_for_a_reused_pid(cooee, pi):
    cooee("setup", "pi")
    terminal = cooee.terminal("the first words", program="pi")
    terminal.until(lambda: "OK" in terminal.text() and "Working" not in terminal.text())
    [file] = pi.files()
    before = file.read_bytes()
    assert f"session is in use by pid {terminal.process.pid}" in cooee.fails("adopt", file)
    assert "in use" in cooee.fails("run", "--", "pi", "-c", env={"TZ": "JST-9"})
    printed = subprocess.run(
        ["pi", "-c", "-p", "stray"],
        env=cooee.env | {"TZ": "JST-9"},
        cwd=cooee.project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (printed.returncode, file.read_bytes()) == (1, before)
    assert "in use by pid" in printed.stderr
    terminal.close()
    Path(f"{file}.lock").write_text(
        json.dumps({"pid": os.getpid(), "token": "Mon Jan  1 00:00:00 2001", "at": 0})
    )
    cooee.wait(cooee("adopt", file), "idle")


def test_of_many_that_take_over_a_stale_lock_at_once_one_gets_it(model, tmp_path):
    script = f"""import {{ acquire }} from {json.dumps(str(LOCK))};
        console.log("ready");
        process.stdin.on("data", (file) => console.log(acquire(String(file).trim()) === undefined));"""
    argv = [AGENTS / "node/bin/node", "--no-warnings", "--input-type=module", "-e", script]
    with ExitStack() as stack:
        rivals = [
            stack.enter_context(
                subprocess.Popen(
                    argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
                )
            )
            for _ in range(6)
        ]
        assert [each.stdout.readline() for each in rivals] == ["ready\n"] * 6
        for round_ in range(10):
            for suffix in (".lock", ".lock.stale")[
                : 1 + round_ % 2
            ]:  # a claimant may have died too
                (tmp_path / f"{round_}{suffix}").write_text(
                    '{"pid": 1, "token": "long ago", "at": 0}'
                )
            for each in rivals:
                each.stdin.write(f"{tmp_path}/{round_}\n")
            assert [each.stdout.readline() for each in rivals].count("true\n") == 1


def test_claudes_own_registry_is_checked_and_resume_attaches_to_what_cooee_runs(cooee, claude):
    outside = cooee.terminal(*claude.arguments, "say hello", program="claude")
    outside.shows("● OK")
    [found] = cooee.json("adopt")
    assert found["pid"] == outside.process.pid
    assert f"in use by pid {found['pid']}" in cooee.fails("adopt", found["conversation"])
    outside.close()
    session = cooee("adopt", found["conversation"])
    cooee.wait(session, "idle")
    cooee.terminal("claude", "--resume", found["conversation"]).shows("● OK")
    assert [each["id"] for each in cooee.client.sessions()] == [session]
