import shlex
import shutil
from pathlib import Path

import pytest

from cooee import CooeeError
from cooee.agents import wrappers


@pytest.mark.parametrize(
    ("command", "agent", "wrapper", "own"),
    [
        ("env claude", "claude", "", "claude"),
        ("/usr/bin/env A=1 -u B -- /opt/codex -m x", "codex", "", "/opt/codex -m x"),
        ("caffeinate -i -t 60 pi", "pi", "caffeinate -i -t 60", "pi"),
        ("nice -n 5 env A=1 nice -10 claude hi", "claude", "nice -n 5 nice -10", "claude hi"),
        ("npx -y @openai/codex@latest -m x", "codex", "npx -y", "@openai/codex@latest -m x"),
        ("npx -p @openai/codex codex", "codex", "npx -p @openai/codex", "codex"),
        ("pnpm dlx @anthropic-ai/claude-code", "claude", "pnpm dlx", "@anthropic-ai/claude-code"),
        ("taskset -c 0 pi", "pi", "taskset -c 0", "pi"),
        ("""bash -c 'A=1 claude "fix it, now!"'""", "claude", "", "claude 'fix it, now!'"),
        ("sh -c 'exec nice codex'", "codex", "nice", "codex"),
    ],
)
def test_an_agent_is_seen_through_its_wrappers(command, agent, wrapper, own):
    found = wrappers.read(shlex.split(command), None)
    assert (found.agent.name, found.wrapper, found.command) == (
        agent,
        wrapper.split(),
        shlex.split(own),
    )


@pytest.mark.parametrize(
    "command",
    [
        "nice grep claude notes",
        "taskset 1 echo pi",
        "timeout 1h codex",
        "sudo claude",
        "env -C /tmp claude",
        "env",
        "npx",
        "sh -c 'claude | tee log'",
        "sh -c 'claude $FLAGS'",
        "sh -c 'cd x; claude'",
        "nice " * 5000 + "claude",
    ],
    ids=lambda command: command[:30],
)
def test_anything_else_is_run_as_it_is(command):
    found = wrappers.read(words := shlex.split(command), None)
    assert (found.agent.name, found.wrapper, found.command) == ("plain", [], words)


def test_the_agent_that_is_asked_for_outranks_the_command():
    assert wrappers.read(["env", "claude"], "plain").command == ["env", "claude"]
    assert wrappers.read(["env", "claude"], "claude").command == ["claude"]


@pytest.mark.parametrize(
    ("shell", "file", "line"),
    [("zsh", ".zshenv", "export KEY=k"), ("fish", ".config/fish/config.fish", "set -x KEY k")],
)
def test_a_shell_that_reads_the_users_files_for_one_command_stays(cooee, shell, file, line):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    (path := Path(cooee.env["HOME"], file)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(line)
    (program := cooee.project / "pi").write_text('#!/bin/sh\necho "key=$KEY $1 <$3>"; cat')
    program.chmod(0o755)
    session = cooee.start(shell, "-c", "./pi 'a b'")
    cooee.shows(session, "key=k -e <a b>")
    assert cooee.client.session(session)["agent"] == "pi"


def test_what_env_would_do_is_applied():
    def env(*words):
        return wrappers.read(["env", *words, "pi"], None).environment({"A": "a", "B": "b"})

    assert env("-u", "A", "C=x=y") == {"B": "b", "C": "x=y"}
    assert env("C=c", "env", "-i", "D=d") == {"D": "d"}


@pytest.mark.parametrize(
    ("argv", "agent"),
    [
        ("/home/me/.local/bin/claude --verbose", "claude"),
        ("node /lib/node_modules/@earendil-works/pi-coding-agent/dist/cli.js", "pi"),
        ("node /usr/bin/codex", "codex"),
        ("sh -c 'sleep 1;claude'", "claude"),
        ("env -C /tmp claude", None),  # until it has become that
        ("vim claude", None),
        ("-bash", None),
        ("", None),
    ],
)
def test_the_agent_that_a_process_is_or_will_start(argv, agent):
    found = wrappers.agent_in(shlex.split(argv))
    assert (found and found.name) == agent


def test_no_command_is_typed_at_an_agent_in_a_plain_session(cooee):
    (program := cooee.project / "claude").write_text(
        "#!/bin/sh\necho up; while read a; do echo took $a; done"
    )
    program.chmod(0o755)
    (script := cooee.project / "later").write_text("read a; echo first $a; ./claude")
    session = cooee.start("sh", script)
    assert cooee.client.send(session, "/a/path")["status"] == "submitted"
    cooee.shows(session, "first /a/path\nup")
    for text in ("!touch x", "/logout", " \u200b!touch x"):
        with pytest.raises(CooeeError, match="Claude Code runs in this session"):
            cooee.client.send(session, text)
    cooee.client.send(session, "!meant", raw=True)
    assert cooee.shows(session, "took !meant").count("took") == 1
    with pytest.raises(CooeeError, match="would take a leading !"):
        cooee.sh("sleep 1; ./claude", prompt="!touch x")
    assert len(cooee.client.sessions(all=True)) == 1
