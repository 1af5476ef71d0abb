"""Another machine's sessions, through a real ssh and sshd."""

import json
import subprocess
import sys

import pytest

from cooee import CooeeError
from cooee.client import events
from cooee.holder import paint
from cooee.system import ssh
from tests.support import sshd
from tests.support.phone import Phone, request
from tests.support.waiting import WAIT

SCRIPTED = [sys.executable, "-m", "cooee.agents.demo.program"]


def asking(question="Go on?"):
    return rf"printf '\033]2;phux-ask:{question}?s=Yes|No\007'; while read a; do echo got $a; done"


def reachable(cooee, wanted):
    cooee.until(
        lambda: {each["reachable"] for each in cooee.client.sessions() if each["host"]} == {wanted}
    )


def plug_in(cooee, box):
    box.cable.plugged = True
    cooee("host", "ls")
    reachable(cooee, True)


def told(cooee, after=0):
    """The numbered events so far."""
    last, found = cooee.client.call("daemon/status")["seq"], []
    with cooee.wire() as server:
        for frame in events.read(server, after):
            found += [events.to_json(frame)] if frame.seq else []
            if frame.seq == last:
                return found
    return found


def test_a_remote_ask_is_listed_and_answered_and_every_command_works(cooee, joined):
    cooee.start("cat", name="here")
    session = cooee("run", "--host", "box", "--name", "deploy", "--", "sh", "-c", asking())
    assert (
        session.startswith("box/") and cooee("wait", "box/deploy", "--for", "waiting") == "waiting"
    )
    assert [(each["name"], each["host"]) for each in cooee.json("ls")] == [
        ("box/deploy", "box"),
        ("here", None),
    ]
    [ask] = cooee.json("asks")
    assert (ask["session"], ask["session_name"], cooee("status")) == (
        session,
        "box/deploy",
        "1 waiting · 1 working",
    )
    assert cooee("answer", ask["id"], "--choice", "2") == "answered: No"
    assert cooee.json("asks") == [] and cooee.json("asks", "--all")[0]["answered_by"] == "cli"
    assert cooee("send", "box/deploy", "more") == "submitted"
    cooee.shows(session, "got more")
    assert cooee.json("log", session)[0]["origin"] == "person"
    job = cooee("job", "start", "--session", "box/deploy", "--", "sh", "-c", "echo out; sleep 1000")
    assert [(each["id"], each["session_name"]) for each in cooee.json("job", "ls")] == [
        (job, "box/deploy")
    ]
    assert cooee.background("job", "log", "-f", job).stdout.readline() == "out\n"
    cooee("job", "stop", job)
    cooee("stop", "box/deploy")
    assert joined.json("ls")[0]["state"] == "stopped"
    for command in (["send", session, "x"], ["attach", session]):
        assert f"`cooee resume {session}`" in cooee.fails(*command)
    assert cooee("rename", session, "box/other") == "box/other"
    cooee("rm", session)
    assert [each["name"] for each in cooee.json("ls")] == ["here"]
    asked = next(each for each in told(cooee) if each["event"] == "asked")
    assert (asked["host"], asked["terminal"], asked["ask_id"]) == ("box", 1, ask["id"])
    assert "box: no session 'nope'" in cooee.fails("peek", "box/nope")


def test_a_remote_session_gets_the_remote_login_and_no_local_secret(cooee, joined):
    joined.write_profile(OF_THE_BOX="there")
    (joined.folder / "user/src").mkdir()
    script = 'echo "[$SECRET$OF_THE_BOX] $PWD."; cat'
    here = cooee.env["HOME"] + "/src"
    session = cooee(
        "run", "--host", "box", "--cwd", here, "--", "sh", "-c", script, env={"SECRET": "s3cret"}
    )
    cooee.shows(session, f"[there] {joined.env['HOME']}/src.")


