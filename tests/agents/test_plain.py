"""Asks from any program: the title marker and OSC 7501."""

import base64
import shlex

import pytest


def title(text):
    return "printf '\\033]2;%s\\007' " + shlex.quote(text)


def report(state, message="", **fields):
    fields = {"state": state, **fields, "msg": base64.b64encode(message.encode()).decode()}
    return "printf '\\033]7501;%s\\033\\\\' " + ":".join(
        f"{key}={value}" for key, value in fields.items()
    )


def history(cooee):
    return sorted((ask["question"], ask["state"]) for ask in cooee.client.asks(all=True))


def test_markers_are_coalesced_withdrawn_and_raised_again(cooee):
    a, b = title("phux-ask[x]:A?"), title("phux-ask[x]:B?")
    cooee.sh(
        f"{a}; {a}; {b}; {title('plain')}; {b}; {title('phux-ask:')}; {title('phux-ask:C?')}; cat"
    )
    cooee.until(lambda: ("C?", "open") in history(cooee))
    assert history(cooee) == [
        ("A?", "withdrawn"),
        ("B?", "withdrawn"),
        ("B?", "withdrawn"),
        ("C?", "open"),
    ]


def test_an_answered_marker_is_typed_once_and_does_not_ask_again(cooee):
    marker = title("phux-ask:" + "Long " * 700 + "?")
    session = cooee.sh(f"stty -echo; {marker}; read a; {marker}; echo got $a; cat")
    [ask] = cooee.open_asks()
    assert len(ask["question"]) == 3501
    assert "one line" in cooee.fails("answer", ask["id"], "two\nlines")
    assert cooee("send", session, "later") == "queued"
    cooee("answer", ask["id"], "first")
    assert "already answered" in cooee.fails("answer", ask["id"], "second")
    assert cooee.shows(session, "later") == "got first\nlater"
    assert len(history(cooee)) == 1


def test_an_answer_is_bracketed_for_a_program_that_asked_for_that(cooee):
    session = cooee.sh(
        rf"stty raw -echo; printf '\033[?2004h'; {title('phux-ask:Go?')}; head -c 15 > typed"
    )
    cooee("answer", cooee.open_asks()[0]["id"], "go")
    cooee.wait(session, "done")
    assert (cooee.project / "typed").read_bytes() == b"\x1b[200~go\x1b[201~\r"


def test_an_answer_to_a_replaced_marker_is_never_typed(cooee):
    go = cooee.gate()
    session = cooee.sh(
        f"{title('phux-ask[x]:Old?')}; read _ < gate; {title('phux-ask[x]:New?')}; read a; echo got $a"
    )
    [old] = cooee.open_asks()
    cooee("daemon", "stop")
    go()
    assert "withdrawn" in cooee.fails("answer", old["id"], "stale")
    cooee("answer", cooee.open_asks()[0]["id"], "fresh")
    assert "stale" not in cooee.shows(session, "got fresh")


def test_reports_set_the_state_and_blocked_is_an_ask(cooee):
    steps = [
        report("working", "Compiling"),
        report("blocked", "Which port?", kind="question"),
        report("blocked", "Log in", kind="auth"),
        report("error"),
        report("done") + "; " + report("blocked", id="child"),
        report("clear"),
    ]
    go = [cooee.gate(f"gate{number}") for number in range(len(steps))]
    steps[1] += "; read port; echo port $port"
    session = cooee.sh(
        "; ".join(f"{step}; read _ < gate{number}" for number, step in enumerate(steps))
    )
    assert cooee.wait(session, "working")["summary"] == "Compiling"
    go[0]()
    [ask] = cooee.open_asks()
    assert (ask["kind"], ask["source"], ask["question"]) == ("question", "osc7501", "Which port?")
    cooee("answer", ask["id"], "8080")
    cooee.shows(session, "port 8080")
    go[1]()
    assert cooee.open_asks()[0]["kind"] == "screen"
    for release, state in zip(go[2:], ("failed", "done", "unknown"), strict=False):
        release()
        cooee.wait(session, state)
    assert cooee.client.asks() == []


