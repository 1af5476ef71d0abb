import json
import os
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cooee.daemon.holders.membership import Membership
from cooee.system import processes
from tests.support.home import kill


def test_any_program_is_a_session_and_its_end_is_kept(cooee):
    session = cooee("run", "--", "sh", "-c", "seq 100; pwd; exit 3")
    assert cooee("wait", session, "--for", "failed,done") == "failed"
    [record] = cooee.json("ls")
    assert record | {"summary": "", "created_at": 0, "changed_at": 0, "command": []} == {
        **dict.fromkeys(
            ("pid", "holder_pid", "conversation", "host", "note", "repository", "worktree")
        ),
        "failure": None,
        "group": None,
        "id": session,
        "name": "sh",
        "agent": "plain",
        "state": "failed",
        "exit_code": 3,
        "reachable": True,
        "cwd": str(cooee.project),
        "terminal": 1,
        "origin": "run",
        "hibernated": False,
        "summary": "",
        "created_at": 0,
        "changed_at": 0,
        "command": [],
        "queued": 0,
        "held": 0,
        "in_turn": False,
        "stalls": [],
        "model": None,
        "usage": dict.fromkeys(("input_tokens", "output_tokens", "context_percent", "cost_usd")),
        "limits": [],
        "parent": None,
        "waits": None,
        "jobs": 0,
        "pinned": False,
    }
    assert cooee("peek", session).startswith("63\n")
    assert cooee("peek", session, "--lines", "100").startswith("2\n")
    assert "has ended" in cooee.fails("wait", session, "--for", "idle")
    assert "has ended" in cooee.fails("send", session, "hello")
    cooee("rm", session)
    assert cooee.json("ls", "--all") == [] and not os.path.exists(cooee.paths.session(session))


def test_with_no_evidence_the_state_is_unknown(cooee):
    session = cooee.start("cat")
    assert "unknown" in cooee.fails("wait", session, "--for", "idle", "--timeout", "0", status=3)


def test_names(cooee):
    prompted = cooee.start("cat", prompt="Fix the flaky\nlogin test, and then the rest")
    first, second = cooee.start("cat"), cooee.start("cat")
    names = {each["id"]: each["name"] for each in cooee.json("ls")}
    assert names == {prompted: "Fix the flaky login test", first: "cat", second: "cat (2)"}
    assert cooee("rename", "cat (2)", "cat") == "cat (2)"
    assert cooee("rename", second[:7], "two\nlines \x1b[31m[bold]") == "two lines \\x1b[31m[bold]"
    assert "\x1b" not in cooee("ls")
    assert "empty" in cooee.fails("rename", first, " ")


def test_send_types_the_text_once(cooee):
    session = cooee.sh("stty -echo; echo ready; cat > typed")
    cooee.shows(session, "ready")
    assert cooee("send", session, "--", "-n $(text) 界") == "submitted"
    assert cooee("send", session, "-", stdin="\ufefffrom\r\nstdin\r\n") == "submitted"
    assert "would act as a key" in cooee.fails("send", session, "a\x1b[201~b")
    assert "longer than" in cooee.fails("send", session, "x" * 5000)
    assert "1 MiB" in cooee.fails("send", session, "-", stdin="x" * (1 << 20) + "x")
    cooee("interrupt", session)
    assert cooee.wait(session, "failed")["exit_code"] == 130
    assert (cooee.project / "typed").read_text() == "-n $(text) 界\nfrom\nstdin\n"


def test_a_prompt_waits_for_a_half_typed_line(cooee):
    session = cooee.start("cat")
    terminal = cooee.terminal("attach", session)
    terminal.shows("detaches")
    terminal.type("half")
    terminal.shows("half")
    assert cooee("send", session, "from afar") == "queued"
    terminal.type(" a line\r")
    assert (
        cooee.shows(session, "afar\nfrom afar") == "half a line\nhalf a line\nfrom afar\nfrom afar"
    )


@pytest.mark.slow
def test_stop_goes_from_sigterm_to_sigkill_and_leaves_no_child(cooee):
    polite = cooee.sh("trap 'echo cleaned up; exit 0' TERM; setsid sleep 999 & echo child $!; wait")
    stubborn = cooee.sh("trap '' TERM; echo ready; cat")
    child = processes.identify(int(cooee.shows(polite, "child ").split()[1]))
    cooee.shows(stubborn, "ready")
    for session, code in ((polite, 0), (stubborn, 137)):
        cooee("stop", session)
        record = cooee.client.session(session)
        assert (record["state"], record["exit_code"]) == ("stopped", code)
    assert "cleaned up" in cooee("peek", polite) and not processes.alive(child)


def test_a_dead_holder_takes_only_its_own_session(cooee):
    lost, other = cooee.start("cat"), cooee.start("cat")
    kill(cooee.client.session(lost)["holder_pid"])
    assert "holder" in cooee.wait(lost, "failed")["note"]
    assert cooee("send", other, "still here") == "submitted"


def environment(cooee, **env):
    done = cooee.run("run", "--", "sh", "-c", "env -0 > env", env=env)
    cooee.wait(done.stdout.strip(), "done")
    pairs = (cooee.project / "env").read_bytes().decode(errors="surrogateescape").split("\0")
    return dict(pair.split("=", 1) for pair in pairs if pair), done.stderr