def test_attaching_detaching_and_left_to_the_local_view(cooee, joined):
    session = "box/" + joined.start(*SCRIPTED, "", 0, agent="demo", name="far")
    cooee.wait(session, "idle")
    terminal = cooee.terminal("attach", "box/far")
    terminal.shows("❯")
    terminal.type("hello\r")
    terminal.shows("act on: hello")
    terminal.type("\x1c")
    assert terminal.exit_status() == 0 and f"cooee attach {session}" in terminal.text()
    (terminal := cooee.terminal("attach", session)).shows("detaches")
    cooee.until(lambda: not cooee.client.call("view/screen", session=session)["changing"])
    terminal.type("\x1b[D")
    terminal.shows("▌○ box/far")
    joined.sh(asking("From afar?"), name="other")
    terminal.shows("From afar?")
    terminal.until(lambda: b"cooee: box/other needs you" in terminal.received)
    joined.cable.cut()
    terminal.shows("unreachable")


def test_an_attach_shows_a_sleeping_session_as_waking_and_then_takes_keys(cooee, joined):
    joined.configure("hibernate_after_secs = 0.2")
    session = joined.start(*SCRIPTED, "", agent="demo", name="far")
    joined.until(lambda: (it := joined.client.session(session))["hibernated"] and not it["pid"])
    terminal = cooee.terminal("attach", "box/far")
    terminal.shows_once_awake("❯")
    terminal.type("hello\r")
    terminal.shows("act on: hello")
    terminal.type("\x1c")
    assert terminal.exit_status() == 0
    assert terminal.modes() == terminal.modes_before and not terminal.screen.alternate


def test_an_attach_whose_link_is_cut_gives_the_terminal_back(cooee, joined):
    joined.sh(r"printf '\033[?1049h\033[?1000hready'; cat", name="far")
    (terminal := cooee.terminal("attach", "box/far")).shows("ready")
    joined.cable.cut()
    assert terminal.exit_status() == 1 and "runs on there" in terminal.text()
    assert (paint.input_modes(terminal.screen), terminal.screen.alternate) == (b"", False)
    assert terminal.modes() == terminal.modes_before


@pytest.mark.parametrize("for_good", [False, True])
@pytest.mark.parametrize("verb", ["answer", "send"])
def test_a_link_cut_in_the_middle_of_a_call_counts_once(cooee, joined, for_good, verb):
    session = joined.sh(asking() if verb == "answer" else "while read a; do echo got $a; done")
    reachable(cooee, True)
    subject = cooee.open_asks()[0]["id"] if verb == "answer" else f"box/{session}"
    joined.cable.deaf = True
    calling = cooee.background(verb, subject, "Yes")
    joined.shows(session, "got Yes")
    joined.cable.cut(for_good)
    out, error = calling.communicate()
    if for_good:
        assert calling.returncode == 1 and "may have arrived" in error
        assert "box is unreachable" in cooee.fails(verb, subject, "Yes")
        cooee.kill_daemon()
        plug_in(cooee, joined)
        out = cooee(verb, subject, "Yes")
    assert out.strip() == {"answer": "answered: Yes", "send": "submitted"}[verb]
    joined("send", session, "last")
    assert joined.shows(session, "got last").count("got Yes") == 1


def test_it_catches_up_with_no_lost_or_repeated_ask_or_alert(cooee, joined, inbox):
    cooee.configure(f'notify.urls = ["{inbox.url}"]')
    joined.sh(asking("Before?"), name="one")
    assert inbox.take()["title"] == "box/one asks"
    joined.cable.cut()
    reachable(cooee, False)
    cooee.kill_daemon()
    assert "[unreachable]" in cooee("ls") and cooee.json("ls")[0]["state"] == "unknown"
    assert "Before?" in cooee("asks", cooee.json("asks")[0]["id"])
    joined.sh(asking("Settled there?"))
    joined("answer", joined.open_asks(2)[1]["id"], "Yes")
    script = joined.background("ask", "Meanwhile?")
    joined.open_asks(2)
    joined.kill_daemon()
    plug_in(cooee, joined)
    assert inbox.take()["message"] == "Meanwhile?"
    cooee("answer", cooee.open_asks(2)[1]["id"], "fine")
    assert script.communicate()[0] == "fine\n"
    cooee.background("ask", "Last?")
    assert inbox.take()["message"] == "Last?"
    questions = [each["question"] for each in told(cooee) if each["event"] == "asked"]
    assert questions == ["Before?", "Settled there?", "Meanwhile?", "Last?"]