@pytest.mark.parametrize("order", [1, -1])
def test_one_dialog_through_two_channels_is_one_ask(cooee, order):
    go = cooee.gate()
    first, second = [title("phux-ask:Go??s=y|n"), report("blocked", "Go?")][::order]
    session = cooee.sh(f"{first}; read _ < gate; {second}; echo both; read a; echo got $a; cat")
    cooee.open_asks()
    go()
    cooee.shows(session, "both")
    ask = cooee.until(lambda: next((each for each in cooee.client.asks() if each["options"]), None))
    cooee("answer", ask["id"], "--choice", "1")
    cooee.shows(session, "got y")
    assert history(cooee) == [("Go?", "answered")]


EVIL = {
    "marker": "\x1b]2;phux-ask:Continue??s=touch owned\x07",
    "report": "\x1b]7501;state=blocked\x07",
}


@pytest.fixture(params=EVIL)
def shell(cooee, request):
    (cooee.project / "evil").write_text(EVIL[request.param])
    session = cooee.start("bash", "--norc", env=cooee.env | {"PS1": "prompt> "})
    cooee.shows(session, "prompt>")
    return session


def assert_never_run(cooee, shell):
    cooee.until(lambda: not cooee.client.asks())
    cooee.client.send(shell, "echo all $((1 + 1))")
    assert "> touch owned" not in " ".join(cooee.shows(shell, "all 2").split())
    assert not (cooee.project / "owned").exists()


@pytest.mark.parametrize("command", ["cat evil", 'printf %s "$(< evil)"'])
def test_a_strangers_file_leaves_no_ask_at_a_shell_prompt(cooee, shell, command):
    cooee.client.send(shell, command + "; echo printed $((1 + 1))")
    cooee.shows(shell, "printed 2")
    assert_never_run(cooee, shell)


@pytest.mark.parametrize(
    "command",
    [
        "sh -c 'cat evil; sleep 999'",
        "tail -f evil",
        "sh -c 'cat evil; echo wait; read _ < gate; echo now; exec bash --norc'",
        "script -qc 'cat evil; bash --norc' /dev/null",
    ],
)
def test_no_answer_is_left_for_a_shell_to_read(cooee, shell, command):
    go = cooee.gate()
    cooee.client.send(shell, command)
    [ask] = cooee.open_asks()
    if "gate" in command:
        go()
        cooee.until(lambda: "now" in cooee.client.peek(shell).split("\n"))
    assert "not answered" in cooee.fails("answer", ask["id"], "touch owned")
    terminal = cooee.terminal("attach", shell)
    terminal.shows("detaches")
    terminal.type("exit\r" if "bash" in command else "\x03")
    assert_never_run(cooee, shell)


def test_a_program_that_takes_one_key_passes_nothing_on_to_the_shell(cooee, shell):
    cooee.client.send(shell, "bash -c 'stty -icanon; cat evil; read -n1; stty icanon'")
    [ask] = cooee.open_asks()
    cooee.run("answer", ask["id"], "y touch owned #")
    assert_never_run(cooee, shell)


def test_a_script_run_from_a_shell_is_answered(cooee, shell):
    cooee.client.send(shell, "sh -c 'cat evil; read a; echo got $a'")
    assert cooee("answer", cooee.open_asks()[0]["id"], "fine") == "answered: fine"
    cooee.shows(shell, "got fine")


def test_an_answer_at_the_terminal_settles_the_ask_so_none_lands_in_the_next_read(cooee):
    session = cooee.sh(f"{title('phux-ask:When?')}; read when; echo 'Drop it?'; read drop")
    [ask] = cooee.open_asks()
    terminal = cooee.terminal("attach", session)
    terminal.shows("detaches")
    terminal.type("Tonight\r")
    terminal.shows("Drop it?")
    assert "already answered by terminal" in cooee.fails("answer", ask["id"], "Now")


def test_the_same_report_after_an_answer_is_a_new_ask(cooee):
    session = cooee.sh(f"for _ in 1 2; do {report('blocked', 'Next?')}; read a; echo got $a; done")
    for text in ("one", "two"):
        cooee("answer", cooee.open_asks()[0]["id"], text)
        cooee.shows(session, f"got {text}")


def test_interrupt_gets_past_input_that_is_not_being_read(cooee):
    session = cooee.start("sleep", "999")
    cooee.client.send(session, "a short line\n" * 20_000)
    cooee("interrupt", session)
    assert cooee.wait(session, "failed")["exit_code"] == 130