def test_a_session_gets_its_callers_environment_and_no_one_else_sees_it(cooee):
    cooee("ls", env={"OF_THE_DAEMON": "1"})
    env, _ = environment(
        cooee, SECRET="s3cret", ODD="\udcff", TMUX="x", CLAUDECODE="1", TERM="screen"
    )
    assert (env["SECRET"], env["ODD"], env["TERM"]) == ("s3cret", "\udcff", "xterm-256color")
    assert not env.keys() & {"OF_THE_DAEMON", "TMUX", "CLAUDECODE"}
    assert "s3cret" not in cooee("ls", "--json")
    files = [path for path in Path(cooee.paths.state).rglob("*") if path.is_file()]
    assert {path.name for path in files if b"s3cret" in path.read_bytes()} == {
        "launch.json",
        "start.json",
    }
    for path in (*files, *Path(cooee.paths.sockets).iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_only_the_users_own_settings_choose_the_environment(cooee):
    cooee.configure('[env]\nallow = ["MY_*"]\ndeny = ["MY_SECRET"]')
    (cooee.project / ".cooee.toml").write_text('env.allow = ["OTHER"]')
    env, warnings = environment(cooee, MY_NAME="a", MY_SECRET="b", OTHER="c")
    assert env.keys() & {"MY_NAME", "MY_SECRET", "OTHER", "PATH"} == {"MY_NAME", "PATH"}
    assert warnings.count("\n") == 1 and ".cooee.toml: a project cannot set env.allow" in warnings


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["run", "--", "no-such-program"], 1, "no command 'no-such-program'"),
        (["run", "--cwd", "nowhere", "--", "cat"], 1, "no folder"),
        (["run", "--agent", "hal", "--", "cat"], 1, "no agent 'hal'"),
        (["run", "--prompt", " ", "--", "cat"], 1, "empty"),
        (["run", "--", "./garbage"], 1, "cannot run './garbage'"),
        (["run", "--name", "bad \udcff", "--", "cat"], 1, "UTF-8"),
        (["run"], 2, "give a command"),
        (["claude"], 1, "needs a terminal"),
        (["peek", "nobody"], 1, "no session 'nobody'"),
        (["attach", "nobody"], 1, "no session 'nobody'"),
        (["answer", "nothing", "yes"], 1, "no ask"),
        (["answer", "x"], 2, "give one of"),
        (["wait", "x", "--for", "asleep"], 2, "no state 'asleep'"),
        (["wait", "x", "--for", "done", "--timeout", "nan"], 2, "seconds"),
        (["lss"], 2, "did you mean `cooee ls`"),
        (["api", "session/list", "{"], 2, "not JSON"),
        (["api", "session/lisp"], 1, "no method"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_session(cooee, arguments, status, words):
    (cooee.project / "garbage").write_bytes(b"\0\1\2")
    (cooee.project / "garbage").chmod(0o755)
    assert words in cooee.fails(*arguments, status=status)
    if os.path.exists(cooee.paths.store):
        assert cooee.client.sessions(all=True) == []


def test_inside_a_session_nothing_raw_can_be_typed(cooee):
    target = cooee.start("cat")
    session = cooee.sh(
        f"cooee send --raw {target} '!x'; cooee attach {target}; cooee send {target} hi"
    )
    assert cooee.shows(session, "submitted").count("inside a session cannot") == 2
    assert [(turn["prompt"], turn["origin"]) for turn in cooee.json("log", target)] == [
        ("hi", "agent")
    ]


@pytest.mark.parametrize("kind", ["session", "job"])
def test_a_process_is_inside_before_the_daemon_has_heard_of_its_holder_or_keeper(cooee, kind):
    os.mkfifo(told := cooee.project / "pid")
    command = "env", "-i", "sh", "-c", "echo $$ > pid; sleep 999"
    session = cooee.start(*command if kind == "session" else ["cat"])
    if kind == "job":
        cooee("job", "start", "--session", session, "--", *command)
    jobs = {"job": SimpleNamespace(owner="cooee", keeper=None)} if kind == "job" else {}
    live = SimpleNamespace(
        id=session,
        session=SimpleNamespace(ended=kind == "job", holder=None),
        ledger=SimpleNamespace(jobs=jobs),
    )
    membership = Membership({session: live})
    assert (membership.around(int(told.read_text())), membership.around(os.getpid())) == (
        live,
        None,
    )


def test_the_api_takes_folder_and_environment_from_its_caller(cooee):
    command = [
        sys.executable,
        "-c",
        "import os; print(os.environ['MINE'], os.path.basename(os.getcwd()))",
    ]
    started = json.loads(
        cooee("api", "session/start", json.dumps({"command": command}), env={"MINE": "x"})
    )
    cooee.shows(started["id"], "x project")


def test_a_slip_gets_a_hint(cooee):
    cooee.sh(r"printf '\033]2;phux-ask:Go?\007'; cat", name="hello")
    [ask] = cooee.open_asks()
    assert "did you mean 'hello'" in cooee.fails("stop", "helo")
    assert ask["id"] in cooee.fails("answer", "hello", "yes")
    assert "--prompt" in cooee.fails("run", "fix the bug")
    assert "`cooee stop`" in cooee.fails("kill", "hello", status=2)
    assert "quotes" in cooee.fails("send", "hello", "two", "words", status=2)
    assert "one of ls, start" in cooee.fails("job", status=2)
    assert "running already" in cooee.run("resume", "hello").stderr
    other = cooee.start("cat")
    assert "no session" in cooee.fails("rm", "hello", "nope") and len(cooee.json("ls")) == 2
    cooee("rm", "hello", other)
    assert cooee.json("ls") == []


def test_a_slow_stop_says_what_it_waits_for(cooee):
    cooee.shows(session := cooee.sh("trap '' TERM; echo ready; cat"), "ready")
    cooee.terminal("stop", session).shows("waiting for it to end")