def test_a_silent_link_slows_nothing_local(cooee, joined):
    job = joined("job", "start", "--session", joined.start("cat"), "--", "sleep", "1000")
    cooee.until(lambda: [each["jobs"] for each in cooee.client.sessions()] == [1])
    joined.cable.deaf = True
    assert [each["id"] for each in cooee.json("job", "ls")] == [f"box/{job}"]
    assert cooee("send", cooee.start("cat"), "hello") == "submitted"
    assert {each["reachable"] for each in cooee.json("ls")} == {True}  # ssh has not given up yet
    joined.cable.cut()


def test_settled_asks_are_listed_over_a_slow_link(cooee, joined):
    joined.sh(asking())
    cooee("answer", cooee.open_asks()[0]["id"], "Yes")
    joined.cable.latency = 0.2
    assert [each["answer"] for each in cooee.json("asks", "--all")] == ["Yes"]


def test_two_machines_that_add_each_other_do_not_loop_or_alert_twice(cooee, joined, inbox):
    (folder := cooee.folder / "back").mkdir()
    back = sshd.Sshd(folder, cooee.env)
    try:
        joined("host", "add", "laptop", "--", *back.arguments())
        assert "this very cooee" in cooee.fails("host", "add", "me", "--", *back.arguments())
        assert "the host box already" in cooee.fails("host", "add", "twin", "--", *joined.ssh)
        for home in (cooee, joined):
            home.configure(f'notify.urls = ["{inbox.url}"]')
        for number, home in enumerate((joined, cooee, joined), 1):
            home.sh(asking(f"Number {number}?"), name=f"s{number}")
            assert inbox.take()["title"] == f"s{number} asks"
            for each in (cooee, joined):
                each.open_asks(number)
        assert sorted(each["name"] for each in cooee.json("ls")) == ["box/s1", "box/s3", "s2"]
        assert sum(each["event"] == "asked" for each in told(joined)) == 3
        assert "no session" in cooee.fails("peek", "box/laptop/s2")
        joined("host", "rm", "laptop")
    finally:
        back.close()


def test_a_process_inside_a_session_cannot_answer_a_remote_permission(cooee, joined):
    joined.start(*SCRIPTED, "flaky login test", 0, agent="demo", prompt="Go")
    [ask] = cooee.open_asks()
    script = f"cooee answer {ask['id']} yes; cooee attach {ask['session']}; cooee host add x -- x; echo end; cat"
    assert cooee.shows(cooee.sh(script), "end").count("a process inside a session cannot") == 3


def test_the_phone_and_its_buttons_reach_a_remote_session(cooee, joined, inbox):
    phone = Phone(cooee)
    phone.call("device/subscribe", subscription=inbox.subscription)
    session = joined.sh(asking())
    message = inbox.take()
    assert message["url"].startswith("#ask=box%2F")
    assert request(phone.page + "act", body={"token": message["actions"][0]["token"]})[0] == 200
    joined.shows(session, "got Yes")
    assert "got Yes" in phone.call("view/screen", session=f"box/{session}")["text"]


def test_removing_a_host_takes_its_rows_and_leaves_its_sessions(cooee, joined):
    joined.sh(asking())
    cooee.open_asks()
    waiting = cooee.background("wait", "box/sh", "--for", "done")
    cooee("peek", "box/sh")
    cooee("host", "rm", "box")
    assert waiting.wait(WAIT) == 1
    assert (cooee.json("ls"), cooee.json("asks"), len(joined.json("asks"))) == ([], [], 1)
    assert [each["event"] for each in told(cooee)[-2:]] == ["ask_settled", "session_removed"]
    assert "no host 'box'" in cooee.fails("run", "--host", "box", "--", "cat")


def test_each_way_that_a_host_can_fail_has_its_message(cooee, box):
    def fails(*options, via=box.ssh):
        return cooee.fails("host", "add", "box", *options, "--", *via)

    assert "cooee is not found there" in fails("--command", "/no/such cooee")
    (other := box.folder / "other").write_text("#!/bin/sh\necho Welcome; echo cooee-bridge 7 9.0.0")
    other.chmod(0o755)
    assert "cooee 9.0.0 (bridge 7), and this is 0." in fails("--command", other)
    assert "what ran there is not cooee" in fails("--command", "/bin/true")
    assert "one destination" in fails(via=box.ssh[:-1])
    assert "wants a password" in fails(via=["-oPubkeyAuthentication=no", *box.ssh])
    assert "host key is not known" in fails(via=["-oHostKeyAlias=stranger", *box.ssh])
    (box.folder / "known_hosts").write_text("box " + (box.folder / "client.pub").read_text())
    assert "host key has changed" in fails()
    assert "cannot name a host" in cooee.fails("host", "add", "a/b", "--", "x")
    assert cooee.json("host", "ls") == []


LIAR = """#!{python}
import json, sys
print("cooee-bridge 1 0.1.0", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if request["params"].get("whole", True):
        print(json.dumps({{"id": request["id"], "result": json.load(open({path!r}))[request["method"]]}}), flush=True)
"""


@pytest.mark.parametrize(
    ("where", "value"),
    [
        ("row.session.state", 7),
        ("row.session.id", "../x"),
        ("row.session.terminal", 1 << 40),
        ("row.session.changed_at", 1e300),
        ("row.key", "other"),
        ("row.ask.questions", []),
        ("row.session.name", "a\x1b]0;x\x07\nb"),
    ],
)
def test_a_hosts_replies_are_validated(cooee, box, where, value):
    box.sh(asking())
    box.open_asks()
    update = box.client.call("bridge/follow", cursor={}, whole=True)
    *path, last = where.split(".")
    target = update["entries"][0]
    for step in path:
        target = target[step]
    target[last] = value
    screen = {"result": {"text": "\x1b[1mbold\x1b]52;c;x\x07", "changing": False}, "seq": 0}
    (lies := box.folder / "lies").write_text(
        json.dumps({"bridge/follow": update, "bridge/call": screen})
    )
    (liar := box.folder / "liar").write_text(LIAR.format(python=sys.executable, path=str(lies)))
    liar.chmod(0o755)
    done = cooee.run("host", "add", "box", "--command", liar, "--", *box.ssh)
    if last != "name":
        assert "its reply is not valid" in done.stderr and cooee.json("ls") == []
        return
    assert "box/a\\x1b]0;x\\x07 b" in cooee("ls")
    assert (
        cooee.client.call("view/screen", session="box/x")["text"] == "\x1b[1mbold\\x1b]52;c;x\\x07"
    )
    with pytest.raises(CooeeError, match="its reply is not valid"):
        cooee.client.session("box/x")


def test_no_option_weakens_host_key_checking(box):
    def checks(argv):
        lines = subprocess.run([argv[0], "-G", *argv[1:]], capture_output=True, text=True).stdout
        return [line for line in lines.splitlines() if "host" in line.split()[0]]

    for terminal in (False, True):
        ours = checks(ssh.argv(box.ssh, "", ["bridge"], terminal))
        assert "stricthostkeychecking ask" in ours
        assert [each for each in ours if "update" not in each] == [
            each for each in checks(["ssh", *box.ssh]) if "update" not in each
        ]


def test_adding_takes_relative_paths_and_alerts_only_for_open_asks(cooee, box, inbox):
    cooee.configure(f'notify.urls = ["{inbox.url}"]')
    box.wait(box.start("false"), "failed")
    box.wait(box.sh(asking()), "waiting")
    cooee("host", "add", "box", "--", "-F", "../box/ssh_config", *box.ssh[2:])
    assert inbox.take()["message"] == "Go on?"
    cooee.background("ask", "Last?")
    assert inbox.take()["message"] == "Last?"


def test_a_session_cannot_choose_the_ssh_that_the_daemon_runs(cooee, joined):
    joined.start("cat")
    (fake := cooee.project / "ssh").write_text("#!/bin/sh\nexit 1")
    fake.chmod(0o755)
    cooee.shows(
        cooee.sh("PATH=$PWD:$PATH; cooee attach --read-only box/cat; cooee host ls; echo end; cat"),
        "end",
    )
    cooee.kill_daemon()
    reachable(cooee, True)


def test_a_silent_host_does_not_hold_up_the_views_pane(cooee, joined):
    cooee.shows(cooee.sh("echo local screen; cat"), "local screen")
    joined.sh("echo far screen; cat")
    (terminal := cooee.terminal(size=(140, 40))).shows("far screen")
    terminal.type("j")
    terminal.shows("local screen")
    joined.cable.deaf = True
    terminal.type("k")
    terminal.shows("does not answer")
    terminal.type("j")
    terminal.shows("local screen")
    assert "unreachable" not in terminal.text()
    joined.cable.cut()
